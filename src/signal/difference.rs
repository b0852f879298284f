//! Tests whether two sets of results on one task differ. Instances are the unit, paired where both sets have them.

use std::collections::BTreeMap;
use std::iter::Sum;

use super::rate::Rate;
use crate::store::SeedResult;
use crate::task::Task;

const SIGNIFICANCE: f64 = 0.05;

/// Each instance's episodes, and how many of them were solved.
#[derive(Default)]
pub struct Results(BTreeMap<u64, (f64, f64)>);

impl Results {
    /// `task` is the one played, if it is still served.
    pub fn of(seeds: impl IntoIterator<Item = SeedResult>, task: Option<&Task>) -> Self {
        let mut results = Self::default();
        for SeedResult { seed, episodes, solved } in seeds {
            let instance = task.map_or(seed, |task| task.first_seed_like(seed));
            let sums = results.0.entry(instance).or_default();
            *sums = (sums.0 + episodes as f64, sums.1 + solved as f64);
        }
        results
    }

    /// With an interval that counts its instances.
    pub fn rate(&self) -> Rate {
        let rate = |&(episodes, solved): &(f64, f64)| Rate {
            solved: solved as i64,
            episodes: episodes as i64,
            squares: episodes * episodes,
        };
        self.0.values().map(rate).sum()
    }

    fn mean(&self) -> f64 {
        self.0.values().map(|(episodes, solved)| solved / episodes).sum::<f64>() / self.0.len() as f64
    }

    /// What is left of its mean once each instance that `other` has too has been given the weight `paired`.
    fn rest(&self, other: &Self, paired: f64) -> Sample {
        let weight =
            |instance| 1.0 / self.0.len() as f64 - if other.0.contains_key(instance) { paired } else { 0.0 };
        let rates = Vec::from_iter(
            self.0.iter().map(|(instance, (episodes, solved))| (solved / episodes, weight(instance))),
        );
        let squares: f64 = rates.iter().map(|(_, weight)| weight * weight).sum();
        let shared = self.0.keys().filter(|instance| other.0.contains_key(instance));
        Sample::of(&rates, shared.map(|instance| weight(instance).powi(2)).sum::<f64>() / squares)
    }
}

/// Instances' solve rates that are not paired.
struct Sample {
    mean: f64,
    /// With one more success and one more failure, as Agresti and Caffo add, so that few instances prove little.
    padded_mean: f64,
    variance_of_mean: f64,
    /// How much of that variance comes from instances that are paired too.
    overlap: f64,
}

impl Sample {
    /// `rates` come with their weights.
    fn of(rates: &[(f64, f64)], overlap: f64) -> Self {
        let total: f64 = rates.iter().map(|(_, weight)| weight).sum();
        let count = total * total / rates.iter().map(|(_, weight)| weight * weight).sum::<f64>();
        let mean_of = |value: fn(f64) -> f64| {
            rates.iter().map(|&(rate, weight)| weight * value(rate)).sum::<f64>() / total
        };
        let padded = |mean: f64| (count * mean + 1.0) / (count + 2.0);
        let mean = mean_of(|rate| rate);
        let variance = padded(mean_of(|rate| rate * rate)) - padded(mean).powi(2);
        Self { mean, padded_mean: padded(mean), variance_of_mean: variance / (count + 1.0), overlap }
    }
}

/// Each field but the last is a sum, weighted by how much its parts tell. So the differences of several tasks add
/// up to one that a change in their mix cannot move.
#[derive(Clone, Copy, Debug, Default)]
pub struct Difference {
    weight: f64,
    before: f64,
    after: f64,
    /// The change that is tested, and its variance if there is none.
    change: f64,
    variance: f64,
    pub shared_instances: usize,
}

impl Difference {
    /// The change is that of the mean over each side's instances. Those that both sides have account for as much of
    /// it as they are of the larger side, and the rest is a comparison of two samples.
    pub fn between(before: &Results, after: &Results) -> Self {
        let [count, later_count] = [before, after].map(|results| results.0.len() as f64);
        if count == 0.0 || later_count == 0.0 {
            return Self::default();
        }
        let each_pair = 1.0 / count.max(later_count);
        let (shared_instances, sum, variance_of_sum) = pairs(before, after);
        let (mut change, mut variance) = (each_pair * sum, each_pair * each_pair * variance_of_sum);
        if shared_instances < before.0.len().max(after.0.len()) {
            let share = 1.0 - each_pair * shared_instances as f64;
            let (one, other) = (before.rest(after, each_pair), after.rest(before, each_pair));
            let seen = other.mean - one.mean;
            change += share * (other.padded_mean - one.padded_mean).clamp(seen.min(0.0), seen.max(0.0));
            // An instance that is in both parts is taken to move them together.
            let overlapping =
                share * share * (one.overlap * one.variance_of_mean + other.overlap * other.variance_of_mean);
            variance += share * share * (one.variance_of_mean + other.variance_of_mean)
                + 2.0 * (variance * overlapping).sqrt();
        }
        let weight = count * later_count / (count + later_count);
        Self {
            weight,
            before: weight * before.mean(),
            after: weight * after.mean(),
            change: weight * change,
            variance: weight * weight * variance,
            shared_instances,
        }
    }

    /// The two solve rates over what was compared, if anything was.
    pub fn rates(&self) -> Option<(f64, f64)> {
        (self.weight > 0.0).then(|| (self.before / self.weight, self.after / self.weight))
    }

    /// The chance of a change this large where there is none.
    pub fn p_value(&self) -> Option<f64> {
        self.rates()?;
        Some(if self.variance > 0.0 {
            libm::erfc(self.change.abs() / (2.0 * self.variance).sqrt())
        } else {
            1.0
        })
    }
}

impl Sum for Difference {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            weight: sum.weight + part.weight,
            before: sum.before + part.before,
            after: sum.after + part.after,
            change: sum.change + part.change,
            variance: sum.variance + part.variance,
            shared_instances: sum.shared_instances + part.shared_instances,
        })
    }
}

/// Counts the instances that both sides have, and gives the sum of their changes with its variance if there is none.
fn pairs(before: &Results, after: &Results) -> (usize, f64, f64) {
    let (mut count, mut sum, mut seen, mut by_chance) = (0, 0.0, 0.0, 0.0);
    for (instance, &(episodes, solved)) in &before.0 {
        let Some(&(later_episodes, later_solved)) = after.0.get(instance) else { continue };
        let change = later_solved / later_episodes - solved / episodes;
        count += 1;
        sum += change;
        seen += change * change;
        // What dealing the instance's episodes to the two sides at random would give.
        let all = episodes + later_episodes;
        let pooled = (solved + later_solved) / all;
        by_chance += pooled * (1.0 - pooled) * all / (all - 1.0) * (1.0 / episodes + 1.0 / later_episodes);
    }
    // Few or skewed instances can make what was seen vary too little.
    (count, sum, f64::max(seen, by_chance))
}

/// Which differences are more than noise. Holm's correction keeps the chance of marking any of them wrongly at 5%.
pub fn beyond_noise(differences: &[Difference]) -> Vec<bool> {
    let mut tested =
        Vec::from_iter(differences.iter().enumerate().filter_map(|(index, it)| Some((it.p_value()?, index))));
    tested.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut marked = vec![false; differences.len()];
    for (&(p_value, index), remaining) in tested.iter().zip((1..=tested.len()).rev()) {
        if p_value > SIGNIFICANCE / remaining as f64 {
            break;
        }
        marked[index] = true;
    }
    marked
}

/// Marks each task's difference and, last, their sum. With one task the two are one test.
pub fn beyond_noise_with_sum(differences: &[Difference]) -> (Vec<bool>, bool) {
    let mut all = differences.to_vec();
    if differences.iter().filter(|difference| difference.rates().is_some()).count() > 1 {
        all.push(differences.iter().copied().sum());
    }
    let mut marked = beyond_noise(&all);
    let is_sum_marked = marked.get(differences.len()).copied().unwrap_or_else(|| marked.contains(&true));
    marked.truncate(differences.len());
    (marked, is_sum_marked)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::task::Stream;

    const COMPARISONS: usize = 1000;

    /// An instance's chance, from a number that is drawn evenly from 0 to 1.
    type Spread = fn(f64) -> f64;

    fn play(stream: &mut Stream, chances: &[f64], seeds: Range<usize>, attempts: i64, gain: f64) -> Results {
        let result = |seed: usize| {
            let solved = (0..attempts).filter(|_| stream.chance(chances[seed] + gain)).count() as i64;
            SeedResult { seed: seed as u64, episodes: attempts, solved }
        };
        Results::of(seeds.map(result), None)
    }

    /// Counts the comparisons that mark anything, and those that mark the first task, which gains `gain`.
    fn marks(
        tasks: usize,
        spread: Spread,
        seeds: [Range<usize>; 2],
        attempts: [i64; 2],
        gain: f64,
    ) -> (usize, usize) {
        let mut stream = Stream::new("", 0, "comparisons");
        let (mut any, mut first) = (0, 0);
        for _ in 0..COMPARISONS {
            let differences = Vec::from_iter((0..tasks).map(|task| {
                let chances = Vec::from_iter((0..seeds[1].end).map(|_| spread(stream.range(0.0..=1.0))));
                let before = play(&mut stream, &chances, seeds[0].clone(), attempts[0], 0.0);
                let after = play(
                    &mut stream,
                    &chances,
                    seeds[1].clone(),
                    attempts[1],
                    if task == 0 { gain } else { 0.0 },
                );
                Difference::between(&before, &after)
            }));
            let (marked, is_sum_marked) = beyond_noise_with_sum(&differences);
            any += usize::from(is_sum_marked || marked.contains(&true));
            first += usize::from(marked[0]);
        }
        (any, first)
    }

    #[test]
    fn at_most_7_percent_of_the_comparisons_of_one_policy_mark_anything() {
        let even: Spread = |drawn| drawn;
        let all_or_nothing: Spread = |drawn| if drawn < 0.5 { 0.02 } else { 0.98 };
        let rare: Spread = |drawn| drawn.powi(12);
        for (tasks, spread, seeds, attempts) in [
            (1, even, [0..30, 0..30], [8, 8]),
            (1, even, [0..30, 30..60], [8, 8]),
            (4, even, [0..12, 6..18], [8, 8]),
            (1, all_or_nothing, [0..4, 4..8], [8, 8]),
            (3, all_or_nothing, [0..12, 12..24], [8, 8]),
            (1, even, [0..15, 0..60], [8, 8]),
            (1, all_or_nothing, [0..30, 10..90], [8, 8]),
            (1, rare, [0..30, 0..30], [1, 8]),
            (1, rare, [0..3, 3..60], [8, 8]),
        ] {
            let (any, _) = marks(tasks, spread, seeds.clone(), attempts, 0.0);
            println!("{tasks} tasks, seeds {seeds:?}, attempts {attempts:?}: {any}");
            assert!(
                any <= 70,
                "{any} of {COMPARISONS} with {tasks} tasks, the seeds {seeds:?} and {attempts:?} attempts"
            );
        }
    }

    #[test]
    fn a_change_of_20_points_on_100_shared_instances_is_found_at_least_80_percent_of_the_time() {
        let (_, found) = marks(2, |drawn| 0.8 * drawn, [0..100, 0..100], [8, 8], 0.2);
        println!("found: {found}");
        assert!(found >= 800, "{found}");
    }

    #[test]
    fn instances_that_only_one_side_met_count_too() {
        let of = |count| {
            Results::of(
                (0..count).map(|seed| SeedResult {
                    seed,
                    episodes: 4,
                    solved: if seed < 20 { 3 } else { 0 },
                }),
                None,
            )
        };
        let collapse = Difference::between(&of(20), &of(50));
        assert!(
            collapse
                .rates()
                .is_some_and(|(before, after)| (before - 0.75).abs() + (after - 0.3).abs() < 1e-9)
        );
        assert_eq!(beyond_noise(&[collapse]), [true]);
    }

    #[test]
    fn attempts_at_one_instance_prove_nothing_however_many() {
        let of = |solved| Results::of([SeedResult { seed: 1, episodes: 500, solved }], None);
        assert_eq!(beyond_noise(&[Difference::between(&of(0), &of(500))]), [false]);
    }

    #[test]
    fn a_borderline_difference_counts_alone_but_not_among_many() {
        let of = |solved| Results::of((0..5).map(|seed| SeedResult { seed, episodes: 4, solved }), None);
        let (borderline, even) = (Difference::between(&of(0), &of(4)), Difference::between(&of(2), &of(2)));
        assert_eq!(beyond_noise(&[borderline, Difference::default()]), [true, false]);
        assert_eq!(beyond_noise(&[borderline, even, even]), [false; 3]);
    }
}
