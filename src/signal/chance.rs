//! The chance that a group's rewards differ, from few episodes.
//!
//! A group shares an instance, so a solve rate alone misleads: a task whose instances are each always or
//! never solved teaches nothing at 50%. Each instance's own rate is taken as drawn from a beta distribution,
//! whose mean and spread are the task's. The chance is averaged over all means and spreads, each weighted by
//! how well it explains the results.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use libm::lgamma;

const GROUP_SIZE: u32 = 4;
const MEANS: u32 = 96;
const CORRELATIONS: u32 = 96;

/// How many instances had each pair of successes and failures.
pub type Results = BTreeMap<(u32, u32), u32>;

pub fn mixed_chance(results: &Results) -> f64 {
    let midpoints = |count: u32| (0..count).map(move |index| (f64::from(index) + 0.5) / f64::from(count));
    // Even steps in the angle are Jeffreys' prior. The correlation of two attempts at an instance has a flat one.
    let means = midpoints(MEANS).map(|turn| libm::sin(turn * FRAC_PI_2).powi(2));
    let grid: Vec<_> = means
        .flat_map(|mean| midpoints(CORRELATIONS).map(move |correlation| (mean, 1.0 / correlation - 1.0)))
        .map(|(mean, concentration)| {
            let log_chance =
                |counts| log_chance_of(counts, mean * concentration, (1.0 - mean) * concentration);
            let log_likelihood: f64 =
                results.iter().map(|(&counts, &instances)| f64::from(instances) * log_chance(counts)).sum();
            let equal = libm::exp(log_chance((GROUP_SIZE, 0))) + libm::exp(log_chance((0, GROUP_SIZE)));
            (log_likelihood, 1.0 - equal)
        })
        .collect();
    let best = grid.iter().map(|&(log_likelihood, _)| log_likelihood).fold(f64::MIN, f64::max);
    let weighted = grid.iter().map(|&(log_likelihood, mixed)| (libm::exp(log_likelihood - best), mixed));
    let (total, mixed) =
        weighted.fold((0.0, 0.0), |(total, sum), (weight, mixed)| (total + weight, sum + weight * mixed));
    mixed / total
}

/// Of one sequence of attempts at an instance whose rate is drawn from Beta(alpha, beta).
fn log_chance_of((successes, failures): (u32, u32), alpha: f64, beta: f64) -> f64 {
    let log_beta = |alpha: f64, beta: f64| lgamma(alpha) + lgamma(beta) - lgamma(alpha + beta);
    log_beta(alpha + f64::from(successes), beta + f64::from(failures)) - log_beta(alpha, beta)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_much_evidence_it_is_the_share_of_mixed_groups() {
        // A fair coin at every instance: 14 of 16 groups are mixed.
        let coin =
            Results::from([((0, 4), 500), ((1, 3), 2000), ((2, 2), 3000), ((3, 1), 2000), ((4, 0), 500)]);
        assert!((mixed_chance(&coin) - 0.875).abs() < 0.015);
        // Rates spread evenly from 0 to 1: each count is as likely, and 3 of the 5 are mixed.
        let spread = (0..=4).map(|successes| ((successes, 4 - successes), 1000)).collect();
        assert!((mixed_chance(&spread) - 0.6).abs() < 0.015);
        assert!(mixed_chance(&Results::from([((0, 4), 1000), ((4, 0), 1000)])) < 0.04);
    }

    #[test]
    fn little_evidence_is_trusted_less() {
        let of = |counts| [1, 4, 40].map(|instances| mixed_chance(&Results::from([(counts, instances)])));
        assert!(of((2, 2)).is_sorted() && of((2, 2))[0] < 0.65);
        assert!(of((0, 4)).iter().rev().is_sorted() && of((0, 4))[0] > 0.1);
        assert!((of((0, 4))[1] - of((4, 0))[1]).abs() < 1e-9);
    }
}
