//! Is it learning, and which tasks teach it nothing?

use std::collections::BTreeMap;
use std::sync::Arc;

use askama::Template;
use serde::Deserialize;

use crate::dashboard::chart::{self, sparkline};
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::dashboard::share::Share;
use crate::dashboard::view::Shown;
use crate::signal::figures::View;
use crate::signal::learnable::{Signal, Verdict};
use crate::signal::rate::Rate;
use crate::store::{
    Axis, EVERY_RUN, EpisodeFilter, EpisodeRow, Named, PLAYGROUND_RUN, ReadError, Reader, Version,
};
use crate::task::{Split, Task};

const FEED_LENGTH: usize = 10;
const NARROW_GRID_LEVELS: usize = 4;

/// The columns that the table of tasks can be sorted by.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Column {
    Task,
    Episodes,
    Rate,
    Reward,
    Mixed,
    Weight,
    Calls,
    Verdict,
}

const COLUMNS: [(Option<Column>, &str); 9] = [
    (Some(Column::Task), "Task"),
    (Some(Column::Episodes), "Episodes"),
    (Some(Column::Rate), "Solve rate"),
    (Some(Column::Reward), "Mean reward"),
    (None, "Trend"),
    (Some(Column::Mixed), "Mixed lately"),
    (Some(Column::Weight), "Weight"),
    (Some(Column::Calls), "Median calls"),
    (Some(Column::Verdict), "Verdict"),
];

#[derive(Deserialize)]
struct Order {
    sort: Option<Named<Column>>,
    #[serde(default)]
    desc: bool,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    context: &'a Context,
    shown: &'a Shown<'a>,
    /// The test split's, when the page shows the train split's.
    held_out: Rate,
    unscored: (i64, i64),
    per_minute: i64,
    desks: Vec<DeskGrid<'a>>,
    order: Order,
    rows: Vec<Row<'a>>,
    feed: Vec<EpisodeRow>,
}

struct DeskGrid<'a> {
    name: &'a str,
    /// The highest level that is a default or has been played. The grid stops there.
    levels: usize,
    families: Vec<&'a [Arc<Task>]>,
}

struct Row<'a> {
    task_id: &'a str,
    solved: Rate,
    mean_reward: Option<f64>,
    signal: Signal,
    weight: Option<f64>,
    median_calls: Option<f64>,
    sparkline: String,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let shown = &Shown::load(context, log, None)?;
    let figures = &shown.figures;
    let catalog = &context.service.catalog;
    let is_listed = |task: &Task| {
        (task.is_default && figures.version == Version::Current) || figures.of_task(&task.id).is_some()
    };
    let served = catalog.tasks().iter().filter(|task| is_listed(task)).map(|task| task.id.as_str());
    let gone = figures.shown().map(|stats| stats.task_id.as_str()).filter(|id| catalog.get(id).is_none());
    let mut rows =
        served.chain(gone).map(|task_id| Row::of(task_id, shown)).collect::<Result<Vec<_>, _>>()?;
    let order: Order = context.query.read()?;
    order.apply(&mut rows);

    let View { interface, split, .. } = context.query.read()?;
    let feed = EpisodeFilter {
        run: figures.run.clone().or(Some(EVERY_RUN.into())),
        interface,
        split,
        only_ended: true,
        ..EpisodeFilter::default()
    };
    let has_feed = context.is_owner() && !shown.is_empty() && figures.version == Version::Current;
    let desks = catalog
        .tasks()
        .chunk_by(|one, other| one.desk == other.desk)
        .map(|desk| DeskGrid::new(desk, is_listed));
    let page = Overview {
        context,
        shown,
        held_out: if figures.split == Split::Train { figures.rate_in(Split::Test) } else { Rate::default() },
        unscored: (
            figures.shown().map(|stats| stats.abandoned).sum(),
            figures.shown().map(|stats| stats.errors).sum(),
        ),
        per_minute: log.episodes_last_minute(figures.run.as_deref(), &figures.interface)?,
        desks: desks.filter(|desk| shown.is_unplayed() || desk.was_played(shown)).collect(),
        order,
        rows,
        feed: if has_feed { log.list_episodes(&feed, None, FEED_LENGTH)?.episodes } else { Vec::new() },
    };
    Ok(page.render()?)
}

impl<'a> Row<'a> {
    fn of(task_id: &'a str, shown: &Shown) -> Result<Self, ReadError> {
        let stats = shown.figures.of_task(task_id);
        let signal = shown.figures.signal_of(task_id)?;
        Ok(Self {
            task_id,
            solved: shown.figures.rate_of(task_id),
            mean_reward: stats.and_then(|stats| stats.mean_reward),
            weight: shown.weight_of(task_id, &signal),
            signal,
            median_calls: stats.and_then(|stats| stats.median_calls),
            sparkline: stats.map(|stats| sparkline(&shown.curves.sparkline(stats))).unwrap_or_default(),
        })
    }

    fn mixed(&self) -> Share {
        Share {
            hits: self.signal.mixing.recent_mixed_groups as i64,
            total: self.signal.mixing.recent_groups as i64,
        }
    }
}

impl Overview<'_> {
    /// How many of the tasks that were played have each verdict.
    fn verdicts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        for row in self.rows.iter().filter(|row| row.solved.episodes > 0) {
            *counts.entry(row.signal.verdict()).or_default() += 1;
        }
        counts
    }

    fn columns(&self) -> impl Iterator<Item = (Option<Column>, &'static str)> {
        COLUMNS.into_iter().filter(|&(column, _)| column != Some(Column::Weight) || self.shown.has_weights())
    }

    fn sort_link(&self, column: &Column) -> String {
        let is_reversal = self.order.sort == Some(Named(*column)) && !self.order.desc;
        self.context.this_page(&[("sort", &column.name()), ("desc", if is_reversal { "true" } else { "" })])
            + "#tasks"
    }
}

impl Column {
    fn name(self) -> String {
        Named(self).name()
    }
}

impl<'a> DeskGrid<'a> {
    fn new(tasks: &'a [Arc<Task>], is_listed: impl Fn(&Task) -> bool) -> Self {
        Self {
            name: &tasks[0].desk,
            levels: tasks
                .iter()
                .filter(|task| is_listed(task))
                .map(|task| task.level.into())
                .max()
                .unwrap_or(0),
            families: tasks.chunk_by(|one, other| one.family_name == other.family_name).collect(),
        }
    }

    fn was_played(&self, shown: &Shown) -> bool {
        self.families.iter().copied().flatten().any(|task| shown.figures.of_task(&task.id).is_some())
    }

    /// Whether it needs the page's whole width.
    fn is_wide(&self) -> bool {
        self.levels > NARROW_GRID_LEVELS
    }
}

impl Order {
    /// Tasks without the figure go last, whichever way the rest is sorted.
    fn apply(&self, rows: &mut [Row]) {
        let Some(Named(column)) = self.sort else {
            return rows.sort_by_key(|row| row.solved.episodes == 0);
        };
        let figure = |row: &Row| match column {
            Column::Task => Some(0.0),
            Column::Episodes => Some(row.solved.episodes as f64),
            Column::Rate => row.solved.share(),
            Column::Reward => row.mean_reward,
            Column::Mixed => row.mixed().value(),
            Column::Weight => row.weight,
            Column::Calls => row.median_calls,
            Column::Verdict => Some(row.signal.verdict())
                .filter(|&verdict| verdict != Verdict::TooFewGroups)
                .map(|verdict| f64::from(verdict as u8)),
        };
        rows.sort_by(|one, other| match (figure(one), figure(other)) {
            (Some(first), Some(second)) => {
                let order = if column == Column::Task {
                    one.task_id.cmp(other.task_id)
                } else {
                    first.total_cmp(&second)
                };
                if self.desc { order.reverse() } else { order }
            }
            (first, second) => second.is_some().cmp(&first.is_some()),
        });
    }

    fn aria(&self, column: &Column) -> &'static str {
        match (self.sort == Some(Named(*column)), self.desc) {
            (false, _) => "none",
            (true, false) => "ascending",
            (true, true) => "descending",
        }
    }
}
