//! Counts the days on which river gauges reached their flood stage.

mod gauges;
mod region;
mod report;
mod rivers;
mod rules;
mod tally;
mod week;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_flood",
    domain: Domain::Science,
    summary: "Count river gauges' flood days from their hourly readings",
    // `rows` counts stations.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 8 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 15 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 25 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 0, distractors: 0, rows: 25 },
        LevelSpec { version: 1, budget_calls: 32, rules: 7, hops: 1, distractors: 0, rows: 26 },
        LevelSpec { version: 1, budget_calls: 32, rules: 8, hops: 1, distractors: 1, rows: 28 },
        LevelSpec { version: 1, budget_calls: 36, rules: 9, hops: 2, distractors: 2, rows: 30 },
        LevelSpec { version: 1, budget_calls: 36, rules: 10, hops: 2, distractors: 3, rows: 32 },
        LevelSpec { version: 1, budget_calls: 40, rules: 11, hops: 3, distractors: 4, rows: 35 },
        LevelSpec { version: 1, budget_calls: 40, rules: 13, hops: 4, distractors: 5, rows: 38 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { week::draw(draw) } else { report::draw(draw) }
}
