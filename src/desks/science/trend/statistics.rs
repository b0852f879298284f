//! The rank-based trend test, and the regression that shares out a fit among its predictors.

use std::f64::consts::SQRT_2;

use crate::desks::line::Line;

/// The Theil–Sen slope and the Mann–Kendall test of a series without ties.
#[derive(Clone, Copy)]
pub struct Trend {
    pub slope: f64,
    pub s: i32,
    pub p_value: f64,
}

impl Trend {
    /// `points` must be in order of time.
    pub fn of(points: &[(f64, f64)]) -> Self {
        let (slope, s) = (median(&mut pair_slopes(points, |_| true)), kendall_s(points, 0.0));
        Self { slope, s, p_value: two_sided_p((s.abs() - 1).max(0), points.len()) }
    }
}

/// The slope of each pair of points whose span of time `suits`.
pub fn pair_slopes(points: &[(f64, f64)], suits: impl Fn(f64) -> bool) -> Vec<f64> {
    let mut slopes = Vec::with_capacity(points.len() * points.len() / 2);
    for (index, (time, value)) in points.iter().enumerate() {
        for (then, earlier) in &points[..index] {
            if suits(time - then) {
                slopes.push((value - earlier) / (time - then));
            }
        }
    }
    slopes
}

/// The pairs that rise by more than `dead_band`, less those that fall by more.
pub fn kendall_s(points: &[(f64, f64)], dead_band: f64) -> i32 {
    let mut s = 0;
    for (index, (_, value)) in points.iter().enumerate() {
        for (_, earlier) in &points[..index] {
            s += i32::from(value - earlier > dead_band) - i32::from(earlier - value > dead_band);
        }
    }
    s
}

pub fn variance_of_s(count: usize) -> f64 {
    (count * (count - 1) * (2 * count + 5)) as f64 / 18.0
}

/// The chance that a standard normal value exceeds `z`.
pub fn upper_tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}

/// The normal approximation to the chance of so large an S among `count` values.
pub fn two_sided_p(s: i32, count: usize) -> f64 {
    2.0 * upper_tail(f64::from(s.abs()) / variance_of_s(count).sqrt())
}

/// The same chance, from how many orders of the values have each number of falling pairs.
pub fn exact_two_sided_p(s: i32, count: usize) -> f64 {
    let falling = (count * (count - 1) / 2 - s.unsigned_abs() as usize) / 2;
    let mut chances = vec![0.0; falling + 1];
    chances[0] = 1.0;
    for size in 2..=count {
        // The newest of `size` values falls below any number of the others with equal chance.
        for pairs in (0..=falling).rev() {
            chances[pairs] =
                chances[pairs.saturating_sub(size - 1)..=pairs].iter().sum::<f64>() / size as f64;
        }
    }
    (2.0 * chances.iter().sum::<f64>()).min(1.0)
}

/// Reorders `values`, which must not be empty.
pub fn median(values: &mut [f64]) -> f64 {
    let is_odd = values.len() % 2 == 1;
    let (lower, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_odd { middle } else { (lower.iter().copied().fold(f64::MIN, f64::max) + middle) / 2.0 }
}

/// The mean and the population's standard deviation.
pub fn centre_and_spread(values: &[f64]) -> (f64, f64) {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre) * (value - centre)).sum();
    (centre, (squares / values.len() as f64).sqrt())
}

/// The residuals of a least-squares line.
pub fn detrended(times: &[f64], values: &[f64]) -> Vec<f64> {
    let points = Vec::from_iter(times.iter().copied().zip(values.iter().copied()));
    let line = Line::fit(&points);
    points.iter().map(|(time, value)| value - line.intercept - line.slope * time).collect()
}

pub fn lag_one_correlation(values: &[f64]) -> f64 {
    let scores = z_scores(values);
    scores.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / scores.len() as f64
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn z_scores(values: &[f64]) -> Vec<f64> {
    let (centre, spread) = centre_and_spread(values);
    values.iter().map(|value| (value - centre) / spread).collect()
}

/// Of a least-squares fit with an intercept, by Gram–Schmidt.
pub fn r_squared(response: &[f64], predictors: &[Vec<f64>]) -> f64 {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for predictor in predictors {
        let mut residual = predictor.clone();
        for axis in &basis {
            let overlap = mean_product(&residual, axis);
            residual.iter_mut().zip(axis).for_each(|(value, along)| *value -= overlap * along);
        }
        basis.push(z_scores(&residual));
    }
    let response = z_scores(response);
    basis.iter().map(|axis| mean_product(&response, axis)).map(|overlap| overlap * overlap).sum()
}

/// The R² that the fit loses without each predictor.
pub fn r_squared_losses(response: &[f64], predictors: &[Vec<f64>]) -> Vec<f64> {
    let full = r_squared(response, predictors);
    let without = |index: usize| [&predictors[..index], &predictors[index + 1..]].concat();
    (0..predictors.len()).map(|index| full - r_squared(response, &without(index))).collect()
}

fn mean_product(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum::<f64>() / left.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trend_counts_pairs_and_spans_gaps() {
        // The slopes are -1, 0.5, 1.25, 1.4, 2 and 2, and z = 3 / sqrt(26 / 3).
        let trend = Trend::of(&[(0.0, 1.0), (1.0, 3.0), (2.0, 2.0), (5.0, 8.0)]);
        assert_eq!(trend.s, 4);
        assert!((trend.slope - 1.325).abs() < 1e-12);
        assert!((trend.p_value - 0.308_18).abs() < 1e-5);
    }

    #[test]
    fn the_exact_p_value_counts_orders() {
        // Of the 24 orders of four values, one has no falling pair and three have one.
        assert!((exact_two_sided_p(4, 4) - 8.0 / 24.0).abs() < 1e-12);
    }

    #[test]
    fn a_predictor_loses_only_what_no_other_explains() {
        // The response is 10 + 2a + b + c in orthogonal contrasts, and the predictors are a and 5 + a + b.
        let predictors = [vec![1.0, 1.0, -1.0, -1.0], vec![7.0, 5.0, 5.0, 3.0]];
        let response = [14.0, 10.0, 8.0, 8.0];
        assert!((r_squared(&response, &predictors) - 5.0 / 6.0).abs() < 1e-12);
        let losses = r_squared_losses(&response, &predictors);
        assert!((losses[0] - 0.5 / 6.0).abs() < 1e-12 && (losses[1] - 1.0 / 6.0).abs() < 1e-12);
    }
}
