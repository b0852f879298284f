//! Checks an edit list against its assets and a delivery's limits, in exact frame arithmetic.

mod conform;
mod coverage;
mod misreadings;
mod one_list;
mod papers;
mod planting;
mod policy;
mod project;
mod proposing;
mod review;
mod rules;
mod stock;
#[cfg(test)]
mod tests;
mod worked;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "media",
    domain: Domain::Media,
    summary: "Accept or reject a video's edits, then find the timeline's gaps and overlaps",
    // `rows` is the least number of edits. An instance has up to three more, if its wrong methods need them.
    levels: &[
        LevelSpec { version: 2, budget_calls: 14, rules: 0, hops: 0, distractors: 0, rows: 12 },
        LevelSpec { version: 2, budget_calls: 14, rules: 0, hops: 0, distractors: 0, rows: 14 },
        LevelSpec { version: 1, budget_calls: 46, rules: 3, hops: 0, distractors: 0, rows: 16 },
        LevelSpec { version: 1, budget_calls: 50, rules: 4, hops: 0, distractors: 0, rows: 17 },
        LevelSpec { version: 1, budget_calls: 54, rules: 5, hops: 1, distractors: 0, rows: 18 },
        LevelSpec { version: 1, budget_calls: 58, rules: 6, hops: 1, distractors: 1, rows: 19 },
        LevelSpec { version: 1, budget_calls: 66, rules: 8, hops: 2, distractors: 2, rows: 22 },
        LevelSpec { version: 1, budget_calls: 72, rules: 9, hops: 2, distractors: 3, rows: 24 },
        LevelSpec { version: 1, budget_calls: 78, rules: 10, hops: 3, distractors: 4, rows: 25 },
        LevelSpec { version: 1, budget_calls: 84, rules: 12, hops: 4, distractors: 5, rows: 27 },
    ],
    default_levels: 2,
    tools: |_| sets::calculator(),
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules == 0 { one_list::draw(draw) } else { conform::draw(draw) }
}
