//! The chance that a group's rewards differ, from few groups.
//!
//! A group shares an instance, so a solve rate alone misleads: a task whose instances are each always or
//! never solved teaches nothing at 50%. Each instance's own rate is taken as drawn from a beta distribution,
//! whose mean and spread are the task's. The chance is averaged over all means and spreads, each weighted by
//! how well it explains the results.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

const MEANS: u32 = 32;
const CORRELATIONS: u32 = 16;
/// A larger group is scaled down to this, which keeps the products below within a float's range.
pub const LARGEST_GROUP: u32 = 32;

/// How many groups had each pair of successes and failures.
pub type Results = BTreeMap<(u32, u32), i32>;

/// For a new group of `size` attempts.
pub fn mixed_chance(results: &Results, size: u32) -> f64 {
    let midpoints = |count: u32| (0..count).map(move |index| (f64::from(index) + 0.5) / f64::from(count));
    let (mut total, mut mixed) = (0.0, 0.0);
    // Even steps in the angle are Jeffreys' prior. The correlation of two attempts at an instance has a flat one.
    for mean in midpoints(MEANS).map(|turn| libm::sin(turn * FRAC_PI_2).powi(2)) {
        for correlation in midpoints(CORRELATIONS) {
            let concentration = 1.0 / correlation - 1.0;
            let chance = |counts| chance_of(counts, mean * concentration, (1.0 - mean) * concentration);
            let likelihood: f64 =
                results.iter().map(|(&counts, &groups)| chance(counts).powi(groups)).product();
            total += likelihood;
            mixed += likelihood * (1.0 - chance((size, 0)) - chance((0, size)));
        }
    }
    mixed / total
}

/// Of one sequence of attempts at an instance whose rate is drawn from Beta(alpha, beta).
fn chance_of((successes, failures): (u32, u32), alpha: f64, beta: f64) -> f64 {
    let rising = |from: f64, count: u32| (0..count).map(|step| from + f64::from(step)).product::<f64>();
    rising(alpha, successes) * rising(beta, failures) / rising(alpha + beta, successes + failures)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_enough_evidence_it_is_the_share_of_mixed_groups() {
        // A fair coin at every instance: 14 of 16 groups are mixed.
        let coin = Results::from([((0, 4), 10), ((1, 3), 40), ((2, 2), 60), ((3, 1), 40), ((4, 0), 10)]);
        assert!((mixed_chance(&coin, 4) - 0.875).abs() < 0.04);
        assert!((mixed_chance(&coin, 2) - 0.5).abs() < 0.04);
        // Rates spread evenly from 0 to 1: each count is as likely, and all but two are mixed.
        let spread = (0..=4).map(|successes| ((successes, 4 - successes), 30)).collect();
        assert!((mixed_chance(&spread, 4) - 3.0 / 5.0).abs() < 0.015);
        assert!((mixed_chance(&spread, 16) - 15.0 / 17.0).abs() < 0.015);
        assert!(mixed_chance(&Results::from([((0, 4), 80), ((4, 0), 80)]), 4) < 0.04);
    }

    #[test]
    fn little_evidence_is_trusted_less() {
        let of = |counts| [1, 4, 16].map(|groups| mixed_chance(&Results::from([(counts, groups)]), 4));
        assert!(of((2, 2)).is_sorted() && of((2, 2))[0] < 0.65);
        assert!(of((0, 4)).iter().rev().is_sorted() && of((0, 4))[0] > 0.1);
        assert!((of((0, 4))[1] - of((4, 0))[1]).abs() < 1e-9);
    }
}
