//! Counts that are too large to list, and that a formula or a table of partial counts gives exactly.

mod counting;
mod floor;
mod puzzles;
mod question;
mod routes;
mod rules;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "exact-count",
    domain: Domain::Math,
    summary: "Count multiples, grid paths or digit strings exactly, where listing them is hopeless",
    // `rows` counts the rows of the floor plan.
    levels: &[
        LevelSpec::plain(2, 6),
        LevelSpec::plain(2, 8),
        LevelSpec::plain(2, 8),
        LevelSpec { version: 1, budget_calls: 10, rules: 4, hops: 0, distractors: 0, rows: 28 },
        LevelSpec { version: 1, budget_calls: 12, rules: 5, hops: 1, distractors: 0, rows: 29 },
        LevelSpec { version: 1, budget_calls: 12, rules: 6, hops: 1, distractors: 1, rows: 30 },
        LevelSpec { version: 1, budget_calls: 14, rules: 8, hops: 2, distractors: 2, rows: 31 },
        LevelSpec { version: 1, budget_calls: 14, rules: 9, hops: 2, distractors: 3, rows: 32 },
        LevelSpec { version: 1, budget_calls: 16, rules: 10, hops: 3, distractors: 4, rows: 33 },
        LevelSpec { version: 1, budget_calls: 18, rules: 11, hops: 4, distractors: 5, rows: 35 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    match draw.level {
        1 => puzzles::multiples_question(&mut draw.stream),
        2 => puzzles::paths_question(&mut draw.stream),
        3 => Some(puzzles::digits_question(&mut draw.stream)),
        _ => routes::draw(draw),
    }
}
