//! Turns a radar's samples into a phase, and a series into its power at each whole rate per minute.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::super::signal::{index_of_max, oscillator};
use crate::desks::line::Line;

/// What the agent is told, in rates per minute. The drawn rates lie well inside.
pub const HEART_BAND: RangeInclusive<usize> = 45..=180;
pub const BREATHING_BAND: RangeInclusive<usize> = 6..=30;
pub const SAMPLES_PER_MINUTE: f64 = 3000.0;

/// Averaging this many samples leaves 10 Hz, ample for the fastest heart.
const DECIMATION: usize = 5;

/// Each point's angle as seen from `centre`, within half a turn of zero.
pub fn angles(points: &[[f64; 2]], centre: [f64; 2]) -> Vec<f64> {
    points.iter().map(|[i, q]| libm::atan2(q - centre[1], i - centre[0])).collect()
}

pub fn unwrapped(angles: &[f64]) -> Vec<f64> {
    let continued = |previous: &mut f64, angle: &f64| {
        *previous = angle + TAU * ((*previous - angle) / TAU).round();
        Some(*previous)
    };
    angles.iter().scan(0.0, continued).collect()
}

/// Powers indexed by the rate per minute.
pub struct Spectrum(Vec<f64>);

impl Spectrum {
    /// Detrended and under a Hann window.
    pub fn of(series: &[f64]) -> Self {
        let means = series.chunks(DECIMATION).map(|chunk| chunk.iter().sum::<f64>() / chunk.len() as f64);
        let points = Vec::from_iter((0..).map(f64::from).zip(means));
        let trend = Line::fit(&points);
        // Goertzel's recurrence, for all rates side by side.
        let rates = oscillator(DECIMATION as f64 / SAMPLES_PER_MINUTE, 0.0).take(HEART_BAND.end() + 1);
        let mut filters = Vec::from_iter(rates.map(|(cos, _)| (2.0 * cos, 0.0, 0.0)));
        for ((time, value), (cos, _)) in points.iter().zip(oscillator(1.0 / points.len() as f64, 0.0)) {
            let input = (value - trend.intercept - trend.slope * time) * (1.0 - cos);
            for (gain, last, before) in &mut filters {
                (*last, *before) = (input - *before + *gain * *last, *last);
            }
        }
        let power = |(gain, last, before): (f64, f64, f64)| last * last + before * (before - gain * last);
        Self(filters.into_iter().map(power).collect())
    }

    pub fn breathing_peak(&self) -> f64 {
        self.tallest(BREATHING_BAND, |_| true)
    }

    /// The tallest of the possible heart rates that `accept` takes.
    pub fn heart_peak(&self, accept: impl Fn(f64) -> bool) -> f64 {
        self.tallest(HEART_BAND, accept)
    }

    fn tallest(&self, band: RangeInclusive<usize>, accept: impl Fn(f64) -> bool) -> f64 {
        let powers = band.clone().map(|rate| if accept(rate as f64) { self.0[rate] } else { 0.0 });
        (band.start() + index_of_max(powers)) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unwrapping_follows_a_point_around_its_centre() {
        let points = [[3.0, 1.0], [2.0, 2.0], [1.0, 1.0], [2.0, 0.0], [3.0, 1.0]];
        let phase = unwrapped(&angles(&points, [2.0, 1.0]));
        assert!(
            phase.iter().zip(0..).all(|(angle, step)| (angle - f64::from(step) * TAU / 4.0).abs() < 1e-12)
        );
    }

    #[test]
    fn a_faint_tone_shows_beside_a_strong_one_and_a_drift() {
        let tone = |rate: f64, index: u32| libm::sin(TAU * rate * f64::from(index) / SAMPLES_PER_MINUTE);
        let value = |index| 5.0 * tone(17.3, index) + 0.2 * tone(72.0, index) + 0.01 * f64::from(index);
        let spectrum = Spectrum::of(&Vec::from_iter((0..3000).map(value)));
        assert_eq!((spectrum.breathing_peak(), spectrum.heart_peak(|_| true)), (17.0, 72.0));
    }
}
