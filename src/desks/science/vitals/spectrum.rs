//! Turns a radar's samples into a phase, and a series into its power at each whole rate per minute.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::super::signal::{index_of_max, oscillator};
use crate::desks::line::Line;

/// What the agent is told, in rates per minute. The drawn rates lie well inside.
pub const HEART_BAND: RangeInclusive<usize> = 45..=180;
pub const BREATHING_BAND: RangeInclusive<usize> = 6..=30;
pub const SAMPLES_PER_MINUTE: f64 = 3000.0;

/// Samples are averaged down to about 10 Hz, ample for the fastest heart.
const MEANS_PER_MINUTE: f64 = 600.0;
/// The least height of a clear peak, as a part of the tallest in its band. Sidelobes are far lower.
const MIN_PEAK_SHARE: f64 = 0.2;

/// Of the circle that fits `points` best, by Kasa's method.
pub fn centre(points: &[[f64; 2]]) -> [f64; 2] {
    let mean = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
    let [mut ii, mut iq, mut qq, mut i_square, mut q_square] = [0.0; 5];
    for point in points {
        let (i, q) = (point[0] - mean[0], point[1] - mean[1]);
        (ii, iq, qq) = (ii + i * i, iq + i * q, qq + q * q);
        (i_square, q_square) = (i_square + i * (i * i + q * q), q_square + q * (i * i + q * q));
    }
    let divisor = (2.0 * (ii * qq - iq * iq)).max(f64::EPSILON);
    [mean[0] + (i_square * qq - q_square * iq) / divisor, mean[1] + (q_square * ii - i_square * iq) / divisor]
}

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

/// A sine, or its peak in a spectrum.
#[derive(Clone, Copy, Debug)]
pub struct Tone {
    /// Per minute.
    pub rate: f64,
    pub height: f64,
}

impl Tone {
    pub fn harmonic(self, order: u32, share: f64) -> Self {
        Self { rate: f64::from(order) * self.rate, height: share * self.height }
    }
}

/// Powers indexed by the rate per minute.
pub struct Spectrum(Vec<f64>);

impl Spectrum {
    pub fn of(series: &[f64]) -> Self {
        Self::sampled(series, SAMPLES_PER_MINUTE)
    }

    /// Detrended and under a Hann window.
    pub fn sampled(series: &[f64], per_minute: f64) -> Self {
        let decimation = ((per_minute / MEANS_PER_MINUTE) as usize).max(1);
        let means = series.chunks(decimation).map(|chunk| chunk.iter().sum::<f64>() / chunk.len() as f64);
        let points = Vec::from_iter((0..).map(f64::from).zip(means));
        let trend = Line::fit(&points);
        // Goertzel's recurrence, for all rates side by side.
        let rates = oscillator(decimation as f64 / per_minute, 0.0).take(HEART_BAND.end() + 2);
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

    /// The clear peaks in `band`, slowest first. A parabola through three logarithms places each.
    pub fn peaks(&self, band: RangeInclusive<usize>) -> Vec<Tone> {
        let mut peaks = Vec::new();
        for rate in band.filter(|&rate| self.0[rate] > self.0[rate - 1].max(self.0[rate + 1])) {
            let [before, here, after] =
                [rate - 1, rate, rate + 1].map(|rate| libm::log(self.0[rate].max(f64::MIN_POSITIVE)));
            let shift = (after - before) / (2.0 * (2.0 * here - before - after)).max(f64::EPSILON);
            let height = libm::exp((here + shift * (after - before) / 4.0) / 2.0);
            peaks.push(Tone { rate: rate as f64 + shift, height });
        }
        let tallest = peaks.iter().fold(0.0, |tallest, peak| peak.height.max(tallest));
        peaks.retain(|peak| peak.height >= MIN_PEAK_SHARE * tallest);
        peaks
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
