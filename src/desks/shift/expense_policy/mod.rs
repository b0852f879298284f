//! Reimbursements for a month, under a policy whose rules apply in a stated order.

mod claimant;
mod department;
mod one_employee;
mod policy;
#[cfg(test)]
mod tests;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "expense-policy",
    domain: Domain::Office,
    summary: "Apply an expense policy to a table of claims",
    // `rows` counts employees.
    levels: &[
        LevelSpec { version: 2, budget_calls: 8, rules: 0, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 2, budget_calls: 10, rules: 0, hops: 0, distractors: 0, rows: 12 },
        LevelSpec { version: 2, budget_calls: 12, rules: 0, hops: 0, distractors: 0, rows: 12 },
        LevelSpec { version: 1, budget_calls: 12, rules: 5, hops: 0, distractors: 0, rows: 21 },
        LevelSpec { version: 1, budget_calls: 14, rules: 6, hops: 1, distractors: 0, rows: 24 },
        LevelSpec { version: 1, budget_calls: 14, rules: 7, hops: 1, distractors: 1, rows: 27 },
        LevelSpec { version: 1, budget_calls: 16, rules: 8, hops: 2, distractors: 2, rows: 30 },
        LevelSpec { version: 1, budget_calls: 16, rules: 9, hops: 2, distractors: 3, rows: 33 },
        LevelSpec { version: 1, budget_calls: 18, rules: 11, hops: 3, distractors: 4, rows: 36 },
        LevelSpec { version: 1, budget_calls: 20, rules: 12, hops: 4, distractors: 5, rows: 42 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_employee::draw(draw) } else { department::draw(draw) }
}
