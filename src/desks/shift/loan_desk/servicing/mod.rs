//! The levels whose rules are drawn: a branch's loans at a statement date, by the lender's own terms.

mod account;
mod book;
mod rules;
mod sheets;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::graders::Numbers;
use crate::task::{Decoy, Instance};
use account::{Statement, statement};
use book::{BRANCHES, Book};
use rules::{Discount, Policy, RULES, Review, Rounding};

const HANDBOOK: Handbook = Handbook {
    names: &["loan_terms.txt", "servicing_rules.txt", "conditions.txt"],
    opening: "\
${loans} has several rows for each loan. Money is in ${money}. A loan's balance starts at its \
`${principal}`, its yearly rate in percent is its `${apr}`, and its term is ${term_length} instalments. \
Instalment n is due n months after the date in the loan's column `${opened}`, on the same day of the \
month.${about_events}

Unless a rule below says otherwise, each instalment has these steps, in this order:
a. Find its rate.
b. If it is instalment 1${repricing}, or if a rule says so, calculate the regular payment: B * r / (1 - (1 + \
r)^(-m)), rounded to the nearest cent. B is the balance, r is the rate / 1200, and m is the number of \
instalments left of the term, this one included. Otherwise the regular payment stays as it was.
c. Add its interest, rounded to the nearest cent, to the balance.
d. Add its fees, if it has any, to the balance. They are never paid separately.
e. The borrower pays the regular payment, which is subtracted from the balance.
For the loans asked about, no rounding to the nearest cent meets a tie.",
    site_kind: "lending company",
    sites: &["Alder", "Birch", "Cedar", "Larch", "Maple", "Rowan"],
};

#[derive(Clone, Copy, PartialEq)]
enum Question {
    Totals,
    Balances,
    Interest,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, RULES, Policy::is_coherent)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let question = steady.pick(&[Question::Totals, Question::Balances, Question::Interest]);
    let branch = steady.range(0..=BRANCHES.len() - 1);
    let mut book = Book::draw(&mut draw.stream, draw.knobs.rows, &policy);
    let month = book.statement;
    if book.loans.iter().any(|loan| loan.branch == branch && statement(&book, loan, &policy, month).has_tie) {
        return None;
    }

    let mut terms = Terms::default();
    let mut files = sheets::write(&book, &policy, &mut draw.stream, &mut terms);
    let rates_change = policy.review != Review::Never || policy.discount != Discount::None;
    let repricing = ", if its rate differs from that of the instalment before";
    terms.set_passage("repricing", if rates_change { repricing } else { "" });
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let is_rounded_plainly = policy.rounding == Rounding::Nearest;
    terms.set_passage(
        "round_payment",
        if is_rounded_plainly { "payment = round(exact)" } else { "${rounding}" },
    );
    terms.set("asked", BRANCHES[branch]);
    terms.set("month", sheets::month_name(month));
    let instruction = question.instruction(&mut terms);

    let mut decoys = Vec::new();
    if question == Question::Totals {
        decoys.push(Decoy::new("took every branch's loans", question.answer(&book, &policy, month)));
    }
    book.loans.retain(|loan| loan.branch == branch);
    decoys.push(Decoy::new("stopped one payment early", question.answer(&book, &policy, month - 1)));
    let answer = question.answer(&book, &policy, month);
    let instance = Instance::json(instruction, files, Numbers::Decimals, &answer, decoys);
    let solve = move |policy: &Policy| question.answer(&book, policy, month).to_string();
    Some(instance.with_rules(rulebook, solve).worked_by_script(include_str!("statement.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        let (asked, code) = match self {
            Self::Totals => (
                "For these loans together, give the balance, all the interest added so far, and all that the \
                 borrowers have paid so far, like {\"balance\": 12.34, \"interest\": 5.6, \"paid\": 78.9}",
                "keys = \"balance\", \"interest\", \"paid\"\n\
                 answer = {key: sum(result[key] for result in results.values()) / 100 for key in keys}",
            ),
            Self::Balances => (
                r#"Give each one's balance, like {"LN1": 12.34, "LN2": 5.6}"#,
                r#"answer = {name: result["balance"] / 100 for name, result in results.items()}"#,
            ),
            Self::Interest => (
                r#"Give all the interest added so far to each one, like {"LN1": 12.34, "LN2": 5.6}"#,
                r#"answer = {name: result["interest"] / 100 for name, result in results.items()}"#,
            ),
        };
        terms.set_passage("question", code);
        terms.fill(&format!(
            "Following ${{handbook}}, run each loan whose `${{branch}}` in ${{loans}} is ${{asked}} up to \
             and including its instalment due in ${{month}}. {asked}. Answer with one JSON object, in \
             ${{money}} and exact to the cent."
        ))
    }

    fn answer(self, book: &Book, policy: &Policy, month: i32) -> Value {
        let mut cents = BTreeMap::new();
        for loan in &book.loans {
            let Statement { balance, interest, paid, .. } = statement(book, loan, policy, month);
            let figures: &[_] = match self {
                Self::Totals => &[("balance", balance), ("interest", interest), ("paid", paid)],
                Self::Balances => &[(loan.name.as_str(), balance)],
                Self::Interest => &[(loan.name.as_str(), interest)],
            };
            for &(key, figure) in figures {
                *cents.entry(key).or_insert(0) += figure;
            }
        }
        Value::from_iter(cents.into_iter().map(|(key, cents)| (key, json!(cents as f64 / 100.0))))
    }
}

#[cfg(test)]
mod tests {
    use super::rules::{Extras, Holidays, Late, Missed};
    use super::*;
    use crate::task::Stream;

    /// The terms do not say what such events would do to each other.
    #[test]
    fn no_event_follows_another_at_once_or_falls_in_a_grace_period() {
        let policy = Policy {
            extras: Extras::Recast,
            late: Late::After,
            missed: Missed::MadeUp,
            holidays: Holidays::Frozen,
            ..Policy::default()
        };
        let book = Book::draw(&mut Stream::new("book", 1, ""), 48, &policy);
        for loan in &book.loans {
            assert!(loan.events[0].0 - loan.opened > book.tariff.grace_months[loan.product]);
            assert!(loan.events.windows(2).all(|pair| pair[1].0 > pair[0].0 + 1));
        }
    }
}
