//! Simulated runs of a reaction, and the table that records them.

use std::ops::RangeInclusive;

use crate::desks::reaction_order::{Order, Wander};
use crate::desks::table::csv_text;
use crate::task::Stream;

pub const GAS_CONSTANT: f64 = 8.314;
pub const ZERO_CELSIUS_K: f64 = 273.15;
pub const STANDARD_C: f64 = 25.0;
const POINTS: u32 = 12;
const NOISE: f64 = 0.01;
/// The error of a failed row. One row that passed is as far off, so only `qc` tells which to drop.
const STRAY_ERROR: RangeInclusive<f64> = 0.06..=0.14;

#[derive(Clone, Copy)]
pub struct TimeUnit {
    pub name: &'static str,
    pub seconds: f64,
    pub decimals: u8,
}

pub const SECONDS: TimeUnit = TimeUnit { name: "s", seconds: 1.0, decimals: 1 };
pub const MINUTES: TimeUnit = TimeUnit { name: "min", seconds: 60.0, decimals: 2 };
pub const HOURS: TimeUnit = TimeUnit { name: "h", seconds: 3600.0, decimals: 3 };

/// A row, already rounded as the table shows it.
pub struct Sample {
    pub time: f64,
    /// A concentration or an absorbance.
    pub reading: f64,
    pub passed: bool,
}

pub struct Run {
    pub temp_c: f64,
    pub unit: TimeUnit,
    pub samples: Vec<Sample>,
}

/// The line from concentration to reading.
#[derive(Clone, Copy)]
pub struct Response {
    pub gain: f64,
    pub blank: f64,
}

pub const DIRECT: Response = Response { gain: 1.0, blank: 0.0 };

pub struct Reaction {
    order: Order,
    initial: f64,
    /// At 25 °C.
    rate: f64,
    activation_j_mol: f64,
    response: Response,
    wander: Wander,
}

impl Reaction {
    pub fn draw(stream: &mut Stream, order: Order, by_absorbance: bool) -> Self {
        let initial = stream.range(0.05..=0.4);
        let half_life_s = 600.0 * libm::exp(stream.range(0.0..=2.5));
        let rate = (order.linearise(initial / 2.0) - order.linearise(initial)).abs() / half_life_s;
        let photometer =
            Response { gain: stream.range(0.8..=1.3) / initial, blank: stream.range(0.05..=0.14) };
        let response = if by_absorbance { photometer } else { DIRECT };
        Self {
            order,
            initial,
            rate,
            activation_j_mol: stream.range(40e3..=90e3),
            response,
            wander: Wander::draw(stream),
        }
    }

    pub fn run(&self, stream: &mut Stream, temp_c: f64, unit: TimeUnit, failures: usize) -> Run {
        let cooling = 1.0 / (temp_c + ZERO_CELSIUS_K) - 1.0 / (STANDARD_C + ZERO_CELSIUS_K);
        // Runs scatter about the Arrhenius line, so that two of them do not do as well as a fit.
        let scatter = stream.range(-0.08..=0.08);
        let rate = self.rate * libm::exp(scatter - self.activation_j_mol / GAS_CONSTANT * cooling);
        let start = self.order.linearise(self.initial);
        // The orders look alike until most of the reactant is gone.
        let change = self.order.linearise(self.initial * stream.range(0.09..=0.19)) - start;
        let interval = change.abs() / rate / f64::from(POINTS - 1) / unit.seconds;
        let strays =
            stream.sample(&Vec::from_iter(1..POINTS - 1), if failures == 0 { 0 } else { failures + 1 });
        let sample = |row| {
            let time = rounded(rounded(interval, unit.decimals) * f64::from(row), unit.decimals);
            let share = rate * time * unit.seconds / change.abs();
            let exact = self.order.concentration(start + change * self.wander.progress(share));
            let error = if strays.contains(&row) {
                stream.range(STRAY_ERROR) * stream.pick(&[-1.0, 1.0])
            } else {
                stream.range(-NOISE..=NOISE)
            };
            Sample {
                time,
                reading: self.reading(exact * (1.0 + error)),
                passed: !strays[..failures].contains(&row),
            }
        };
        Run { temp_c, unit, samples: (0..POINTS).map(sample).collect() }
    }

    /// Five runs from 15 to 55 °C, in random order. The slower are timed in the longer units.
    pub fn runs(&self, stream: &mut Stream) -> Vec<Run> {
        let plans = [
            (15..=18, HOURS),
            (21..=29, MINUTES),
            (32..=38, MINUTES),
            (42..=48, SECONDS),
            (52..=55, SECONDS),
        ];
        let mut runs = Vec::from(plans.map(|(range_c, unit)| {
            let (temp_c, failures) = (stream.range(range_c), stream.range(2..=3));
            self.run(stream, f64::from(temp_c), unit, failures)
        }));
        stream.shuffle(&mut runs);
        runs
    }

    /// Concentrations and their absorbances. None is a blank, so the intercept has to be fitted.
    pub fn standards(&self, stream: &mut Stream) -> Vec<(f64, f64)> {
        let standard = |fraction: f64| {
            let concentration = rounded(self.initial * fraction, 3);
            (concentration, self.reading(concentration * (1.0 + stream.range(-NOISE..=NOISE) / 2.0)))
        };
        [0.08, 0.2, 0.4, 0.6, 0.8, 1.1].map(standard).into()
    }

    fn reading(&self, concentration: f64) -> f64 {
        rounded(self.response.gain * concentration + self.response.blank, 5)
    }
}

pub fn runs_csv(reading_column: &str, runs: &[Run]) -> String {
    let rows = (1..).zip(runs).flat_map(|(number, Run { temp_c, unit, samples })| {
        samples.iter().map(move |Sample { time, reading, passed }| {
            format!(
                "R{number},{temp_c},{time},{},{reading:.5},{}",
                unit.name,
                if *passed { "PASS" } else { "FAIL" }
            )
        })
    });
    csv_text(&format!("run,temp_c,time,time_unit,{reading_column},qc"), rows)
}

pub fn rounded(value: f64, decimals: u8) -> f64 {
    let scale = f64::from(10_u32.pow(decimals.into()));
    (value * scale).round() / scale
}
