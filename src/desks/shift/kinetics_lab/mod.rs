//! Rate laws fitted to measured concentrations: one run's, and from level 4 those of a stability study.

mod one_run;
mod stability;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "kinetics-lab",
    domain: Domain::Science,
    summary: "Fit a rate law to measured concentrations, for a rate, a half-life or a shelf life",
    // `rows` counts the study's batches, each about 70 injections.
    levels: &[
        LevelSpec::plain(2, 8),
        LevelSpec::plain(2, 10),
        LevelSpec::plain(2, 12),
        LevelSpec { version: 1, budget_calls: 12, rules: 5, hops: 0, distractors: 0, rows: 9 },
        LevelSpec { version: 1, budget_calls: 14, rules: 6, hops: 1, distractors: 0, rows: 12 },
        LevelSpec { version: 1, budget_calls: 14, rules: 7, hops: 1, distractors: 1, rows: 12 },
        LevelSpec { version: 1, budget_calls: 16, rules: 8, hops: 2, distractors: 2, rows: 15 },
        LevelSpec { version: 1, budget_calls: 16, rules: 10, hops: 2, distractors: 3, rows: 18 },
        LevelSpec { version: 1, budget_calls: 18, rules: 11, hops: 3, distractors: 4, rows: 21 },
        LevelSpec { version: 1, budget_calls: 20, rules: 13, hops: 4, distractors: 5, rows: 24 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_run::draw(draw) } else { stability::draw(draw) }
}
