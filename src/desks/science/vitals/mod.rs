//! Heart and breathing rates, from the chest motion planted in the phase of a radar's echo.

mod chest;
mod plain;
mod radar;
mod report;
mod rules;
mod spectrum;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_vitals",
    domain: Domain::Science,
    summary: "Measure heart and breathing rates in radar recordings",
    // `rows` counts recordings.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 3 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 5 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 32, rules: 4, hops: 0, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 1, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 34, rules: 6, hops: 1, distractors: 1, rows: 7 },
        LevelSpec { version: 1, budget_calls: 36, rules: 7, hops: 2, distractors: 2, rows: 8 },
        LevelSpec { version: 1, budget_calls: 36, rules: 8, hops: 2, distractors: 3, rows: 8 },
        LevelSpec { version: 1, budget_calls: 38, rules: 9, hops: 3, distractors: 4, rows: 9 },
        LevelSpec { version: 1, budget_calls: 40, rules: 10, hops: 4, distractors: 5, rows: 10 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { plain::draw(draw) } else { report::draw(draw) }
}
