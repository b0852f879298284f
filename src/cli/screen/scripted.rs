//! `deskgym screen --policy scripted`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::args::{Args, ScriptedOptions};
use crate::cli::output::{print_headed_table, print_json, progress_bar};
use crate::desks::{Catalog, Found};
use crate::screen::scripted::{self, GroupPlan};
use crate::store::SCRIPTED_RUN;
use crate::task::Stream;

const URL: &str = "http://127.0.0.1:8000";
const STEPS: u32 = 10;

#[derive(Serialize)]
struct Row<'a> {
    task_id: &'a str,
    episodes: u64,
    solved: u64,
}

fn plan<'a>(args: &'a Args, (task, instance): Found<'a>, step: u32, seed: u64) -> GroupPlan<'a> {
    let ScriptedOptions { chance, final_chance, pause_ms, .. } = args.scripted;
    let mut choices = Stream::new(&task.id, seed, &format!("scripted step {step}"));
    let progress = f64::from(step) / f64::from(args.steps.unwrap_or(STEPS) - 1).max(1.0);
    GroupPlan {
        task,
        seed: instance.unwrap_or(args.draw_seed(&mut choices)),
        run: args.run.as_deref().unwrap_or(SCRIPTED_RUN),
        step,
        size: args.group_size,
        chance: (chance + (final_chance.unwrap_or(chance) - chance) * progress).clamp(0.0, 1.0),
        pause: Duration::from_millis(pause_ms),
        choices,
    }
}

pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let mut tasks =
        catalog.select(&args.tasks, args.levels.get()).map_err(|unknown| args.own.explain(unknown))?;
    tasks.retain(|(task, instance)| instance.is_some() || task.has_split(args.split));
    let remote = &args.token.remote(args.url.as_deref().unwrap_or(URL))?;
    let seed = args.seed.unwrap_or_else(rand::random);
    let steps = args.steps.unwrap_or(STEPS);
    let episodes = u64::from(steps) * u64::from(args.group_size);
    let bar = &progress_bar(episodes.saturating_mul(tasks.len() as u64))?
        .with_message(args.run.as_deref().unwrap_or(SCRIPTED_RUN).to_owned());

    let groups =
        (0..steps).flat_map(|step| tasks.iter().enumerate().map(move |(row, &task)| (row, task, step)));
    let play = |(row, task, step)| async move {
        scripted::play(remote, plan(args, task, step, seed), || bar.inc(1)).await.map(|solved| (row, solved))
    };
    let mut played = stream::iter(groups).map(play).buffer_unordered(args.concurrency.into());
    let mut rows: Vec<_> =
        tasks.iter().map(|(task, _)| Row { task_id: &task.id, episodes, solved: 0 }).collect();
    while let Some((row, solved)) = played.try_next().await? {
        let row: &mut Row = &mut rows[row];
        row.solved += u64::from(solved);
    }
    bar.finish_and_clear();

    if args.json {
        print_json(&rows)?;
    } else {
        let cells =
            rows.iter().map(|row| [row.task_id.to_owned(), row.episodes.to_string(), row.solved.to_string()]);
        print_headed_table(["task", "episodes", "solved"], cells)?;
    }
    Ok(ExitCode::SUCCESS)
}
