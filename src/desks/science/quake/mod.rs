//! Earthquakes inside tectonic plates, and how far they lie from the boundary.

mod catalogue;
mod deepest;
mod geometry;
mod plates;
mod report;
mod rules;
mod selection;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_quake",
    domain: Domain::Science,
    summary: "Find the earthquakes that lie far inside a tectonic plate",
    // `rows` counts events.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 150 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 300 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 500 },
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 0, distractors: 0, rows: 700 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 1, distractors: 0, rows: 900 },
        LevelSpec { version: 1, budget_calls: 32, rules: 7, hops: 1, distractors: 1, rows: 1100 },
        LevelSpec { version: 1, budget_calls: 36, rules: 8, hops: 2, distractors: 2, rows: 1400 },
        LevelSpec { version: 1, budget_calls: 36, rules: 9, hops: 2, distractors: 3, rows: 1700 },
        LevelSpec { version: 1, budget_calls: 40, rules: 10, hops: 3, distractors: 4, rows: 2000 },
        LevelSpec { version: 1, budget_calls: 40, rules: 12, hops: 4, distractors: 5, rows: 2400 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { deepest::draw(draw) } else { report::draw(draw) }
}
