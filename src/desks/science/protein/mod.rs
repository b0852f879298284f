//! Fold changes and p-values of chosen proteins, from a table of intensities.

mod analysis;
mod averages;
mod comparison;
mod experiment;
mod rules;
mod study;
mod ten_targets;
mod welch;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_protein",
    domain: Domain::Science,
    summary: "Compare protein levels between treated and control samples",
    // `rows` counts the rows of intensities.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 200 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 200 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 200 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 0, distractors: 0, rows: 240 },
        LevelSpec { version: 1, budget_calls: 32, rules: 7, hops: 1, distractors: 0, rows: 280 },
        LevelSpec { version: 1, budget_calls: 34, rules: 8, hops: 1, distractors: 1, rows: 320 },
        LevelSpec { version: 1, budget_calls: 36, rules: 9, hops: 2, distractors: 2, rows: 360 },
        LevelSpec { version: 1, budget_calls: 36, rules: 10, hops: 2, distractors: 3, rows: 400 },
        LevelSpec { version: 1, budget_calls: 38, rules: 11, hops: 3, distractors: 4, rows: 440 },
        LevelSpec { version: 1, budget_calls: 40, rules: 13, hops: 4, distractors: 5, rows: 480 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { ten_targets::draw(draw) } else { comparison::draw(draw) }
}
