//! The science desk: analyses of laboratory and field data, each graded on one output file.

mod flood;
mod kinetics;
mod period;
mod picking;
mod protein;
mod quake;
mod signal;
mod stoich;
mod trend;
mod units;
mod vitals;

use crate::desks::{BuiltIn, Desk};
use crate::task::{Decoy, SeedRule};

pub static DESK: Desk = Desk {
    name: "science",
    unseeded: SeedRule::Fixed,
    draws_tool_names: false,
    task_id: BuiltIn::numbered,
    families: &[
        units::FAMILY,
        protein::FAMILY,
        flood::FAMILY,
        trend::FAMILY,
        quake::FAMILY,
        period::FAMILY,
        picking::FAMILY,
        vitals::FAMILY,
        kinetics::FAMILY,
        stoich::FAMILY,
    ],
};

/// Each of `methods` comes after the level from which it applies, and before its name.
fn decoys_at_level<M: Copy>(
    level: u8,
    methods: &[(u8, M, &'static str)],
    answer_by: impl Fn(M) -> String,
) -> Vec<Decoy> {
    let applying = methods.iter().filter(|&&(from, ..)| from <= level);
    applying.map(|&(_, method, name)| Decoy::new(name, answer_by(method))).collect()
}
