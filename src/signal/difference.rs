//! Tests whether two sets of results on one task differ. Instances are the unit, paired where both sets have them.

use std::collections::BTreeMap;
use std::iter::Sum;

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

    fn rates_outside(&self, other: &Self) -> Vec<f64> {
        let outside = self.0.iter().filter(|(instance, _)| !other.0.contains_key(instance));
        outside.map(|(_, (episodes, solved))| solved / episodes).collect()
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
    pub fn between(before: &Results, after: &Results) -> Self {
        [
            Self::paired(before, after),
            Self::unpaired(&before.rates_outside(after), &after.rates_outside(before)),
        ]
        .into_iter()
        .sum()
    }

    fn paired(before: &Results, after: &Results) -> Self {
        let mut sum = Self::default();
        let (mut seen, mut by_chance) = (0.0, 0.0);
        for (instance, &(episodes, solved)) in &before.0 {
            let Some(&(later_episodes, later_solved)) = after.0.get(instance) else { continue };
            let (one, other) = (solved / episodes, later_solved / later_episodes);
            sum.shared_instances += 1;
            sum.before += one;
            sum.after += other;
            seen += (other - one).powi(2);
            // What dealing the instance's episodes to the two sides at random would give.
            let all = episodes + later_episodes;
            let pooled = (solved + later_solved) / all;
            by_chance +=
                pooled * (1.0 - pooled) * all / (all - 1.0) * (1.0 / episodes + 1.0 / later_episodes);
        }
        // Few or skewed instances can make what was seen vary too little.
        let variance = f64::max(seen, by_chance);
        Self { weight: sum.shared_instances as f64, change: sum.after - sum.before, variance, ..sum }
    }

    fn unpaired(before: &[f64], after: &[f64]) -> Self {
        if before.is_empty() || after.is_empty() {
            return Self::default();
        }
        let weight = 1.0 / (1.0 / before.len() as f64 + 1.0 / after.len() as f64);
        // As Agresti and Caffo do, each side gets one success and one failure, so that few instances prove little.
        let [one, other] = [before, after].map(|rates| [rates, &[0.0, 1.0]].concat());
        let (seen, padded) = (mean(after) - mean(before), mean(&other) - mean(&one));
        Self {
            weight,
            before: weight * mean(before),
            after: weight * mean(after),
            change: weight * padded.clamp(seen.min(0.0), seen.max(0.0)),
            variance: weight * weight * (variance_of_mean(&one) + variance_of_mean(&other)),
            shared_instances: 0,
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

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance_of_mean(values: &[f64]) -> f64 {
    let (mean, count) = (mean(values), values.len() as f64);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count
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
