//! A site's meters and their records. An hour is counted from the record's first midnight.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;

/// The record starts a day before the week that is reported, and ends a day after it.
pub const HOURS: i64 = 9 * 24;
/// In site time.
pub const PERIOD: Range<i64> = 24..8 * 24;
/// The first is that of most readings.
pub const STATUSES: [(&str, Class); 7] = [
    ("Normal reading", Class::Valid),
    ("Battery low", Class::Valid),
    ("Cover opened", Class::Valid),
    ("Filled in by the gateway", Class::Estimated),
    ("Taken from backup memory", Class::Estimated),
    ("Checksum error", Class::Fault),
    ("Phase lost", Class::Fault),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Valid,
    Estimated,
    Fault,
}

pub struct Site {
    pub first_date: Date,
    pub limits: Limits,
    /// The code of each of `STATUSES`.
    pub codes: Vec<u8>,
    pub models: Vec<Model>,
    pub meters: Vec<Meter>,
}

/// The constants that the rules may name.
pub struct Limits {
    pub utc_offset: i64,
    pub longest_interval: i64,
    /// Hours of the day, as `lull` is, which lies within it.
    pub peak: Range<i64>,
    pub lull: Range<i64>,
    pub loss_percent: i64,
}

pub struct Model {
    pub name: String,
    pub wh_per_count: i64,
    pub digits: u32,
    pub max_kw: i64,
    pub start_w: i64,
    pub has_utc_clock: bool,
    /// Whether it counts what its current transformer passes on, and not the circuit's own energy.
    pub reads_secondary: bool,
    pub note: Option<Note>,
}

/// A footnote of the data sheet, which overrides its tables.
#[derive(Clone, Copy)]
pub enum Note {
    Firmware { first: i64, wh_per_count: i64 },
    Fault { status: usize },
}

pub struct Meter {
    pub id: String,
    /// Its place in `Site::models`, as `parent` is one in `Site::meters`.
    pub model: usize,
    pub parent: Option<usize>,
    pub firmware: i64,
    pub ratio: i64,
    pub measured_ratio: Option<i64>,
    /// What it records in a usual hour, before any ratio.
    pub usual_wh: i64,
    /// The day of its load test, in site time.
    pub test_day: Option<i64>,
    pub swap: Option<Swap>,
    /// In order of time, and then of the file.
    pub readings: Vec<Reading>,
}

/// The meter was exchanged half an hour after the stamp `hour`.
#[derive(Clone, Copy)]
pub struct Swap {
    pub hour: i64,
    pub old_register: i64,
    pub new_register: i64,
}

#[derive(Clone, Copy)]
pub struct Reading {
    /// As stamped.
    pub hour: i64,
    pub register: i64,
    /// Its place in `STATUSES`.
    pub status: usize,
    /// Whether it repeats a stamp, and so comes at the end of the file.
    pub is_resent: bool,
}

impl Site {
    pub fn date(&self, hour: i64) -> Date {
        self.first_date + (hour / 24).days()
    }

    pub fn has_firmware_note(&self) -> bool {
        self.models.iter().any(|model| matches!(model.note, Some(Note::Firmware { .. })))
    }
}

impl Model {
    pub fn scale(&self, firmware: i64) -> i64 {
        match self.note {
            Some(Note::Firmware { first, wh_per_count }) if firmware >= first => wh_per_count,
            _ => self.wh_per_count,
        }
    }

    /// The count at which the register shows 0 again.
    pub fn capacity(&self) -> i64 {
        10_i64.pow(self.digits)
    }
}
