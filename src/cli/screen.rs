//! `deskgym screen`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::value_parser;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::options::TokenOption;
use super::output::{print_json, print_table, progress_bar};
use crate::desks::{Catalog, Found};
use crate::lab::remote::Remote;
use crate::lab::scripted::{self, GroupPlan};
use crate::task::{Split, Stream, TEST_SEEDS};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Policy {
    /// No model: submits the reference or a decoy, by chance.
    Scripted,
}

#[derive(clap::Args)]
pub struct Args {
    /// Task ids; one that ends in -i<n> always plays that instance [default: every task]
    tasks: Vec<String>,
    /// Who plays
    #[arg(long, ignore_case = true)]
    policy: Policy,
    /// The server to play
    #[arg(long, default_value = "http://127.0.0.1:8000")]
    url: String,
    #[command(flatten)]
    token: TokenOption,
    /// The chance of submitting the reference, as 0.5 or 50%
    #[arg(long, default_value = "0.5", value_parser = chance)]
    chance: f64,
    /// Move the chance to this by the last step, as if learning
    #[arg(long, value_name = "CHANCE", value_parser = chance)]
    final_chance: Option<f64>,
    /// How many groups of each task to play, each labelled as one trainer step
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// Attempts at each instance
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    group_size: u32,
    /// Groups played at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// The pause before each submission
    #[arg(long, value_name = "MS", default_value_t = 100)]
    pause_ms: u64,
    /// The run label
    #[arg(long, default_value = "scripted")]
    run: String,
    /// The split to draw instances from
    #[arg(long, default_value = "train", ignore_case = true)]
    split: Split,
    /// Makes the instances and the choices repeatable [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    task_id: &'a str,
    episodes: u64,
    solved: u64,
}

fn chance(text: &str) -> Result<f64, &'static str> {
    let (number, scale) = text.trim().strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let chance = number.trim().parse().ok().map(|number: f64| number / scale);
    chance
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or("expected a number from 0 to 1, or a percentage")
}

impl Args {
    fn plan<'a>(&'a self, (task, instance): Found<'a>, step: u32, seed: u64) -> GroupPlan<'a> {
        let mut choices = Stream::new(&task.id, seed, &format!("scripted step {step}"));
        let first_seed = if self.split == Split::Test { TEST_SEEDS.start } else { 0 };
        let progress = f64::from(step) / f64::from(self.steps - 1).max(1.0);
        let final_chance = self.final_chance.unwrap_or(self.chance);
        GroupPlan {
            task,
            seed: instance.unwrap_or(first_seed + choices.range(0..=TEST_SEEDS.start - 1)),
            run: &self.run,
            step,
            size: self.group_size,
            chance: (self.chance + (final_chance - self.chance) * progress).clamp(0.0, 1.0),
            pause: Duration::from_millis(self.pause_ms),
            choices,
        }
    }
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let Policy::Scripted = args.policy;
    let tasks = catalog.select(&args.tasks)?;
    let remote = &Remote::new(&args.url, args.token.token.clone())?;
    let seed = args.seed.unwrap_or_else(rand::random);
    let episodes = u64::from(args.steps) * u64::from(args.group_size);
    let bar = &progress_bar(episodes.saturating_mul(tasks.len() as u64))?.with_message(args.run.clone());

    let groups =
        (0..args.steps).flat_map(|step| tasks.iter().enumerate().map(move |(row, &task)| (row, task, step)));
    let play = |(row, task, step)| async move {
        scripted::play(remote, args.plan(task, step, seed), || bar.inc(1)).await.map(|solved| (row, solved))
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
        print_table([["task", "episodes", "solved"].map(String::from)].into_iter().chain(cells))?;
    }
    Ok(ExitCode::SUCCESS)
}
