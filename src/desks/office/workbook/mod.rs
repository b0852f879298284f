//! Consolidates a firm's sales workbook, kept by hand with a sheet for each branch, into a new one.

mod book;
mod branch_sheet;
mod cells;
mod invoicing;
mod layout;
mod question;
mod report;
mod rules;
mod tally;

use serde_json::json;

use self::question::QUESTIONS;
use self::report::Report;
use self::rules::{Policy, RULES};
use super::documents::Deliverable;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Decoy, Domain, Files, Instance, Solution, ToolCall};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "doc-workbook",
    domain: Domain::Office,
    summary: "Consolidate the branch sheets of a hand-kept sales workbook into a new one",
    // `rows` counts the entries that are drawn at large. Each rule adds a few that it decides.
    levels: &[
        LevelSpec { version: 1, budget_calls: 16, rules: 2, hops: 0, distractors: 0, rows: 16 },
        LevelSpec { version: 1, budget_calls: 16, rules: 3, hops: 0, distractors: 0, rows: 20 },
        LevelSpec { version: 1, budget_calls: 18, rules: 4, hops: 0, distractors: 0, rows: 24 },
        LevelSpec { version: 1, budget_calls: 20, rules: 5, hops: 1, distractors: 0, rows: 30 },
        LevelSpec { version: 1, budget_calls: 20, rules: 6, hops: 1, distractors: 1, rows: 36 },
        LevelSpec { version: 1, budget_calls: 22, rules: 7, hops: 2, distractors: 1, rows: 44 },
        LevelSpec { version: 1, budget_calls: 24, rules: 8, hops: 2, distractors: 2, rows: 54 },
        LevelSpec { version: 1, budget_calls: 26, rules: 9, hops: 3, distractors: 3, rows: 66 },
        LevelSpec { version: 1, budget_calls: 28, rules: 11, hops: 3, distractors: 4, rows: 80 },
        LevelSpec { version: 1, budget_calls: 30, rules: 12, hops: 4, distractors: 5, rows: 96 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const HANDBOOK: Handbook = Handbook {
    names: &["consolidation.txt", "procedure.txt", "closing_rules.txt"],
    opening: "\
In ${book}, each sheet that lists invoices is a branch's, and the name on its tab is the branch's name. Each \
branch words and orders its columns in its own way, and some dates and amounts are typed as text. An entry is \
a row with an invoice number (${prefix}-...); no other row counts. Letter case and stray spaces in a customer \
or a status mean nothing. The Remarks column changes nothing.${thousands_note}

Apply the rules in their order, each to the entries and the amounts that those before it left.",
    site_kind: "division",
    sites: &["Wholesale", "Retail", "Export", "Projects", "Rentals"],
};

const THOUSANDS_NOTE: &str = " Where a line above a sheet's header says that its amounts are in thousands, \
                              every rule takes them at 1000 times what they show.";

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question = draw.steady_stream("question").pick(&QUESTIONS);
    let book = invoicing::draw_book(draw, &policy);
    let has_thousands = book.branches.iter().any(|branch| branch.is_in_thousands);

    let (mut terms, mut files) = (book.terms(), Files::new());
    terms.set_passage("thousands_note", if has_thousands { THOUSANDS_NOTE } else { "" });
    terms.set_passage("scaling", if has_thousands { include_str!("scaling.py.in").trim_end() } else { "" });
    let name = terms.draw(&mut draw.stream, "book", &["sales.xlsx", "ledger.xlsx", "billing.xlsx"]).into();
    files.insert(name, layout::write(&book, &policy, &mut draw.stream, &mut terms));
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let report = question.report(&mut draw.stream);
    let instruction = question.instruction(&report, &mut terms);

    let rows = move |policy: &Policy| question.rows(&book, policy);
    let mut decoys = Vec::new();
    if has_thousands {
        let unscaled = rows(&Policy { ignores_thousands: true, ..policy });
        decoys.push(Decoy::playing("missed that a sheet is in thousands", Report::solution(&unscaled)));
    }
    let instance = report.into_instance(instruction, files, rows(&policy), decoys);
    Some(
        instance
            .with_rules(rulebook, move |policy| Report::solution(&rows(policy)))
            .worked_by(worked(&terms)),
    )
}

fn worked(terms: &Terms) -> Solution {
    let python = |script: &str| format!("python - <<'EOF'\n{}EOF", terms.fill(script));
    let look = format!("tail -v -n +1 *.txt; {}", python(include_str!("look.py.in")));
    let commands = [look, python(include_str!("consolidate.py.in"))];
    Solution::calls(commands.map(|command| ToolCall::new("bash", json!({"command": command}))).into())
}
