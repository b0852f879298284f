//! Compares two runs, task by task.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::difference::{Difference, Results, beyond_noise_with_sum};
use super::figures::{Source, View};
use super::rate::Rate;
use crate::interface::Interface;
use crate::store::{Named, ReadError, TaskStats};
use crate::task::Split;

/// What is left out is chosen so that both runs have it, if that can be.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Choice {
    pub interface: Option<Named<Interface>>,
    pub split: Option<Named<Split>>,
    #[serde(alias = "task")]
    pub task_id: Option<String>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub a: Side,
    pub b: Side,
    /// Those that both runs played come first.
    pub tasks: Vec<Row>,
    /// Over the tasks that were compared, each against itself.
    pub overall: Option<Change>,
    /// What either run has, whatever was chosen.
    #[serde(skip)]
    pub interfaces: BTreeSet<String>,
    #[serde(skip)]
    pub splits: Vec<Split>,
}

#[derive(Serialize)]
pub struct Side {
    pub run: String,
    /// Both are `None` if the run has no episode with a reward under the filters.
    pub interface: Option<String>,
    pub split: Option<Split>,
}

#[derive(Serialize)]
pub struct Row {
    pub task_id: String,
    pub a: Option<Played>,
    pub b: Option<Played>,
    /// `None` unless both runs played one version of the task.
    pub change: Option<Change>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Played {
    pub family_version: u32,
    #[serde(flatten)]
    pub rate: Rate,
}

#[derive(Clone, Copy, Serialize)]
pub struct Change {
    /// B's solve rate less A's, with each instance counted once.
    pub difference: f64,
    pub shared_instances: usize,
    pub p_value: f64,
    pub beyond_noise: bool,
}

/// An interface, and whether the split is `train`.
type Setting = (String, bool);

pub fn compare(source: Source, runs: [&str; 2], choice: &Choice) -> Result<Comparison, ReadError> {
    let stats_of = |run| source.log.task_stats(Some(run), choice.task_id.as_deref());
    let mut played = [stats_of(runs[0])?, stats_of(runs[1])?];
    let interfaces = played.iter().flatten().map(|stats| stats.interface.clone()).collect();
    let splits = Split::ALL
        .into_iter()
        .filter(|&split| played.iter().flatten().any(|stats| stats.split == split))
        .collect();

    let view = View { interface: choice.interface, split: choice.split, ..View::default() };
    for stats in &mut played {
        stats.retain(|stats| stats.episodes > 0 && view.admits(stats, &source));
    }
    for (setting, stats) in choose_settings(&played).into_iter().zip(&mut played) {
        stats.retain(|stats| Some(setting_of(stats)) == setting);
    }
    let [a, b] = [0, 1].map(|side| Side {
        run: runs[side].to_owned(),
        interface: played[side].first().map(|stats| stats.interface.clone()),
        split: played[side].first().map(|stats| stats.split),
    });
    let (mut tasks, differences) = rows(source, &played)?;
    let (marked, is_sum_marked) = beyond_noise_with_sum(&differences);
    for ((row, difference), is_marked) in tasks.iter_mut().zip(&differences).zip(marked) {
        row.change = Change::of(difference, is_marked);
    }
    let overall = Change::of(&differences.into_iter().sum(), is_sum_marked);
    let place = |task_id: &str| source.catalog.position(task_id).unwrap_or(usize::MAX);
    tasks.sort_by_cached_key(|row| (row.change.is_none(), place(&row.task_id)));
    Ok(Comparison { a, b, tasks, overall, interfaces, splits })
}

fn setting_of(stats: &TaskStats) -> Setting {
    (stats.interface.clone(), stats.split == Split::Train)
}

/// A setting that both runs played or, failing that, each one's own. `train` comes before more episodes.
fn choose_settings(played: &[Vec<TaskStats>; 2]) -> [Option<Setting>; 2] {
    let episodes = played.each_ref().map(|stats| {
        let mut episodes = BTreeMap::<Setting, i64>::new();
        for stats in stats {
            *episodes.entry(setting_of(stats)).or_default() += stats.episodes;
        }
        episodes
    });
    [(0, 1), (1, 0)].map(|(own, other)| {
        let rank = |&(setting, &count): &(&Setting, &i64)| match episodes[other].get(setting) {
            Some(&others) => (true, true, setting.1, count.min(others)),
            None => (false, episodes[other].keys().any(|theirs| theirs.1 == setting.1), setting.1, count),
        };
        episodes[own].iter().max_by_key(rank).map(|(setting, _)| setting.clone())
    })
}

fn rows(source: Source, played: &[Vec<TaskStats>; 2]) -> Result<(Vec<Row>, Vec<Difference>), ReadError> {
    let mut by_task = BTreeMap::<&str, [Vec<&TaskStats>; 2]>::new();
    for (side, stats) in played.iter().enumerate() {
        for stats in stats {
            by_task.entry(&stats.task_id).or_default()[side].push(stats);
        }
    }
    let (mut rows, mut differences) = (Vec::new(), Vec::new());
    for (task_id, [of_a, of_b]) in by_task {
        // The latest version that both played, or else each one's latest.
        let in_b =
            |one: &TaskStats| of_b.iter().copied().find(|other| other.family_version == one.family_version);
        let a = of_a.iter().copied().max_by_key(|stats| (in_b(stats).is_some(), stats.series));
        let b = a.and_then(in_b).or(of_b.iter().copied().max_by_key(|stats| stats.series));
        differences.push(match (a, b) {
            (Some(a), Some(b)) if a.family_version == b.family_version => difference(source, a, b)?,
            _ => Difference::default(),
        });
        let played =
            |stats: &TaskStats| Played { family_version: stats.family_version, rate: source.rate(stats) };
        rows.push(Row { task_id: task_id.to_owned(), a: a.map(played), b: b.map(played), change: None });
    }
    Ok((rows, differences))
}

fn difference(source: Source, a: &TaskStats, b: &TaskStats) -> Result<Difference, ReadError> {
    source.memos.differences.get((a.series, b.series), a.revision ^ b.revision.rotate_left(1), || {
        let results = |stats: &TaskStats| {
            Ok::<_, ReadError>(Results::of(source.log.seed_results(stats.series)?, source.served_task(stats)))
        };
        Ok(Difference::between(&results(a)?, &results(b)?))
    })
}

impl Change {
    fn of(difference: &Difference, beyond_noise: bool) -> Option<Self> {
        let (before, after) = difference.rates()?;
        Some(Self {
            difference: after - before,
            shared_instances: difference.shared_instances,
            p_value: difference.p_value()?,
            beyond_noise,
        })
    }
}
