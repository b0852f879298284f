//! Draws a programme's lakes and their samples. What a rule speaks of is common and comes at random places,
//! so nothing marks it out.

use std::ops::RangeInclusive;

use super::analysis::is_clear;
use super::drivers::{CATEGORIES, Drivers, VARIABLES};
use super::lake::{SEASON, Series};
use super::rules::{MonthValue, Policy};
use super::site::{Constants, DRAWDOWN, PROBES, Sample, Site, Work, YEARS};
use crate::task::Stream;

const NAMES: [&str; 10] =
    ["Annecy", "Bala", "Constance", "Erken", "Garda", "Leven", "Mendota", "Neagh", "Ohrid", "Tahoe"];
/// The months free of ice, in which the lakes are sampled.
pub const MONTHS: RangeInclusive<u8> = 5..=9;
const WORK_KINDS: [&str; 3] = [DRAWDOWN, "dredging", "weed cutting"];
/// The drivers begin at least this many years before the samples.
const LONGEST_LAG: i32 = 3;
/// How often one lake is drawn before the instance is given up.
const MAX_TRIES: usize = 20;

pub struct Survey {
    pub constants: Constants,
    pub sites: Vec<Site>,
}

impl Survey {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, count: usize, policy: &Policy) -> Option<Self> {
        let first_year = stream.range(1972..=1989);
        let constants = Constants {
            first_year,
            // A low mark would never be a month's highest sample.
            missing: match policy.month_value {
                MonthValue::Highest => stream.pick(&[999, 9999]),
                _ => stream.pick(&[-999, -99, 999, 9999]),
            },
            depth_limit_dm: stream.range(20..=30),
            probe_errors: [(); PROBES].map(|()| f64::from(stream.range(5..=60)) / 100.0),
            fixed_year: first_year + stream.range(14..=24),
            span_days: stream.range(6..=8),
            median_factor: f64::from(stream.range(24..=30)) / 10.0,
            mean_factor: f64::from(stream.range(18..=22)) / 10.0,
            apart_years: stream.range(8..=14),
            dead_band_c: f64::from(stream.range(15..=35)) / 100.0,
            lags: VARIABLES.iter().map(|_| stream.range(0..=LONGEST_LAG)).collect(),
        };
        let mut sites = Vec::new();
        for (place, name) in stream.sample(&NAMES, count).into_iter().enumerate() {
            // The first two lakes have both units between them.
            let is_fahrenheit = if place < 2 { place == 0 } else { stream.chance(0.4) };
            let mut tries =
                (0..MAX_TRIES).filter_map(|_| Site::draw(stream, name, is_fahrenheit, &constants, policy));
            sites.push(tries.find(|site| is_clear(site, &constants, policy))?);
        }
        sites.sort_by_key(|site| site.name);
        Some(Self { constants, sites })
    }
}

impl Site {
    fn draw(
        stream: &mut Stream,
        name: &'static str,
        is_fahrenheit: bool,
        constants: &Constants,
        policy: &Policy,
    ) -> Option<Self> {
        let years = Vec::from_iter(constants.first_year..constants.first_year + YEARS);
        let (base, slope) = (stream.range(16.0..=23.0), stream.range(0.01..=0.06));
        let mut summers = Series::new();
        for (age, &year) in (0..).zip(&years) {
            let heatwave = if stream.chance(0.1) { stream.range(1.2..=2.8) } else { 0.0 };
            summers.insert(year, base + slope * f64::from(age) + 0.5 * stream.normal() + heatwave);
        }
        let mut works = Vec::new();
        if policy.works.is_some() {
            let count = stream.range(3..=4);
            for (place, year) in stream.sample(&years, count).into_iter().enumerate() {
                works.push(Work { year, kind: WORK_KINDS[place % WORK_KINDS.len()] });
            }
        }
        let dominant = stream.range(0..=CATEGORIES.len() - 1);
        let earlier_years = LONGEST_LAG + stream.range(1..=4);
        let mut site = Self {
            name,
            is_fahrenheit,
            mixed_layer_dm: stream.range(15..=45),
            onset_month: stream.range(5..=7),
            moved_year: constants.first_year + stream.range(4..=8),
            step_c: stream.pick(&[-1.0, 1.0]) * f64::from(stream.range(30..=90)) / 100.0,
            samples: Vec::new(),
            works,
            drivers: Drivers::draw(stream, &summers, dominant, earlier_years)?,
        };
        for (year, summer_c) in summers {
            let step_c =
                if policy.relocation.is_some() && year >= site.moved_year { site.step_c } else { 0.0 };
            for month in MONTHS {
                site.sample_month(
                    stream,
                    year,
                    month,
                    summer_c * SEASON[usize::from(month) - 1] + step_c,
                    policy,
                );
            }
        }
        Some(site)
    }

    fn sample_month(&mut self, stream: &mut Stream, year: i32, month: u8, surface_c: f64, policy: &Policy) {
        let visits = match stream.range(0..=99) {
            0..4 => 0,
            4..8 => 1,
            8..20 => 2,
            20..75 => 3,
            _ => 4,
        };
        // A visit a week at the most, in a run of weeks.
        let first_week = stream.range(0..=4 - visits);
        for week in first_week..first_week + visits {
            let (day, probe) = (7 * week + stream.range(1..=7), stream.range(0..=PROBES as u8 - 1));
            let mut depth_dm = stream.range(2..=15);
            let has_second = policy.depths.is_some() && stream.chance(0.35);
            for _ in 0..=u8::from(has_second) {
                let temp_c = surface_c - 0.01 * f64::from(depth_dm) + stream.range(-0.7..=0.7);
                let shown = if self.is_fahrenheit { 1.8 * temp_c + 32.0 } else { temp_c };
                let reading = (!stream.chance(0.02)).then_some((1e3 * shown) as i32);
                self.samples.push(Sample { year, month, day, depth_dm, probe, reading });
                depth_dm += stream.range(3..=40);
            }
        }
    }
}
