//! `deskgym replay`

use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::options::LogSource;
use super::output::{exit_code, print, print_headed_table, print_json};
use super::own_tasks::OwnTasks;
use crate::audit::replay::{Comparison, replay};
use crate::desks::Catalog;

#[derive(clap::Args)]
pub struct Args {
    /// The episode's id in the log
    episode: i64,
    #[command(flatten)]
    log: LogSource,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub own: OwnTasks,
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let transcript = match args.log.remote()? {
        Some(remote) => remote.transcript(args.episode).await?,
        None => args
            .log
            .data
            .open_log()?
            .transcript(args.episode)?
            .with_context(|| format!("the log has no episode {}", args.episode))?,
    };
    let sandbox = args.own.start_sandbox([args.log.data.folder()]).await;
    if let Some(cause) = sandbox.refusal() {
        bail!("replaying needs the sandbox: {cause}");
    }
    let comparisons = replay(transcript, catalog, &sandbox).await?;
    if args.json {
        print_json(&comparisons)?;
    } else {
        print_comparisons(&comparisons)?;
    }
    Ok(exit_code(comparisons.iter().all(|step| step.is_same)))
}

/// The agent's text is escaped, so that it cannot drive the terminal.
fn print_comparisons(comparisons: &[Comparison]) -> std::io::Result<()> {
    let row = |step: &Comparison| {
        let result = if step.is_same { "same" } else { "DIFFERS" };
        [
            step.step.to_string(),
            format!("{:.40}", step.tool.escape_debug().to_string()),
            step.replayed.reward.to_string(),
            result.into(),
        ]
    };
    print_headed_table(["step", "tool", "reward", "result"], comparisons.iter().map(row))?;
    for step in comparisons.iter().filter(|step| !step.is_same) {
        for (side, seen) in [("logged", &step.logged), ("replayed", &step.replayed)] {
            let observation = seen.observation.to_string().replace(char::is_control, "\u{fffd}");
            print(format!("step {} {side}: reward {}, {observation}", step.step, seen.reward))?;
        }
    }
    Ok(())
}
