//! Lakes' warming trends by rank statistics, and the category of drivers that explains most of each.

mod analysis;
mod drivers;
mod lake;
mod one_lake;
mod report;
mod rules;
mod site;
mod statistics;
mod survey;
mod yearly;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_trend",
    domain: Domain::Science,
    summary: "Test a lake's warming trend and find what drives it",
    // `rows` counts lakes.
    levels: &[
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 2, budget_calls: 32, rules: 0, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 0, distractors: 0, rows: 3 },
        LevelSpec { version: 1, budget_calls: 32, rules: 7, hops: 1, distractors: 0, rows: 3 },
        LevelSpec { version: 1, budget_calls: 32, rules: 8, hops: 1, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 36, rules: 10, hops: 2, distractors: 2, rows: 4 },
        LevelSpec { version: 1, budget_calls: 36, rules: 11, hops: 2, distractors: 3, rows: 5 },
        LevelSpec { version: 1, budget_calls: 40, rules: 12, hops: 3, distractors: 4, rows: 5 },
        LevelSpec { version: 1, budget_calls: 40, rules: 14, hops: 4, distractors: 5, rows: 6 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_lake::draw(draw) } else { report::draw(draw) }
}
