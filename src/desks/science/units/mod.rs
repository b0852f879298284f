//! Lab results in mixed units, which only their ranges tell apart.

mod cleaning;
mod cohort;
mod labs;
mod one_table;
mod rules;
mod summary;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_units",
    domain: Domain::Science,
    summary: "Bring a table of lab results in mixed units to standard units",
    // `rows` counts specimens, each of which has several results.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 40 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 80 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 120 },
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 0, distractors: 0, rows: 200 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 1, distractors: 0, rows: 250 },
        LevelSpec { version: 1, budget_calls: 34, rules: 7, hops: 1, distractors: 1, rows: 300 },
        LevelSpec { version: 1, budget_calls: 36, rules: 8, hops: 2, distractors: 2, rows: 400 },
        LevelSpec { version: 1, budget_calls: 36, rules: 9, hops: 2, distractors: 3, rows: 500 },
        LevelSpec { version: 1, budget_calls: 38, rules: 10, hops: 3, distractors: 4, rows: 600 },
        LevelSpec { version: 1, budget_calls: 40, rules: 12, hops: 4, distractors: 5, rows: 750 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_table::draw(draw) } else { summary::draw(draw) }
}
