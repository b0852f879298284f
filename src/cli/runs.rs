//! `deskgym runs`

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::log_writer::LogWriter;
use super::options::{LogSource, label};
use super::output::{print, print_headed_table, print_json};
use crate::store::RunRow;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    log: LogSource,
    /// Print JSON, not a table
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the runs, the latest first (the default)
    List,
    /// Delete a run's episodes for good; every figure follows
    Delete {
        #[arg(value_parser = label)]
        name: String,
        /// Do not ask first. It asks only on a terminal
        #[arg(long, short)]
        yes: bool,
    },
}

#[tokio::main]
pub async fn run(args: &Args) -> Result<ExitCode> {
    match &args.command {
        None | Some(Command::List) => list(args).await?,
        Some(Command::Delete { name, yes }) => delete(args, name, *yes).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn list(args: &Args) -> Result<()> {
    let runs = match args.log.remote()? {
        Some(remote) => remote.runs().await?,
        None => args.log.data.open_log()?.runs()?,
    };
    if args.json {
        return Ok(print_json(&runs)?);
    }
    let row = |run: &RunRow| {
        [
            // Anyone who may play names a run, and must not drive the terminal with it.
            run.name.replace(char::is_control, "\u{fffd}"),
            run.episodes.to_string(),
            run.interfaces.join(", "),
            run.last_played_at.strftime("%Y-%m-%d %H:%M UTC").to_string(),
        ]
    };
    Ok(print_headed_table(["run", "episodes", "interfaces", "last played"], runs.iter().map(row))?)
}

async fn delete(args: &Args, name: &str, is_confirmed: bool) -> Result<()> {
    if args.log.remote()?.is_none() {
        args.log.data.open_log()?;
    }
    if !is_confirmed && io::stdin().is_terminal() {
        eprint!("Delete all episodes of the run {name:?}? This cannot be undone. [y/N] ");
        let mut reply = String::new();
        io::stdin().read_line(&mut reply)?;
        ensure!(["y", "yes"].contains(&&*reply.trim().to_lowercase()), "nothing was deleted");
    }
    let deleted = LogWriter::open(&args.log)?.delete_run(name).await?;
    ensure!(deleted > 0, "no run is named {name:?}; deskgym runs lists them");
    if args.json {
        return Ok(print_json(&serde_json::json!({"run": name, "deleted_episodes": deleted}))?);
    }
    Ok(print(format!("episodes deleted: {deleted}"))?)
}
