//! `deskgym export worked`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::sink::Sink;
use crate::audit::demonstration::demonstrate;
use crate::cli::data_dir::ensure_not_servers_own;
use crate::cli::options::{DataOptions, LevelsOption, SandboxOptions};
use crate::cli::output::progress_bar;
use crate::cli::signals::StopSignals;
use crate::desks::{Catalog, Found};
use crate::episode::Outcome;
use crate::interface::{Interface, ToolOptions};
use crate::sandbox::{Sandbox, cores};
use crate::store::export::Dialogue;
use crate::task::{Split, TEST_SEEDS, Task};

/// Rows are written in order, so some must be ahead for a slow one to leave no core idle.
const IN_FLIGHT_A_CORE: usize = 8;
const RUN: &str = "worked";

#[derive(clap::Args)]
pub struct Args {
    /// Task ids, families or desks; one that ends in -i<seed> gives that one instance [default: all, at their default levels]
    tasks: Vec<String>,
    #[command(flatten)]
    levels: LevelsOption,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[arg(long, default_value = "tool-calls", ignore_case = true)]
    format: Format,
    /// How many instances of each task
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    instances: u32,
    /// The seed of each task's first instance; the others follow it
    #[arg(long, default_value_t = 0, value_parser = value_parser!(u64).range(..TEST_SEEDS.start))]
    seed: u64,
    /// Use the plain tool names, as the classes for TRL do, and not the ones drawn for each instance
    #[arg(long)]
    plain_names: bool,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten, next_help_heading = "Sandbox")]
    sandbox: SandboxOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// `messages` with `tool_calls`, and `tools`.
    ToolCalls,
    /// `messages` in which each action is JSON text.
    Chat,
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let mut tasks = Vec::<Found>::new();
    for (task, suffix) in catalog.select(&args.tasks, args.levels.get())? {
        let last_seed = suffix.unwrap_or(args.seed + u64::from(args.instances) - 1);
        ensure!(
            Split::of(last_seed) == Split::Train,
            "the seed {last_seed} of {} is held out for testing",
            task.id
        );
        if !tasks.iter().any(|(known, seed)| known.id == task.id && *seed == suffix) {
            tasks.push((task, suffix));
        }
    }
    ensure_not_servers_own(&args.out, &args.data.folder())?;
    let mut sink = Sink::open(&args.out)?;
    let sandbox = Arc::new(Sandbox::start(&args.sandbox.settings(Vec::new())).await);
    let mut signals = StopSignals::listen()?;
    // A stop must pass through here, or it would leave the workspaces and half a file behind.
    let written = tokio::select! {
        written = write_rows(args, &tasks, &sandbox, &mut sink) => Some(written),
        () = signals.next() => None,
    };
    sandbox.shut_down();
    let Some(written) = written else { bail!("the export was stopped") };
    let written = written?;
    sink.finish()?;
    eprintln!("episodes written: {written}");
    Ok(ExitCode::SUCCESS)
}

/// The tasks take turns, so that any first part of the file covers them all.
async fn write_rows(
    args: &Args,
    tasks: &[Found<'_>],
    sandbox: &Arc<Sandbox>,
    sink: &mut Sink,
) -> Result<u64> {
    let count = |(_, suffix): &Found| if suffix.is_some() { 1 } else { u64::from(args.instances) };
    let bar = progress_bar(tasks.iter().map(count).sum())?;
    let instances = (0..u64::from(args.instances)).flat_map(|number| {
        let wanted = tasks.iter().filter(move |found| number < count(found));
        wanted.map(move |&(task, suffix)| (task.clone(), suffix.unwrap_or(args.seed + number)))
    });
    let options =
        ToolOptions { plain_names: args.plain_names, native_tools: args.format == Format::ToolCalls };
    let start =
        |(task, seed)| AbortOnDropHandle::new(tokio::spawn(row(task, seed, options, sandbox.clone())));
    let mut rows = stream::iter(instances).map(start).buffered(IN_FLIGHT_A_CORE * cores());
    while let Some(row) = rows.next().await {
        sink.write(row??.as_bytes())?;
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok(bar.length().unwrap_or_default())
}

async fn row(task: Arc<Task>, seed: u64, options: ToolOptions, sandbox: Arc<Sandbox>) -> Result<String> {
    let played = demonstrate(task.clone(), seed, options, &sandbox).await;
    let (first, steps) = played.with_context(|| format!("cannot play {} at the seed {seed}", task.id))?;
    let dialogue = Dialogue { dialect: Interface::Tools.dialect(), first: &first, steps: &steps };
    let mut row = json!({
        "task_id": task.id, "outcome": Outcome::Solved, "reward": 1.0, "split": Split::Train, "seed": seed, "run": RUN,
    });
    if options.native_tools {
        row["messages"] = dialogue.as_conversation().context("it has no turns")?.messages().into();
        row["tools"] = first["tools"].clone();
    } else {
        row["messages"] = dialogue.as_chat().context("it has no turns")?.0.into();
    }
    Ok(format!("{row}\n"))
}
