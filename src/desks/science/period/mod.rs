//! A planet's period, from the transits planted in the light curve of a rotating star.

mod camera;
mod one_curve;
mod report;
mod rules;
mod search;
mod survey;
mod system;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_period",
    domain: Domain::Science,
    summary: "Find a transiting planet's period in a variable star's light curve",
    // `rows` counts sectors, each a week of the light curve.
    levels: &[
        LevelSpec::plain(2, 32),
        LevelSpec::plain(2, 32),
        LevelSpec::plain(2, 32),
        LevelSpec { version: 1, budget_calls: 32, rules: 4, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 1, distractors: 0, rows: 5 },
        LevelSpec { version: 1, budget_calls: 34, rules: 6, hops: 1, distractors: 1, rows: 5 },
        LevelSpec { version: 1, budget_calls: 36, rules: 7, hops: 2, distractors: 2, rows: 5 },
        LevelSpec { version: 1, budget_calls: 36, rules: 8, hops: 2, distractors: 3, rows: 6 },
        LevelSpec { version: 1, budget_calls: 38, rules: 9, hops: 3, distractors: 4, rows: 6 },
        LevelSpec { version: 1, budget_calls: 40, rules: 10, hops: 4, distractors: 5, rows: 6 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_curve::draw(draw) } else { report::draw(draw) }
}
