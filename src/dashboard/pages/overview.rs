//! Is it learning, and which tasks teach it nothing?

use std::sync::Arc;

use askama::Template;
use serde::Deserialize;

use crate::dashboard::chart::{Chart, sparkline};
use crate::dashboard::context::Context;
use crate::dashboard::figures::Figures;
use crate::dashboard::format;
use crate::dashboard::rate::{Rate, Verdict};
use crate::dashboard::respond::Rendered;
use crate::store::{Axis, EpisodeFilter, EpisodeRow, ReadError, Reader};
use crate::task::{Split, Task};

const FEED_LENGTH: usize = 10;
const NARROW_GRID_LEVELS: usize = 4;
/// Each column's name in the URL, and its heading.
const COLUMNS: [(&str, &str); 9] = [
    ("task", "Task"),
    ("episodes", "Episodes"),
    ("rate", "Solve rate"),
    ("reward", "Mean reward"),
    ("", "Trend"),
    ("mixed", "Mixed groups"),
    ("weight", "Weight"),
    ("calls", "Median calls"),
    ("verdict", "Verdict"),
];

#[derive(Deserialize)]
struct Order {
    #[serde(default)]
    sort: String,
    #[serde(default)]
    desc: bool,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    context: &'a Context,
    figures: &'a Figures,
    runs: Vec<String>,
    solved: Rate,
    /// The test split's, when the page shows the train split's.
    held_out: Rate,
    mixed: Rate,
    unscored: (i64, i64),
    per_minute: i64,
    chart: Chart,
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
    mixed: Rate,
    weight: Option<f64>,
    median_calls: Option<f64>,
    sparkline: String,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let figures = &Figures::load(context, log, None)?;
    let curves = figures.curves(log)?;
    let tasks = context.service.catalog.tasks();
    let is_shown = |task: &Task| task.is_default || figures.of_task(&task.id).is_some();
    let rows = tasks.iter().filter(|task| is_shown(task)).map(|task| {
        let stats = figures.of_task(&task.id);
        Ok(Row {
            task_id: &task.id,
            solved: stats.map(Rate::solved).unwrap_or_default(),
            mean_reward: stats.and_then(|stats| stats.mean_reward),
            mixed: stats.map(Rate::mixed).unwrap_or_default(),
            weight: figures.weight_of(log, task)?.map(|weight| weight.weight),
            median_calls: stats.and_then(|stats| stats.median_calls),
            sparkline: stats.map(|stats| sparkline(curves.of(stats))).unwrap_or_default(),
        })
    });
    let mut rows = rows.collect::<Result<Vec<_>, ReadError>>()?;
    let order: Order = context.query()?;
    order.apply(&mut rows);

    let feed = EpisodeFilter { run: figures.run.clone(), only_counted: true, ..EpisodeFilter::default() };
    let shown = || figures.in_split(figures.split);
    let page = Overview {
        context,
        figures,
        runs: Figures::runs(context, log, figures.run.as_deref().as_slice())?,
        solved: shown().map(Rate::solved).sum(),
        held_out: figures
            .in_split(Split::Test)
            .filter(|_| figures.split == Split::Train)
            .map(Rate::solved)
            .sum(),
        mixed: shown().map(Rate::mixed).sum(),
        unscored: (shown().map(|stats| stats.abandoned).sum(), shown().map(|stats| stats.errors).sum()),
        per_minute: log.episodes_last_minute(figures.run.as_deref())?,
        chart: figures.chart(&curves),
        desks: tasks
            .chunk_by(|one, other| one.desk == other.desk)
            .map(|desk| DeskGrid::new(desk, is_shown))
            .collect(),
        order,
        rows,
        feed: if context.is_owner() {
            log.list_episodes(&feed, None, FEED_LENGTH)?.episodes
        } else {
            Vec::new()
        },
    };
    Ok(page.render()?)
}

impl Overview<'_> {
    fn is_empty(&self) -> bool {
        self.figures.splits.is_empty()
    }

    /// How many tasks have each verdict, leaving out those that none has.
    fn verdicts(&self) -> Vec<(Verdict, usize)> {
        let count =
            |verdict| (verdict, self.rows.iter().filter(|row| row.solved.verdict() == verdict).count());
        let verdicts = [Verdict::Learnable, Verdict::TooHard, Verdict::TooEasy, Verdict::TooFew];
        verdicts.map(count).into_iter().filter(|&(_, tasks)| tasks > 0).collect()
    }

    fn columns(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        COLUMNS.into_iter().filter(|&(column, _)| column != "weight" || self.figures.has_weights())
    }

    fn sort_link(&self, column: &str) -> String {
        let is_reversal = self.order.sort == column && !self.order.desc;
        self.context.this_page(&[("sort", column), ("desc", if is_reversal { "true" } else { "" })])
            + "#tasks"
    }
}

impl<'a> DeskGrid<'a> {
    fn new(tasks: &'a [Arc<Task>], is_shown: impl Fn(&Task) -> bool) -> Self {
        let families: Vec<_> = tasks.chunk_by(|one, other| one.family_name == other.family_name).collect();
        Self {
            name: &tasks[0].desk,
            levels: tasks
                .iter()
                .filter(|task| is_shown(task))
                .map(|task| task.level.into())
                .max()
                .unwrap_or(0),
            families,
        }
    }

    /// Whether it needs the page's whole width.
    fn is_wide(&self) -> bool {
        self.levels > NARROW_GRID_LEVELS
    }
}

impl Order {
    /// Tasks without the figure go last, whichever way the rest is sorted.
    fn apply(&self, rows: &mut [Row]) {
        let figure = |row: &Row| match self.sort.as_str() {
            "episodes" => Some(row.solved.total as f64),
            "rate" => row.solved.share(),
            "reward" => row.mean_reward,
            "mixed" => row.mixed.share(),
            "weight" => row.weight,
            "calls" => row.median_calls,
            "verdict" => Some(row.solved.verdict())
                .filter(|&verdict| verdict != Verdict::TooFew)
                .map(|verdict| f64::from(verdict as u8)),
            _ => Some(0.0),
        };
        rows.sort_by(|one, other| match (figure(one), figure(other)) {
            (Some(first), Some(second)) => {
                let order = if self.sort == "task" {
                    one.task_id.cmp(other.task_id)
                } else {
                    first.total_cmp(&second)
                };
                if self.desc { order.reverse() } else { order }
            }
            (first, second) => second.is_some().cmp(&first.is_some()),
        });
    }

    fn aria(&self, column: &str) -> &'static str {
        match (self.sort == column, self.desc) {
            (false, _) => "none",
            (true, false) => "ascending",
            (true, true) => "descending",
        }
    }
}
