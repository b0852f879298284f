//! The solve rate, conduct and the levels of `-Lauto` over the trainer's steps or over time, and the trend.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::difference::{Difference, Results, beyond_noise};
use super::figures::Figures;
use super::rate::Rate;
use crate::episode::Rule;
use crate::store::{Axis, Bucket, ReadError, SeedResult, TaskStats};
use crate::task::Split;

/// Neighbouring buckets are pooled up to this, or the line would be mostly noise.
const EPISODES_A_POINT: i64 = 24;
const SPARKLINE_POINTS: i64 = 10;
/// A trend compares at most this many of a task's first groups with as many of its last.
const GROUPS_AN_END: u32 = 200;

#[derive(Serialize)]
pub struct Curves {
    pub axis: Axis,
    #[serde(skip)]
    pub has_steps: bool,
    /// Runs differ in more than their progress, so several have no trend and no levels. Episodes that name no run are taken for one.
    #[serde(skip)]
    pub has_trends: bool,
    /// One for each split that has episodes on this axis.
    pub lines: Vec<Line>,
    pub levels: Vec<LevelLine>,
    #[serde(skip)]
    by_series: HashMap<i64, Arc<[Bucket]>>,
}

#[derive(Serialize)]
pub struct Line {
    pub split: Split,
    pub points: Vec<Point>,
    /// `None` over several runs, or until a task has three groups.
    pub trend: Option<Trend>,
}

/// The episodes from `first` to `last`, both included.
#[derive(Clone, Default, Serialize)]
pub struct Point {
    pub first: i64,
    pub last: i64,
    #[serde(flatten)]
    pub rate: Rate,
    pub conduct: BTreeMap<Rule, i64>,
}

/// Each task's early groups against its own late ones.
#[derive(Clone, Copy, Serialize)]
pub struct Trend {
    pub early: f64,
    pub late: f64,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Rising,
    Falling,
    Unclear,
}

/// The mean level that a family's training episodes of `-Lauto` got.
#[derive(Serialize)]
pub struct LevelLine {
    pub family: String,
    pub points: Vec<LevelPoint>,
}

#[derive(Serialize)]
pub struct LevelPoint {
    pub first: i64,
    pub last: i64,
    pub episodes: i64,
    pub level: f64,
}

impl Curves {
    /// Without an `axis`, they go over the trainer's steps if most episodes have one, and otherwise over time.
    pub fn of(figures: &Figures, axis: Option<Axis>) -> Result<Self, ReadError> {
        let by_step = buckets(figures, Axis::Step)?;
        let with_steps: i64 =
            by_step.values().flat_map(|buckets| buckets.iter()).map(|bucket| bucket.episodes).sum();
        let mostly_steps = 2 * with_steps > figures.stats.iter().map(|stats| stats.episodes).sum();
        let axis = axis.unwrap_or(if mostly_steps { Axis::Step } else { Axis::Time });
        let by_series = if axis == Axis::Step { by_step } else { buckets(figures, axis)? };
        let has_trends = figures.run.is_some() || figures.source.log.count_episodes_by_run()?.in_runs == 0;
        let mut curves = Self {
            axis,
            has_steps: with_steps > 0,
            has_trends,
            lines: Vec::new(),
            levels: Vec::new(),
            by_series,
        };
        for split in Split::ALL {
            let points = curves.points(figures, split);
            if !points.is_empty() {
                let trend = if has_trends { trend(figures, split)? } else { None };
                curves.lines.push(Line { split, points, trend });
            }
        }
        if has_trends {
            curves.levels = curves.level_lines(figures);
        }
        Ok(curves)
    }

    pub fn line(&self, split: Split) -> Option<&Line> {
        self.lines.iter().find(|line| line.split == split)
    }

    /// One task's solve rate at a few points.
    pub fn sparkline(&self, stats: &TaskStats) -> Vec<f64> {
        let buckets = self.buckets_of(stats);
        let fewest = (buckets.iter().map(|bucket| bucket.episodes).sum::<i64>() / SPARKLINE_POINTS).max(8);
        let parts = pool(buckets, |bucket| bucket.episodes, fewest);
        let share = |part: &[Bucket]| {
            part.iter().map(|bucket| bucket.solved).sum::<i64>() as f64
                / part.iter().map(|bucket| bucket.episodes).sum::<i64>() as f64
        };
        parts.into_iter().map(share).collect()
    }

    fn buckets_of(&self, stats: &TaskStats) -> &[Bucket] {
        self.by_series.get(&stats.series).map_or(&[], |buckets| buckets)
    }

    fn points(&self, figures: &Figures, split: Split) -> Vec<Point> {
        let mut sizes = BTreeMap::<(i64, i64), i64>::new();
        for bucket in figures.in_split(split).flat_map(|stats| self.buckets_of(stats)) {
            *sizes.entry((bucket.first, bucket.last)).or_default() += bucket.episodes;
        }
        let sizes = Vec::from_iter(sizes);
        let fewest = EPISODES_A_POINT.min(sizes.iter().map(|(_, episodes)| episodes).sum::<i64>() / 6);
        let mut points = Vec::new();
        for part in pool(&sizes, |&(_, episodes)| episodes, fewest) {
            let (((first, _), _), ((_, last), _)) = (part[0], part[part.len() - 1]);
            points.push(Point { first, last, ..Point::default() });
        }
        for stats in figures.in_split(split) {
            let instances = figures.source.rate(stats).instances();
            let group_size = stats.group_squares as f64 / stats.episodes as f64;
            let mut rest = self.buckets_of(stats);
            for point in &mut points {
                let (inside, later) =
                    rest.split_at(rest.iter().take_while(|bucket| bucket.last <= point.last).count());
                point.add(inside, group_size, instances);
                rest = later;
            }
        }
        points
    }

    fn level_lines(&self, figures: &Figures) -> Vec<LevelLine> {
        let mut sums = BTreeMap::<&str, BTreeMap<(i64, i64), (i64, i64)>>::new();
        for stats in figures.in_split(Split::Train) {
            let mut auto = self.buckets_of(stats).iter().filter(|bucket| bucket.auto > 0).peekable();
            let Some(task) = auto.peek().and_then(|_| figures.source.catalog.get(&stats.task_id)) else {
                continue;
            };
            for bucket in auto {
                let (episodes, levels) = sums
                    .entry(&task.family_name)
                    .or_default()
                    .entry((bucket.first, bucket.last))
                    .or_default();
                *episodes += bucket.auto;
                *levels += bucket.auto * i64::from(task.level);
            }
        }
        let point = |((first, last), (episodes, levels))| LevelPoint {
            first,
            last,
            episodes,
            level: levels as f64 / episodes as f64,
        };
        let line = |(family, points): (&str, BTreeMap<_, (i64, i64)>)| LevelLine {
            family: family.to_owned(),
            points: points.into_iter().map(point).collect(),
        };
        sums.into_iter().map(line).collect()
    }
}

impl Point {
    /// Adds one task's buckets. They count as their groups, and as no more instances than the task has had in all.
    fn add(&mut self, buckets: &[Bucket], group_size: f64, instances: f64) {
        let mut episodes = 0;
        for bucket in buckets {
            episodes += bucket.episodes;
            self.rate.solved += bucket.solved;
            for (&rule, &count) in &bucket.conduct {
                *self.conduct.entry(rule).or_default() += count;
            }
        }
        if episodes > 0 {
            self.rate.episodes += episodes;
            self.rate.squares +=
                (episodes as f64).powi(2) / (episodes as f64 / group_size).min(instances).max(1.0);
        }
    }
}

fn buckets(figures: &Figures, axis: Axis) -> Result<HashMap<i64, Arc<[Bucket]>>, ReadError> {
    let source = figures.source;
    let of = |stats: &TaskStats| {
        let read = || Ok(source.log.curve(stats.series, axis)?.into());
        Ok((stats.series, source.memos.buckets.get((stats.series, axis), stats.revision, read)?))
    };
    figures.stats.iter().map(of).collect()
}

/// Cuts `items` into runs of at least `fewest` episodes. A short remainder joins the last.
fn pool<T>(items: &[T], episodes: impl Fn(&T) -> i64, fewest: i64) -> Vec<&[T]> {
    let mut left: i64 = items.iter().map(&episodes).sum();
    let (mut parts, mut start, mut held) = (Vec::new(), 0, 0);
    for (index, item) in items.iter().enumerate() {
        held += episodes(item);
        left -= episodes(item);
        if (held >= fewest && left >= fewest) || index + 1 == items.len() {
            parts.push(&items[start..=index]);
            (start, held) = (index + 1, 0);
        }
    }
    parts
}

fn trend(figures: &Figures, split: Split) -> Result<Option<Trend>, ReadError> {
    let source = figures.source;
    let within_task = |stats: &TaskStats| {
        source.memos.trends.get(stats.series, stats.revision, || {
            let [early, late] =
                (source.log.early_and_late_groups(stats.series, GROUPS_AN_END)?).map(|groups| {
                    Results::of(groups.into_iter().map(SeedResult::from), source.served_task(stats))
                });
            Ok(Difference::between(&early, &late))
        })
    };
    let difference: Difference = figures.in_split(split).map(within_task).sum::<Result<_, _>>()?;
    Ok(difference.rates().map(|(early, late)| {
        let direction = match beyond_noise(&[difference])[..] {
            [true] if late > early => Direction::Rising,
            [true] => Direction::Falling,
            _ => Direction::Unclear,
        };
        Trend { early, late, direction }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pooling_loses_no_episode_and_never_splits_a_bucket() {
        assert_eq!(pool(&[5, 2, 2, 1], |&episodes| episodes, 4), [&[5][..], &[2, 2, 1]]);
        assert_eq!(pool(&[1, 1], |&episodes| episodes, 4), [&[1, 1]]);
    }
}
