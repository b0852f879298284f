//! How a model did at each task of a plan.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cli::output::print_table;
use crate::screen::{PlannedEpisode, Progress};
use crate::store::Cause;

#[derive(Default, Serialize)]
pub struct Row {
    task_id: String,
    /// Those with a reward.
    episodes: u32,
    solved: u32,
    causes: BTreeMap<Cause, u32>,
    mean_completion_tokens: Option<f64>,
    /// Lost to a failure, or not reached.
    pub unplayed: u32,
}

pub fn summarize(plan: &[PlannedEpisode], progress: &Progress) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for planned in plan {
        let index = rows.iter().position(|row| row.task_id == planned.task_id).unwrap_or_else(|| {
            rows.push(Row { task_id: planned.task_id.clone(), ..Row::default() });
            rows.len() - 1
        });
        let row = &mut rows[index];
        let Some((cause, tokens)) =
            progress.result(planned).and_then(|it| it.cause.zip(it.completion_tokens))
        else {
            row.unplayed += 1;
            continue;
        };
        row.episodes += 1;
        row.solved += u32::from(cause == Cause::Solved);
        *row.causes.entry(cause).or_default() += 1;
        let mean = row.mean_completion_tokens.get_or_insert(0.0);
        *mean += (f64::from(tokens) - *mean) / f64::from(row.episodes);
    }
    rows
}

pub fn print_rows(rows: &[Row]) -> std::io::Result<()> {
    let mut table = vec![["task", "episodes"].map(String::from).to_vec()];
    table[0].extend(Cause::ALL.map(Cause::words).into_iter().chain(["mean tokens".into()]));
    for row in rows {
        let mut cells = vec![row.task_id.clone(), row.episodes.to_string()];
        cells.extend(Cause::ALL.map(|cause| row.causes.get(&cause).unwrap_or(&0).to_string()));
        cells.push(row.mean_completion_tokens.map_or("-".into(), |mean| format!("{mean:.0}")));
        table.push(cells);
    }
    print_table(table)
}
