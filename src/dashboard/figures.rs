//! The totals that a page shows: one run, one interface, and each family's current version.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::chart::Chart;
use super::context::Context;
use super::rate::Rate;
use crate::interface::Interface;
use crate::server::{HttpError, check_may_read_run};
use crate::signal::weights::Weight;
use crate::store::{Axis, Bucket, Cause, ReadError, Reader, TaskStats};
use crate::task::{Split, Task};

const RUNS_OFFERED: u32 = 50;

#[derive(Deserialize)]
struct View {
    run: Option<String>,
    interface: Option<String>,
    split: Option<Split>,
    axis: Option<Axis>,
}

pub struct Figures {
    pub run: Option<String>,
    pub interface: String,
    /// Tables show this split. Charts show both.
    pub split: Split,
    /// The choices that have episodes.
    pub interfaces: Vec<String>,
    pub splits: Vec<Split>,
    /// These episodes played earlier versions of their families, and so are left out.
    pub outdated_episodes: i64,
    stats: Vec<TaskStats>,
    axis: Option<Axis>,
}

/// Why a model's episodes ended, where its driver said.
pub struct Causes {
    /// Commonest first.
    pub shares: Vec<(Cause, Rate)>,
    pub mean_tokens: i64,
}

pub struct Curves {
    axis: Axis,
    has_steps: bool,
    by_series: HashMap<i64, Vec<Bucket>>,
}

impl Figures {
    /// Loads the figures of one task, or of all tasks.
    pub fn load(context: &Context, log: &Reader, task_id: Option<&str>) -> Result<Self, HttpError> {
        Self::of_view(context, log, task_id, context.query()?)
    }

    pub fn of_run(context: &Context, log: &Reader, run: &str) -> Result<Self, HttpError> {
        Self::of_view(context, log, None, View { run: Some(run.to_owned()), ..context.query()? })
    }

    /// Loads another run's figures, in the same interface and split.
    pub fn alike(&self, context: &Context, log: &Reader, run: &str) -> Result<Self, HttpError> {
        let view = View {
            run: Some(run.to_owned()),
            interface: Some(self.interface.clone()),
            split: Some(self.split),
            axis: None,
        };
        Self::of_view(context, log, None, view)
    }

    fn of_view(
        context: &Context,
        log: &Reader,
        task_id: Option<&str>,
        View { run, interface, split, axis }: View,
    ) -> Result<Self, HttpError> {
        if let Some(run) = run.as_deref().filter(|run| !run.is_empty()) {
            check_may_read_run(&context.service, context.visit.access.role, run)?;
        }
        let mut stats = log.task_stats(run.as_deref(), task_id)?;
        let mut interfaces: Vec<_> = stats.iter().map(|stats| stats.interface.clone()).collect();
        interfaces.sort();
        interfaces.dedup();
        let at_root = context.service.settings.interface.name().to_owned();
        let interface = match (interface, interfaces.first()) {
            (Some(chosen), _) => chosen,
            (None, Some(played)) if !interfaces.contains(&at_root) => played.clone(),
            (None, _) => at_root,
        };
        stats.retain(|stats| stats.interface == interface);

        let is_outdated = |stats: &mut TaskStats| {
            context
                .service
                .catalog
                .get(&stats.task_id)
                .is_none_or(|task| task.version != stats.family_version)
        };
        let outdated_episodes = stats.extract_if(.., is_outdated).map(|stats| stats.episodes).sum();
        let splits: Vec<_> =
            Split::ALL.into_iter().filter(|&split| stats.iter().any(|stats| stats.split == split)).collect();
        let split = split.or(splits.first().copied()).unwrap_or(Split::Train);
        Ok(Self { run, interface, split, interfaces, splits, outdated_episodes, stats, axis })
    }

    /// The runs to choose from, with `chosen` among them however old it is. A stranger is told no others.
    pub fn runs(context: &Context, log: &Reader, chosen: &[&str]) -> Result<Vec<String>, ReadError> {
        let mut runs = if context.is_owner() { log.recent_runs(RUNS_OFFERED)? } else { Vec::new() };
        for &run in chosen {
            if !run.is_empty() && !runs.iter().any(|offered| offered == run) {
                runs.push(run.to_owned());
            }
        }
        Ok(runs)
    }

    pub fn in_split(&self, split: Split) -> impl Iterator<Item = &TaskStats> {
        self.stats.iter().filter(move |stats| stats.split == split)
    }

    pub fn of_task(&self, task_id: &str) -> Option<&TaskStats> {
        self.in_split(self.split).find(|stats| stats.task_id == task_id)
    }

    pub fn rate_of(&self, task_id: &str) -> Rate {
        self.of_task(task_id).map(Rate::solved).unwrap_or_default()
    }

    /// Counts flagged episodes in both splits, as the list of episodes does.
    pub fn flagged(&self) -> i64 {
        self.stats.iter().map(|stats| stats.flagged).sum()
    }

    /// Weights belong to a run, and to its train split.
    pub fn has_weights(&self) -> bool {
        self.run.is_some() && self.split == Split::Train
    }

    pub fn weight_of(&self, log: &Reader, task: &Task) -> Result<Option<Weight>, ReadError> {
        let is_served = Interface::from_name(&self.interface).is_some_and(|interface| interface.serves(task));
        match &self.run {
            Some(run) if self.has_weights() && is_served => {
                Ok(Some(Weight::of(log, run, self.of_task(&task.id))?))
            }
            _ => Ok(None),
        }
    }

    pub fn causes(&self) -> Option<Causes> {
        let mut counts = BTreeMap::<Cause, i64>::new();
        let mut tokens = 0.0;
        for stats in self.in_split(self.split) {
            for (&cause, &count) in &stats.causes {
                *counts.entry(cause).or_default() += count;
                tokens += stats.mean_completion_tokens.unwrap_or(0.0) * count as f64;
            }
        }
        let total = counts.values().sum();
        let mut shares: Vec<_> =
            counts.into_iter().map(|(cause, hits)| (cause, Rate { hits, total })).collect();
        shares.sort_by_key(|(_, share)| -share.hits);
        (total > 0).then(|| Causes { shares, mean_tokens: (tokens / total as f64).round() as i64 })
    }

    /// The curves go over the trainer's steps if most episodes have one, and otherwise over time.
    pub fn curves(&self, log: &Reader) -> Result<Curves, ReadError> {
        let along = |axis| -> Result<HashMap<_, _>, ReadError> {
            self.stats.iter().map(|stats| Ok((stats.series, log.curve(stats.series, axis)?))).collect()
        };
        let by_step = along(Axis::Step)?;
        let with_steps: i64 = by_step.values().flatten().map(|bucket| bucket.episodes).sum();
        let mostly_steps = 2 * with_steps > self.stats.iter().map(|stats| stats.episodes).sum();
        let axis = self.axis.unwrap_or(if mostly_steps { Axis::Step } else { Axis::Time });
        Ok(Curves {
            axis,
            has_steps: with_steps > 0,
            by_series: if axis == Axis::Step { by_step } else { along(axis)? },
        })
    }

    pub fn chart(&self, curves: &Curves) -> Chart {
        let buckets = |split| {
            let mut buckets: Vec<_> =
                self.in_split(split).flat_map(|stats| curves.of(stats)).copied().collect();
            buckets.sort_by_key(|bucket| bucket.first);
            (split, buckets)
        };
        Chart::new(curves.axis, curves.has_steps, &Split::ALL.map(buckets))
    }
}

impl Curves {
    pub fn of(&self, stats: &TaskStats) -> &[Bucket] {
        self.by_series.get(&stats.series).map_or(&[], Vec::as_slice)
    }
}
