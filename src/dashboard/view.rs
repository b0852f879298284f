//! What the overview and a task's page have in common: the view that the address chooses, and what it leaves out.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::chart::{Chart, conduct_at};
use super::context::Context;
use super::format;
use super::share::Share;
use crate::episode::Rule;
use crate::interface::Interface;
use crate::server::{HttpError, check_may_read_run};
use crate::signal::curve::{Curves, Point, Trend};
use crate::signal::figures::{Figures, View};
use crate::signal::learnable::Signal;
use crate::signal::rate::Rate;
use crate::store::{Axis, Cause, EVERY_RUN, Named, PLAYGROUND_RUN, ReadError, Reader, Version};
use crate::task::Split;

/// The page of runs finds any other by its name.
const RUNS_OFFERED: usize = 200;
const ALARMING_SHARE: f64 = 0.2;
const FEWEST_FOR_AN_ALARM: i64 = 4;

#[derive(Deserialize)]
struct Along {
    axis: Option<Named<Axis>>,
}

pub struct Shown<'a> {
    pub figures: Figures<'a>,
    pub curves: Curves,
    pub chart: Chart,
    pub solved: Rate,
    pub mixed: Share,
    pub runs: Vec<String>,
    /// Each says what is left out, and leads to it.
    pub left_out: Vec<Link>,
    /// The filters of the list of the episodes that are shown, apart from the split.
    scope: Vec<(&'static str, String)>,
    context: &'a Context,
}

pub struct Link {
    pub words: String,
    pub address: String,
}

/// Why a model's episodes ended, where its driver said.
pub struct Causes {
    /// Commonest first.
    pub shares: Vec<(Cause, Share)>,
    pub mean_tokens: i64,
}

impl<'a> Shown<'a> {
    /// Loads the view of one task, or of all tasks. Without a run, the owner gets the busiest recent one.
    pub fn load(context: &'a Context, log: &'a Reader, task_id: Option<&str>) -> Result<Self, HttpError> {
        let mut view: View = context.query.read()?;
        let Along { axis } = context.query.read()?;
        if let Some(run) = view.run() {
            check_may_read_run(&context.service, context.visit.access.role, run)?;
        }
        if view.run.is_none() && context.is_owner() {
            view.run = log.busiest_recent_run(task_id)?;
            if let Some(run) = &view.run {
                context.assume_run(run);
            }
        }
        let figures = Figures::load(context.service.source(log), &view, task_id)?;
        let curves = Curves::of(&figures, axis.map(|Named(axis)| axis))?;
        let mut scope = vec![
            ("run", view.run().unwrap_or(EVERY_RUN).to_owned()),
            ("interface", figures.interface.clone()),
        ];
        if let Some(task_id) = task_id {
            scope.push(("task_id", task_id.to_owned()));
        }
        match (figures.version, figures.stats.first()) {
            (Version::Current, _) if figures.episodes_of_versions(false) == 0 => {}
            (Version::Current, _) => scope.push(("family_version", "current".into())),
            (Version::Number(number), _) => scope.push(("family_version", number.to_string())),
            (Version::Earlier, Some(stats)) if task_id.is_some() => {
                scope.push(("family_version", stats.family_version.to_string()))
            }
            (Version::Earlier, _) => scope.push(("family_version", "earlier".into())),
        }
        let mut shown = Self {
            chart: Chart::new(&curves),
            curves,
            solved: figures.rate_in(figures.split),
            mixed: Share {
                hits: figures.shown().map(|stats| stats.mixed_groups).sum(),
                total: figures.shown().map(|stats| stats.groups).sum(),
            },
            runs: offered_runs(context, log, view.run().as_slice())?,
            left_out: Vec::new(),
            figures,
            scope,
            context,
        };
        shown.left_out = shown.left_out(log, task_id)?;
        Ok(shown)
    }

    fn left_out(&self, log: &Reader, task_id: Option<&str>) -> Result<Vec<Link>, ReadError> {
        let (figures, context) = (&self.figures, self.context);
        let mut links = Vec::new();
        let mut add = |episodes: i64, which: &str, changes: &[(&str, &str)]| {
            if episodes > 0 {
                let words = format!(
                    "{} episode{} {which}",
                    format::count(episodes),
                    if episodes == 1 { "" } else { "s" }
                );
                links.push(Link { words, address: context.this_page(changes) });
            }
        };
        if let Some(run) =
            figures.run.as_deref().filter(|&run| context.has_assumed_run() && run != PLAYGROUND_RUN)
        {
            let others = log.count_rewards(None, task_id)? - log.count_rewards(Some(run), task_id)?;
            add(others, "outside this run", &[("run", EVERY_RUN)]);
        }
        for (interface, &episodes) in
            figures.interfaces.iter().filter(|(name, _)| **name != figures.interface)
        {
            add(episodes, &format!("through {interface}"), &[("interface", interface), ("split", "")]);
        }
        // Where the split that is shown has episodes, the curve and the switch tell of the other.
        if figures.shown().next().is_none() {
            for &(split, episodes) in &figures.splits {
                add(episodes, &format!("of the {} split", split.name()), &[("split", split.name())]);
            }
        }
        let to_version = |version| [("family_version", version), ("interface", ""), ("split", "")];
        if figures.version != Version::Current
            && (task_id.is_none()
                || figures.stats.iter().all(|stats| figures.source.served_task(stats).is_none()))
        {
            add(figures.episodes_of_versions(true), "of the versions served now", &to_version(""));
        }
        if task_id.is_some() {
            let is_shown = |version| figures.stats.iter().any(|stats| stats.family_version == version);
            for (&(version, is_served), &episodes) in &figures.versions {
                if !is_served && !is_shown(version) {
                    let number = version.to_string();
                    add(
                        episodes,
                        &format!("of version {number}"),
                        &[("family_version", &number), ("interface", ""), ("split", "")],
                    );
                }
            }
        } else if figures.version != Version::Earlier {
            add(
                figures.episodes_of_versions(false),
                "of earlier versions of their tasks",
                &to_version("earlier"),
            );
        }
        Ok(links)
    }

    /// Whether nothing has been played in the run, whatever the other filters.
    pub fn is_unplayed(&self) -> bool {
        self.figures.versions.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.figures.shown().next().is_none()
    }

    pub fn trend(&self) -> Option<Trend> {
        self.curves.line(self.figures.split)?.trend
    }

    /// The list of the episodes that are shown, narrowed by `changes`.
    pub fn episodes_link(&self, changes: &[(&str, &str)]) -> String {
        let mut all = Vec::from_iter(self.scope.iter().map(|(name, value)| (*name, value.as_str())));
        if changes.iter().all(|&(name, _)| name != "split") {
            all.push(("split", self.figures.split.name()));
        }
        self.context.link("/web/episodes", &[&all, changes].concat())
    }

    /// The list of the episodes from `first` to `last` on the curve's axis.
    pub fn span_link(&self, split: &Split, first: &i64, last: &i64, changes: &[(&str, &str)]) -> String {
        let time = |ms| jiff::Timestamp::from_millisecond(ms).unwrap_or_default().to_string();
        let span = match self.curves.axis {
            Axis::Step if first == last => vec![("step", first.to_string())],
            Axis::Step => vec![("step", format!("{first}-{last}"))],
            Axis::Time => vec![("since", time(*first)), ("until", time(last + 1))],
        };
        let span = Vec::from_iter(span.iter().map(|(name, value)| (*name, value.as_str())));
        self.episodes_link(&[&[("split", split.name())], &span[..], changes].concat())
    }

    /// The same view at `/api/curve`.
    pub fn json_link(&self) -> String {
        let scope = Vec::from_iter(self.scope.iter().map(|(name, value)| (*name, value.as_str())));
        self.context
            .link("/api/curve", &[&scope[..], &[("split", ""), ("axis", self.curves.axis.name())]].concat())
    }

    /// Counts flagged episodes in both splits.
    pub fn flagged(&self) -> i64 {
        self.figures.stats.iter().map(|stats| stats.flagged).sum()
    }

    /// Weights belong to a run's train split, and a replica's are its hub's.
    pub fn has_weights(&self) -> bool {
        let figures = &self.figures;
        figures.run.is_some()
            && figures.split == Split::Train
            && figures.version == Version::Current
            && !self.context.service.is_replica()
    }

    pub fn weight_of(&self, task_id: &str, signal: &Signal) -> Option<f64> {
        let interface = Interface::from_name(&self.figures.interface)?;
        let task = self.context.service.catalog.get(task_id)?;
        (self.has_weights() && interface.serves(task)).then(|| signal.mixing.weight())
    }

    pub fn causes(&self) -> Option<Causes> {
        let mut counts = BTreeMap::<Cause, i64>::new();
        let mut tokens = 0.0;
        for stats in self.figures.shown() {
            for (&cause, &count) in &stats.causes {
                *counts.entry(cause).or_default() += count;
                tokens += stats.mean_completion_tokens.unwrap_or(0.0) * count as f64;
            }
        }
        let total = counts.values().sum();
        let mut shares: Vec<_> =
            counts.into_iter().map(|(cause, hits)| (cause, Share { hits, total })).collect();
        shares.sort_by_key(|(_, share)| -share.hits);
        (total > 0).then(|| Causes { shares, mean_tokens: (tokens / total as f64).round() as i64 })
    }

    /// The latest point of the curve that is shown, if it has several.
    pub fn latest_point(&self) -> Option<&Point> {
        self.curves.line(self.figures.split).filter(|line| line.points.len() > 1)?.points.last()
    }

    /// The rules that so many of the latest episodes met that their rewards may mislead. Repeating a call is only wasteful.
    pub fn alarms(&self) -> Vec<(Rule, Share)> {
        let Some(point) = self.latest_point().filter(|_| self.curves.has_trends) else { return Vec::new() };
        let mut alarms = Vec::from(Rule::ALL.map(|rule| (rule, conduct_at(point, &rule))));
        alarms.retain(|&(rule, share)| {
            rule != Rule::RepeatedCall
                && share.hits >= FEWEST_FOR_AN_ALARM
                && share.value() >= Some(ALARMING_SHARE)
        });
        alarms
    }

    /// The rules that any point of the curves met.
    pub fn rules_met(&self) -> BTreeSet<Rule> {
        self.curves
            .lines
            .iter()
            .flat_map(|line| &line.points)
            .flat_map(|point| point.conduct.keys().copied())
            .collect()
    }

    pub fn solved_of(&self, task_id: &str) -> Share {
        Share::solved(&self.figures.rate_of(task_id))
    }

    /// The share of the ended episodes that met each rule of conduct.
    pub fn conduct(&self) -> Vec<(Rule, Share)> {
        let total = self.figures.shown().map(|stats| stats.episodes + stats.abandoned + stats.errors).sum();
        let share = |rule| Share {
            hits: self.figures.shown().filter_map(|stats| stats.conduct.get(&rule)).sum(),
            total,
        };
        Rule::ALL.map(|rule| (rule, share(rule))).into()
    }
}

/// The runs to choose from, with `chosen` among them however old it is. A stranger is told no others.
pub fn offered_runs(context: &Context, log: &Reader, chosen: &[&str]) -> Result<Vec<String>, ReadError> {
    let runs = if context.is_owner() { log.runs()? } else { Vec::new() };
    let mut names = Vec::from_iter(runs.into_iter().take(RUNS_OFFERED).map(|run| run.name));
    for &run in chosen {
        if !run.is_empty() && !names.iter().any(|offered| offered == run) {
            names.push(run.to_owned());
        }
    }
    Ok(names)
}
