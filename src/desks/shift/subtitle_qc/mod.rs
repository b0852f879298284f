//! Checks and retimes a subtitle file.

mod conform;
mod cue;
mod episode;
mod reading_speed;
mod retiming;
mod speaking_time;
#[cfg(test)]
mod tests;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "subtitle-qc",
    domain: Domain::Media,
    summary: "Total, retime or speed-check the cues of a subtitle file",
    // `rows` counts cues. Up to level 3 it is the fewest that a file has.
    levels: &[
        LevelSpec { version: 1, budget_calls: 8, rules: 0, hops: 0, distractors: 0, rows: 24 },
        LevelSpec { version: 2, budget_calls: 10, rules: 0, hops: 0, distractors: 0, rows: 100 },
        LevelSpec { version: 2, budget_calls: 12, rules: 0, hops: 0, distractors: 0, rows: 100 },
        LevelSpec { version: 1, budget_calls: 12, rules: 5, hops: 0, distractors: 0, rows: 180 },
        LevelSpec { version: 1, budget_calls: 14, rules: 6, hops: 1, distractors: 0, rows: 220 },
        LevelSpec { version: 1, budget_calls: 14, rules: 7, hops: 1, distractors: 1, rows: 260 },
        LevelSpec { version: 1, budget_calls: 16, rules: 9, hops: 2, distractors: 2, rows: 300 },
        LevelSpec { version: 1, budget_calls: 16, rules: 10, hops: 2, distractors: 3, rows: 360 },
        LevelSpec { version: 1, budget_calls: 18, rules: 12, hops: 3, distractors: 4, rows: 420 },
        LevelSpec { version: 1, budget_calls: 20, rules: 13, hops: 4, distractors: 5, rows: 500 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    let fewest_cues = draw.knobs.rows;
    match draw.level {
        1 => Some(speaking_time::question(&mut draw.stream, fewest_cues)),
        2 => retiming::question(&mut draw.stream, fewest_cues),
        3 => reading_speed::question(&mut draw.stream, fewest_cues),
        _ => conform::draw(draw),
    }
}
