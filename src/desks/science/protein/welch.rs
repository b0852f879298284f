//! Two-sample t-tests.

/// Much below this, a solver that takes 1 - cdf runs out of digits.
pub const MIN_P_VALUE: f64 = 1e-12;
/// Far more than the continued fraction needs for groups of a few dozen.
const FRACTION_TERMS: u32 = 60;

#[derive(Clone, Copy)]
pub struct Summary {
    pub mean: f64,
    count: f64,
    variance: f64,
}

impl Summary {
    pub fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        Self { mean, count, variance: squares / (count - 1.0) }
    }

    /// With the variance divided by the count, as a wrong method has it.
    pub fn of_population(self) -> Self {
        Self { variance: self.variance * (self.count - 1.0) / self.count, ..self }
    }
}

/// Two-sided, with each group's own variance.
pub fn welch_p_value(a: Summary, b: Summary) -> f64 {
    let (share_a, share_b) = (a.variance / a.count, b.variance / b.count);
    let variance = share_a + share_b;
    let freedom =
        variance * variance / (share_a * share_a / (a.count - 1.0) + share_b * share_b / (b.count - 1.0));
    both_tails(a.mean - b.mean, variance, freedom)
}

/// Two-sided, with one variance for both groups.
pub fn pooled_p_value(a: Summary, b: Summary) -> f64 {
    let freedom = a.count + b.count - 2.0;
    let pooled = ((a.count - 1.0) * a.variance + (b.count - 1.0) * b.variance) / freedom;
    both_tails(a.mean - b.mean, pooled * (1.0 / a.count + 1.0 / b.count), freedom)
}

fn both_tails(difference: f64, variance: f64, freedom: f64) -> f64 {
    let x = freedom / (freedom + difference * difference / variance);
    let (a, b) = (freedom / 2.0, 0.5);
    if x < (a + 1.0) / (a + b + 2.0) {
        incomplete_beta(a, b, x)
    } else {
        1.0 - incomplete_beta(b, a, 1.0 - x)
    }
}

/// The regularised function, by the continued fraction of DLMF 8.17.22. It converges fast for
/// x below (a + 1) / (a + b + 2).
fn incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    let fraction = (0..FRACTION_TERMS).rev().map(f64::from).fold(1.0, |rest, m| {
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        1.0 + odd / (1.0 + even / rest)
    });
    let log_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    libm::exp(a * libm::log(x) + b * libm::log1p(-x) - log_beta) / (a * fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_match_scipy() {
        let welch = |a: &[f64], b: &[f64]| welch_p_value(Summary::of(a), Summary::of(b));
        let (narrow, wide) = ([1.0, 2.0, 3.0, 4.0], [2.0, 4.0, 6.0, 8.0, 15.0]);
        for (value, expected) in [
            (welch(&narrow, &wide), 0.115_302_851_748_786),
            (welch(&narrow, &[1.0, 2.0, 3.0, 4.1]), 0.979_355_599_898_471),
            (welch(&narrow, &narrow), 1.0),
            (welch(&[20.1, 20.3, 19.8, 20.0, 20.2], &[22.4, 22.1, 22.9, 22.6]), 9.809_673_950_657e-5),
            (pooled_p_value(Summary::of(&narrow), Summary::of(&wide)), 0.126_870_366_923_671),
        ] {
            assert!((value / expected - 1.0).abs() < 1e-9, "{value} for {expected}");
        }
    }
}
