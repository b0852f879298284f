//! Limiting reagents and yields of reactions run in several batches.

mod campaign;
mod chemistry;
mod one_synthesis;
mod reactions;
mod records;
mod report;
mod rules;
mod yields;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_stoich",
    domain: Domain::Science,
    summary: "Work out each batch's limiting reagent and yield",
    // `rows` counts batches.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 3 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 5 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 8 },
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 0, distractors: 0, rows: 50 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 1, distractors: 0, rows: 70 },
        LevelSpec { version: 1, budget_calls: 34, rules: 7, hops: 1, distractors: 1, rows: 100 },
        LevelSpec { version: 1, budget_calls: 36, rules: 8, hops: 2, distractors: 2, rows: 140 },
        LevelSpec { version: 1, budget_calls: 36, rules: 9, hops: 2, distractors: 3, rows: 180 },
        LevelSpec { version: 1, budget_calls: 38, rules: 10, hops: 3, distractors: 4, rows: 240 },
        LevelSpec { version: 1, budget_calls: 40, rules: 12, hops: 4, distractors: 5, rows: 300 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_synthesis::draw(draw) } else { report::draw(draw) }
}
