//! A region's stations and their records. Heights are in hundredths of a foot unless they say otherwise.

use std::ops::RangeInclusive;

pub const DAYS: i32 = 20;
/// Two codes stand for each.
pub const CLASSES: [Class; 4] = [Class::Good, Class::Estimated, Class::Ice, Class::Faulty];

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Good,
    Estimated,
    Ice,
    Faulty,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Estimated => "estimated",
            Self::Ice => "ice",
            Self::Faulty => "faulty",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Reading {
    /// Since the record's first midnight, as stamped.
    pub hour: i32,
    /// In centimetres at a metric station.
    pub stage: i32,
    pub class: Class,
    /// Which of its class's two codes it has.
    pub code: u8,
    pub version: u8,
    /// Whether it repeats a time, and so comes at the end of the file.
    pub is_late: bool,
}

/// A survey of the datum, half an hour after `hour`.
pub struct Survey {
    pub hour: i32,
    pub shift: i32,
}

pub struct Revision {
    pub day: i32,
    pub threshold: i32,
}

pub struct Station {
    pub id: u32,
    pub basin: &'static str,
    pub is_metric: bool,
    pub offset_h: i32,
    pub threshold: Option<i32>,
    /// The id of a station that has a threshold.
    pub partner: u32,
    /// These three are in order of time.
    pub readings: Vec<Reading>,
    pub surveys: Vec<Survey>,
    pub revisions: Vec<Revision>,
}

/// The constants that the rules may name.
#[derive(Clone, Copy)]
pub struct Limits {
    pub backwater: i32,
    pub jump: i32,
    pub start_hour: i32,
    pub sustained: usize,
    pub full_day: usize,
    pub margin: i32,
    pub slack: i32,
    /// Whether metric stations show centimetres, and not metres.
    pub shows_centimetres: bool,
}

pub struct Region {
    pub limits: Limits,
    /// The days asked about. No rule looks from them as far as the record's ends.
    pub period: RangeInclusive<i32>,
    pub stations: Vec<Station>,
}
