//! The levels whose rules are drawn: a department's reimbursements for a month, by the company's own policy.

mod books;
mod claims;
mod payout;
mod rules;
mod sheets;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::graders::Numbers;
use crate::task::{Decoy, Instance};
use books::{Books, Category, Claim, DEPARTMENTS};
use rules::{Policy, RULES};

const HANDBOOK: Handbook = Handbook {
    names: &["expense_policy.txt", "travel_rules.txt", "reimbursement.txt"],
    opening: "\
${claims} lists the expense claims, and ${staff} the employees. A claim's `${spent}` is the date of the \
expense, and its `${submitted}` the date on which it was handed in. We pay in ${home}. The currencies in \
${rates} are the foreign ones.

A claim's value starts as its `${amount}`. Apply the rules in order, each to the claims that no earlier rule \
has dropped, and to their values as the earlier rules left them. A claim that is not dropped pays its final \
value.",
    site_kind: "office",
    sites: &["Basel", "Cork", "Dakar", "Leeds", "Tampa", "Varna"],
};

#[derive(Clone, Copy, PartialEq)]
enum Grouping {
    Employee,
    Category,
}

/// What the answer is computed from.
struct Question {
    books: Books,
    grouping: Grouping,
    department: usize,
    /// The categories that occur in the file.
    categories: Vec<Category>,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, RULES, Policy::is_coherent)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let grouping = steady.pick(&[Grouping::Employee, Grouping::Category]);
    let department = steady.range(0..=DEPARTMENTS.len() - 1);
    let books = Books::draw(&mut draw.stream, draw.knobs.rows);
    let mut claims = claims::draw_claims(&books, &mut draw.stream, &policy);

    let mut terms = Terms::default();
    let mut files = sheets::write(&books, &claims, &policy, &mut draw.stream, &mut terms);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);

    let mut categories = Vec::new();
    for claim in &claims {
        if !categories.contains(&claim.category) {
            categories.push(claim.category);
        }
    }
    let question = Question { books, grouping, department, categories };
    let instruction = question.instruction(&mut terms);
    let mut decoys = Vec::new();
    if grouping == Grouping::Category {
        decoys.push(Decoy::new("took every department's claims", question.answer(&claims, &policy)));
    }
    claims.retain(|claim| question.books.staff[claim.employee].department == department);
    claims.shrink_to_fit();
    let answer = question.answer(&claims, &policy);
    let instance = Instance::json(instruction, files, Numbers::Decimals, &answer, decoys);
    let solve = move |policy: &Policy| question.answer(&claims, policy).to_string();
    Some(instance.with_rules(rulebook, solve).worked_by_script(include_str!("payout.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${zeros}` and `${grouping}`.
    fn instruction(&self, terms: &mut Terms) -> String {
        let (keys, example, zeros, grouping) = match self.grouping {
            Grouping::Employee => {
                ("each of these employees", r#"{"E1": 12.34, "E2": 0}"#, "dict.fromkeys(members, 0)", "who")
            }
            Grouping::Category => (
                "each `${category}` that occurs in ${claims}, even one that pays nothing",
                r#"{"taxi": 12.34, "rail": 0}"#,
                r#"{claim["${category}"]: 0 for claim in claims}"#,
                "category",
            ),
        };
        terms.set("asked", DEPARTMENTS[self.department]);
        terms.set("month", self.books.first_day.strftime("%Y-%m"));
        terms.set_passage("zeros", zeros);
        terms.set_passage("grouping", grouping);
        terms.fill(&format!(
            "Under ${{handbook}}, what is reimbursed for the month ${{month}} to the employees whose \
             `${{department}}` in ${{staff}} is ${{asked}}? Answer with a JSON object that gives the total \
             in ${{home}}, exact to the cent, for {keys}, like {example}."
        ))
    }

    fn answer(&self, claims: &[Claim], policy: &Policy) -> Value {
        let staff = &self.books.staff;
        let (mut by_employee, mut by_category) = (vec![0; staff.len()], [0; Category::COUNT]);
        payout::pay_out(&self.books, claims, policy, |claim, cents| {
            by_employee[claim.employee] += cents;
            by_category[claim.category as usize] += cents;
        });
        let mut totals = BTreeMap::new();
        if self.grouping == Grouping::Category {
            for &category in &self.categories {
                totals.insert(category.name(), by_category[category as usize] as f64 / 100.0);
            }
        } else {
            for (employee, cents) in staff.iter().zip(by_employee) {
                if employee.department == self.department {
                    totals.insert(&employee.name, cents as f64 / 100.0);
                }
            }
        }
        json!(totals)
    }
}

#[cfg(test)]
mod tests {
    use super::super::policy::PARTS_PER_CENT;
    use super::books::{DAYS, HOME, KM};
    use super::rules::{Copies, Receipts};
    use super::*;
    use crate::task::Stream;

    #[test]
    fn no_conversion_falls_on_half_a_cent() {
        let policy = Policy { copies: Copies::First, receipts: Receipts::Above, ..Policy::default() };
        let stream = &mut Stream::new("books", 1, "");
        let books = Books::draw(stream, 42);
        for claim in claims::draw_claims(&books, stream, &policy) {
            if claim.currency != HOME && claim.currency != KM {
                let remainder = |day| claim.amount * books.rate(claim.currency, day) % PARTS_PER_CENT;
                assert!(DAYS.map(remainder).all(|parts| parts != PARTS_PER_CENT / 2));
            }
        }
    }
}
