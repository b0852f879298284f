//! The science desk: analyses of laboratory and field data, each graded on one output file.

mod decoys;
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
use crate::task::SeedRule;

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
