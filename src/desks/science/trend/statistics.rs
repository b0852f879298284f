//! The rank-based trend test, and the regression that shares out a fit among its predictors.

use std::f64::consts::SQRT_2;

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
        let mut slopes = Vec::new();
        for (index, (time, value)) in points.iter().enumerate() {
            slopes.extend(points[..index].iter().map(|(then, earlier)| (value - earlier) / (time - then)));
        }
        slopes.sort_by(f64::total_cmp);
        let slope = (slopes[(slopes.len() - 1) / 2] + slopes[slopes.len() / 2]) / 2.0;
        let s: i32 = slopes.iter().map(|&slope| i32::from(slope > 0.0) - i32::from(slope < 0.0)).sum();
        Self { slope, s, p_value: two_sided_p((s.abs() - 1).max(0), points.len()) }
    }
}

/// The normal approximation to the chance of so large an S among `count` values.
pub fn two_sided_p(s: i32, count: usize) -> f64 {
    let variance = (count * (count - 1) * (2 * count + 5)) as f64 / 18.0;
    libm::erfc(f64::from(s.abs()) / variance.sqrt() / SQRT_2)
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn z_scores(values: &[f64]) -> Vec<f64> {
    let centre = mean(values);
    let deviations = Vec::from_iter(values.iter().map(|value| value - centre));
    let spread = mean_product(&deviations, &deviations).sqrt();
    deviations.iter().map(|deviation| deviation / spread).collect()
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
    fn a_predictor_loses_only_what_no_other_explains() {
        // The response is 10 + 2a + b + c in orthogonal contrasts, and the predictors are a and 5 + a + b.
        let predictors = [vec![1.0, 1.0, -1.0, -1.0], vec![7.0, 5.0, 5.0, 3.0]];
        let response = [14.0, 10.0, 8.0, 8.0];
        assert!((r_squared(&response, &predictors) - 5.0 / 6.0).abs() < 1e-12);
        let losses = r_squared_losses(&response, &predictors);
        assert!((losses[0] - 0.5 / 6.0).abs() < 1e-12 && (losses[1] - 1.0 / 6.0).abs() < 1e-12);
    }
}
