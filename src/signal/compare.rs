//! Compares two runs, task by task.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::difference::{Difference, Results, beyond_noise_with_sum};
use super::figures::{Source, View};
use super::rate::Rate;
use crate::interface::Interface;
use crate::store::{Named, ReadError, TaskStats, Within};
use crate::task::{Split, auto_id};

const GROUPS_FOR_A_LEVEL: u32 = 8;

/// What is left out is chosen so that both runs have it, if that can be.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Choice {
    pub interface: Option<Named<Interface>>,
    pub split: Option<Named<Split>>,
    #[serde(alias = "task")]
    pub task_id: Option<String>,
    /// Only these of each run's steps. Without them, all that a run played is pooled.
    pub step_a: Option<Within<u32>>,
    pub step_b: Option<Within<u32>>,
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
    /// For each family that it played with `-Lauto`, the mean level of its latest groups, whatever steps were chosen.
    pub levels: BTreeMap<String, f64>,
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
type Steps = Option<Within<u32>>;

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
    let (a, b) = (Side::of(source, runs[0], &played[0])?, Side::of(source, runs[1], &played[1])?);
    let (mut tasks, differences) = rows(source, &played, [choice.step_a, choice.step_b])?;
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

fn rows(
    source: Source,
    played: &[Vec<TaskStats>; 2],
    steps: [Steps; 2],
) -> Result<(Vec<Row>, Vec<Difference>), ReadError> {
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
        let (a, b) = (Played::of(source, a, steps[0])?, Played::of(source, b, steps[1])?);
        differences.push(match (a, b) {
            (None, None) => continue,
            (Some((a, _)), Some((b, _))) if a.family_version == b.family_version => {
                difference(source, [a, b], steps)?
            }
            _ => Difference::default(),
        });
        let [a, b] = [a, b].map(|side| side.map(|(_, played)| played));
        rows.push(Row { task_id: task_id.to_owned(), a, b, change: None });
    }
    Ok((rows, differences))
}

fn results(source: Source, stats: &TaskStats, steps: Steps) -> Result<Results, ReadError> {
    let seeds = match steps {
        Some(steps) => source.log.seed_results_within(stats.series, steps)?,
        None => source.log.seed_results(stats.series)?,
    };
    Ok(Results::of(seeds, source.served_task(stats)))
}

fn difference(source: Source, [a, b]: [&TaskStats; 2], steps: [Steps; 2]) -> Result<Difference, ReadError> {
    let work_out = || Ok(Difference::between(&results(source, a, steps[0])?, &results(source, b, steps[1])?));
    if steps != [None, None] {
        return work_out();
    }
    source.memos.differences.get((a.series, b.series), a.revision ^ b.revision.rotate_left(1), work_out)
}

impl Played {
    /// It is `None` where the series has no reward in those steps.
    fn of<'a>(
        source: Source,
        stats: Option<&'a TaskStats>,
        steps: Steps,
    ) -> Result<Option<(&'a TaskStats, Self)>, ReadError> {
        let Some(stats) = stats else { return Ok(None) };
        let rate = if steps.is_some() { results(source, stats, steps)?.rate() } else { source.rate(stats) };
        Ok((rate.episodes > 0).then_some((stats, Self { family_version: stats.family_version, rate })))
    }
}

impl Side {
    fn of(source: Source, run: &str, played: &[TaskStats]) -> Result<Self, ReadError> {
        let interface = played.first().map(|stats| stats.interface.clone());
        let task = |task_id: &str| source.catalog.get(task_id);
        let families =
            BTreeSet::from_iter(played.iter().filter_map(|stats| Some(&task(&stats.task_id)?.family_name)));
        let mut levels = BTreeMap::new();
        for family in families {
            let interface = interface.as_deref().unwrap_or_default();
            let groups =
                source.log.latest_auto_groups(run, &auto_id(family), interface, GROUPS_FOR_A_LEVEL)?;
            let latest = Vec::from_iter(
                groups.iter().filter_map(|group| Some(f64::from(task(&group.task_id)?.level))),
            );
            if !latest.is_empty() {
                levels.insert(family.clone(), latest.iter().sum::<f64>() / latest.len() as f64);
            }
        }
        Ok(Self { run: run.to_owned(), interface, split: played.first().map(|stats| stats.split), levels })
    }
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
