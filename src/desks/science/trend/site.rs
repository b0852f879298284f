//! A lake's samples and works, and the constants that all lakes share.

use super::drivers::Drivers;

pub const YEARS: i32 = 36;
pub const PROBES: usize = 6;
pub const DRAWDOWN: &str = "drawdown";

#[derive(Clone, Copy)]
pub struct Sample {
    pub year: i32,
    pub month: u8,
    pub day: u8,
    pub depth_dm: u8,
    /// A place in `Constants::probe_errors`.
    pub probe: u8,
    /// In thousandths of the lake's unit. `None` for a sample that failed.
    pub reading: Option<i32>,
}

pub struct Work {
    pub year: i32,
    pub kind: &'static str,
}

pub struct Site {
    pub name: &'static str,
    pub is_fahrenheit: bool,
    pub mixed_layer_dm: u8,
    pub onset_month: u8,
    pub moved_year: i32,
    pub step_c: f64,
    /// In order of date, and then of depth.
    pub samples: Vec<Sample>,
    pub works: Vec<Work>,
    pub drivers: Drivers,
}

/// What the rules may name, and what all lakes share.
pub struct Constants {
    pub first_year: i32,
    /// What a failed sample shows.
    pub missing: i32,
    pub depth_limit_dm: u8,
    pub probe_errors: [f64; PROBES],
    pub fixed_year: i32,
    pub span_days: u8,
    pub median_factor: f64,
    pub mean_factor: f64,
    pub apart_years: i32,
    pub dead_band_c: f64,
    /// In years, by variable.
    pub lags: Vec<i32>,
}
