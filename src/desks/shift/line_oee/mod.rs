//! Run time and overall equipment effectiveness (OEE), from a production line's log of state changes.

mod factors;
mod one_shift;
mod plant;
mod report;
mod rules;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "line-oee",
    domain: Domain::Industrial,
    summary: "Work out run time and equipment effectiveness from a production line's state log",
    // `rows` counts machines.
    levels: &[
        LevelSpec { version: 2, budget_calls: 8, rules: 0, hops: 0, distractors: 0, rows: 3 },
        LevelSpec { version: 2, budget_calls: 10, rules: 0, hops: 0, distractors: 0, rows: 16 },
        LevelSpec { version: 2, budget_calls: 12, rules: 0, hops: 0, distractors: 0, rows: 20 },
        LevelSpec { version: 1, budget_calls: 12, rules: 4, hops: 0, distractors: 0, rows: 20 },
        LevelSpec { version: 1, budget_calls: 14, rules: 5, hops: 1, distractors: 0, rows: 24 },
        LevelSpec { version: 1, budget_calls: 14, rules: 6, hops: 1, distractors: 1, rows: 28 },
        LevelSpec { version: 1, budget_calls: 16, rules: 8, hops: 2, distractors: 2, rows: 32 },
        LevelSpec { version: 1, budget_calls: 16, rules: 9, hops: 2, distractors: 3, rows: 36 },
        LevelSpec { version: 1, budget_calls: 18, rules: 10, hops: 3, distractors: 4, rows: 40 },
        LevelSpec { version: 1, budget_calls: 20, rules: 12, hops: 4, distractors: 5, rows: 48 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_shift::draw(draw) } else { report::draw(draw) }
}
