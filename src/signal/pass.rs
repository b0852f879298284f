//! pass@k, with an interval that counts instances. Attempts at one instance agree too often to count as many.

use serde::Serialize;

/// For 95% confidence.
const Z: f64 = 1.959_964;

#[derive(Clone, Copy, Debug, Default)]
pub struct Attempts {
    pub made: u32,
    pub solved: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

/// The chance that at least one of `k` attempts solves an instance, over the instances that had `k`.
///
/// The interval takes each instance for one toss of a coin. No other rate with that mean varies more, so it
/// errs only on the wide side.
pub fn pass_at(k: u32, instances: &[Attempts]) -> Option<Estimate> {
    // The chance that `k` of the attempts, drawn without replacement, all failed.
    let all_fail = |&Attempts { made, solved }: &Attempts| -> f64 {
        (0..k)
            .map(|drawn| f64::from((made - solved).saturating_sub(drawn)) / f64::from(made - drawn))
            .product()
    };
    let chances = Vec::from_iter(instances.iter().filter(|it| it.made >= k).map(|it| 1.0 - all_fail(it)));
    let count = chances.len() as f64;
    (!chances.is_empty()).then(|| {
        let rate = chances.iter().sum::<f64>() / count;
        let (low, high) = wilson_interval(rate, count);
        Estimate { rate, low, high }
    })
}

/// Wilson's 95% interval for a share of `count` independent trials.
pub fn wilson_interval(share: f64, count: f64) -> (f64, f64) {
    let weight = Z * Z / count;
    let centre = share + weight / 2.0;
    let margin = (weight * (share * (1.0 - share) + weight / 4.0)).sqrt();
    (
        ((centre - margin) / (1.0 + weight)).clamp(0.0, share),
        ((centre + margin) / (1.0 + weight)).clamp(share, 1.0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Stream;

    #[test]
    fn pass_at_k_is_the_share_of_draws_that_hold_a_success() {
        let instances = [Attempts { made: 4, solved: 1 }, Attempts { made: 2, solved: 0 }];
        let rates = [1, 2, 4, 5].map(|k| pass_at(k, &instances).map(|estimate| estimate.rate));
        assert_eq!(rates, [Some(0.125), Some(0.25), Some(1.0), None]);
    }

    #[test]
    fn the_interval_holds_the_truth_however_much_attempts_agree() {
        let mut stream = Stream::new("", 0, "coverage");
        for (low, high) in [(0.0, 1.0), (0.1, 0.9), (0.3, 0.3)] {
            let truth = 0.3 * high + 0.7 * low;
            let covers = |_: &u32| {
                let instances = Vec::from_iter((0..16).map(|_| {
                    let chance = if stream.chance(0.3) { high } else { low };
                    Attempts { made: 8, solved: (0..8).filter(|_| stream.chance(chance)).count() as u32 }
                }));
                let estimate = pass_at(1, &instances).unwrap();
                (estimate.low..=estimate.high).contains(&truth)
            };
            assert!((0..2000).filter(covers).count() >= 1880, "{low} and {high}");
        }
    }
}
