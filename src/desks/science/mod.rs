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

use crate::task::{Desk, Family, Kit, SeedRule};

pub static DESK: Desk = Desk {
    name: "science",
    unseeded: SeedRule::Fixed,
    kit: Kit::Shell,
    task_id: Family::numbered,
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
