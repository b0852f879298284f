//! Payments, balances and total interest on loans, to the cent.

mod loan;
mod one_loan;
mod servicing;
#[cfg(test)]
mod tests;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "loan-desk",
    domain: Domain::Finance,
    summary: "Work out a loan's payment, balance or total interest to the cent",
    // `rows` counts loans.
    levels: &[
        LevelSpec { version: 2, budget_calls: 8, rules: 0, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 2, budget_calls: 10, rules: 0, hops: 0, distractors: 0, rows: 64 },
        LevelSpec { version: 2, budget_calls: 12, rules: 0, hops: 0, distractors: 0, rows: 64 },
        LevelSpec { version: 1, budget_calls: 12, rules: 4, hops: 0, distractors: 0, rows: 64 },
        LevelSpec { version: 1, budget_calls: 14, rules: 5, hops: 1, distractors: 0, rows: 64 },
        LevelSpec { version: 1, budget_calls: 14, rules: 7, hops: 1, distractors: 1, rows: 64 },
        LevelSpec { version: 1, budget_calls: 16, rules: 8, hops: 2, distractors: 2, rows: 68 },
        LevelSpec { version: 1, budget_calls: 16, rules: 9, hops: 2, distractors: 3, rows: 68 },
        LevelSpec { version: 1, budget_calls: 18, rules: 11, hops: 3, distractors: 4, rows: 72 },
        LevelSpec { version: 1, budget_calls: 20, rules: 12, hops: 4, distractors: 5, rows: 80 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_loan::draw(draw) } else { servicing::draw(draw) }
}
