//! Two runs, task by task.

use askama::Template;
use serde::Deserialize;

use crate::dashboard::context::Context;
use crate::dashboard::figures::Figures;
use crate::dashboard::format;
use crate::dashboard::rate::{Rate, differ_beyond_noise};
use crate::dashboard::respond::Rendered;
use crate::store::{PLAYGROUND_RUN, Reader};

#[derive(Deserialize)]
struct Choice {
    a: Option<String>,
    b: Option<String>,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs<'a> {
    context: &'a Context,
    runs: Vec<String>,
    a: String,
    b: String,
    /// Run A's, whose interface and split hold for both.
    figures: Figures,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    task_id: &'a str,
    a: Rate,
    b: Rate,
    is_beyond_noise: bool,
}

impl Row<'_> {
    /// In percentage points.
    fn difference(&self) -> Option<i32> {
        Some((100.0 * (self.b.share()? - self.a.share()?)).round() as i32)
    }

    fn is_b_higher(&self) -> bool {
        self.b.share() > self.a.share()
    }
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let Choice { a, b } = context.query()?;
    let runs =
        Figures::runs(context, log, &[a.as_deref().unwrap_or_default(), b.as_deref().unwrap_or_default()])?;
    // Without a choice, the latest run against the one before it.
    let latest_but = |taken: Option<&String>| {
        runs.iter().find(|&run| Some(run) != taken && run != PLAYGROUND_RUN).cloned()
    };
    let b = b.or_else(|| latest_but(a.as_ref())).unwrap_or_default();
    let a = a.or_else(|| latest_but(Some(&b))).unwrap_or_default();

    let figures = Figures::of_run(context, log, &a)?;
    let others = figures.alike(context, log, &b)?;
    let tasks = context
        .service
        .catalog
        .tasks()
        .iter()
        .map(|task| (&*task.id, (figures.rate_of(&task.id), others.rate_of(&task.id))));
    let (ids, pairs): (Vec<_>, Vec<_>) = tasks.filter(|(_, (a, b))| a.total + b.total > 0).unzip();
    let marked = ids.into_iter().zip(&pairs).zip(differ_beyond_noise(&pairs));
    let mut rows: Vec<_> =
        marked.map(|((task_id, &(a, b)), is_beyond_noise)| Row { task_id, a, b, is_beyond_noise }).collect();
    rows.sort_by_key(|row| row.difference().is_none());
    Ok(Runs { context, runs, a, b, figures, rows }.render()?)
}
