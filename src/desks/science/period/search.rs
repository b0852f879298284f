//! Coarse period searches on an evenly sampled light curve, in which `None` is a missing or flagged row.

use std::ops::RangeInclusive;

use super::super::signal::{index_of_max, oscillator};

pub const SAMPLES_PER_DAY: f64 = 144.0;

pub const RANGE_D: RangeInclusive<f64> = 1.5..=8.0;
/// From one trial period to the next, the last transit moves by about half its duration.
const TRIAL_RATIO: f64 = 1.002;
/// An hour.
const BOX_BIN: usize = 6;
const BOX_WIDTH_BINS: usize = 3;
/// Four hours.
const SINE_BIN: usize = 24;

/// How much of the variance each trial period explains.
pub struct Periodogram {
    periods: Vec<f64>,
    powers: Vec<f64>,
}

impl Periodogram {
    /// Box least squares, for dips.
    pub fn of_boxes(flux: &[Option<f64>]) -> Self {
        let bins = centred_bins(flux, BOX_BIN);
        Self::scan(|period| box_power(&bins, period * SAMPLES_PER_DAY / BOX_BIN as f64))
    }

    /// Lomb-Scargle, with a floating mean.
    pub fn of_sines(flux: &[Option<f64>]) -> Self {
        let bins = centred_bins(flux, SINE_BIN);
        Self::scan(|period| sine_power(&bins, period * SAMPLES_PER_DAY / SINE_BIN as f64))
    }

    fn scan(power: impl Fn(f64) -> f64) -> Self {
        let trials = std::iter::successors(Some(*RANGE_D.start()), |period| Some(period * TRIAL_RATIO));
        let periods = Vec::from_iter(trials.take_while(|period| RANGE_D.contains(period)));
        Self { powers: periods.iter().map(|&period| power(period)).collect(), periods }
    }

    pub fn best_period(&self) -> f64 {
        self.periods[index_of_max(self.powers.iter().copied())]
    }

    /// The highest power among the trial periods that `accept` takes.
    pub fn peak_where(&self, accept: impl Fn(f64) -> bool) -> f64 {
        let accepted = self.periods.iter().zip(&self.powers).filter(|(period, _)| accept(**period));
        accepted.fold(0.0, |peak, (_, &power)| power.max(peak))
    }
}

/// The flux less its running median over `window_d`, without the residuals above `ceiling`.
///
/// The window counts rows and so reaches across gaps, as the usual filters do.
pub fn flatten(flux: &[Option<f64>], window_d: f64, ceiling: f64) -> Vec<Option<f64>> {
    let reach = (window_d * SAMPLES_PER_DAY / 2.0) as usize;
    let rows = Vec::from_iter(flux.iter().flatten().copied());
    let place = |window: &[f64], value: f64| window.partition_point(|&other| other < value);
    let mut window = Vec::from_iter(rows.iter().take(reach).copied());
    window.sort_by(f64::total_cmp);
    let mut residuals = (0..rows.len()).map(|row| {
        if let Some(&entering) = rows.get(row + reach) {
            window.insert(place(&window, entering), entering);
        }
        if row > reach {
            window.remove(place(&window, rows[row - reach - 1]));
        }
        rows[row] - window[window.len() / 2]
    });
    let kept = |value: &Option<f64>| value.and_then(|_| residuals.next()).filter(|&rest| rest <= ceiling);
    flux.iter().map(kept).collect()
}

#[derive(Clone, Copy, Default)]
struct Bin {
    /// Of the departures from the whole curve's mean.
    sum: f64,
    /// The part of all rows that lies here.
    share: f64,
}

fn centred_bins(flux: &[Option<f64>], width: usize) -> Vec<Bin> {
    let rows = flux.iter().flatten().count() as f64;
    let mean = flux.iter().flatten().sum::<f64>() / rows;
    let bin = |chunk: &[Option<f64>]| Bin {
        sum: chunk.iter().flatten().map(|value| value - mean).sum(),
        share: chunk.iter().flatten().count() as f64 / rows,
    };
    flux.chunks(width).map(bin).collect()
}

fn box_power(bins: &[Bin], period_bins: f64) -> f64 {
    let phases = period_bins as usize;
    // Each cycle overlaps the next by a box, so that no box has to wrap around.
    let mut folded = vec![Bin::default(); phases + BOX_WIDTH_BINS];
    let starts = (0_u32..).map(|cycle| (f64::from(cycle) * period_bins + 0.5) as usize);
    for start in starts.take_while(|&start| start < bins.len()) {
        for (total, bin) in folded.iter_mut().zip(&bins[start..]) {
            total.sum += bin.sum;
            total.share += bin.share;
        }
    }
    let mut best = 0.0_f64;
    for start in 0..=phases {
        let (mut sum, mut share) = (0.0, 0.0);
        for bin in &folded[start..start + BOX_WIDTH_BINS] {
            (sum, share) = (sum + bin.sum, share + bin.share);
        }
        if sum < 0.0 {
            best = best.max(sum * sum / (share * (1.0 - share)));
        }
    }
    best
}

fn sine_power(bins: &[Bin], period_bins: f64) -> f64 {
    let [mut mean_cos, mut mean_sin, mut cos_cos, mut cos_sin, mut flux_cos, mut flux_sin] = [0.0; 6];
    for (bin, (cos, sin)) in bins.iter().zip(oscillator(1.0 / period_bins, 0.0)) {
        mean_cos += bin.share * cos;
        mean_sin += bin.share * sin;
        cos_cos += bin.share * cos * cos;
        cos_sin += bin.share * cos * sin;
        flux_cos += bin.sum * cos;
        flux_sin += bin.sum * sin;
    }
    let (cos_variance, sin_variance) = (cos_cos - mean_cos * mean_cos, 1.0 - cos_cos - mean_sin * mean_sin);
    let covariance = cos_sin - mean_cos * mean_sin;
    let explained = sin_variance * flux_cos * flux_cos + cos_variance * flux_sin * flux_sin
        - 2.0 * covariance * flux_cos * flux_sin;
    explained / (cos_variance * sin_variance - covariance * covariance)
}

#[cfg(test)]
mod tests {
    use super::super::one_curve::SAMPLES;
    use super::*;

    /// A rotation of five days, and a dip every three.
    fn spotted_star(rotation_amplitude: f64) -> Vec<Option<f64>> {
        let flux = |(index, (_, sin))| {
            let dip = if (100..116).contains(&(index % 432)) { 0.005 } else { 0.0 };
            Some(1.0 + rotation_amplitude * sin - dip)
        };
        (0..SAMPLES).zip(oscillator(1.0 / 720.0, 1.0)).map(flux).collect()
    }

    fn assert_near(periodogram: &Periodogram, period: f64) {
        let best = periodogram.best_period();
        assert!((best / period - 1.0).abs() < 0.004, "{best} for {period}");
    }

    #[test]
    fn boxes_find_the_transits_of_a_quiet_star() {
        assert_near(&Periodogram::of_boxes(&spotted_star(0.0)), 3.0);
    }

    #[test]
    fn rotation_wins_until_the_curve_is_flattened() {
        let flux = spotted_star(0.015);
        assert_near(&Periodogram::of_sines(&flux), 5.0);
        assert!(Periodogram::of_boxes(&flux).best_period() > 4.0);
        assert_near(&Periodogram::of_boxes(&flatten(&flux, 0.5, 0.003)), 3.0);
    }

    #[test]
    fn flattening_keeps_dips_and_drops_flares() {
        let flux = [Some(2.0), Some(1.0), None, Some(2.0), Some(9.0), Some(2.0)];
        assert_eq!(flatten(&flux, 0.5, 3.0), [Some(0.0), Some(-1.0), None, Some(0.0), None, Some(0.0)]);
    }
}
