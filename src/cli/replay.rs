//! `deskgym replay`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::options::LogSource;
use super::output::{exit_code, print, print_headed_table, print_json};
use super::own_tasks::OwnTasks;
use crate::audit::replay::{Comparison, Replayed, replay};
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
    /// Also write the workspace, as the episode left it, into this new or empty folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub own: OwnTasks,
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    if let Some(folder) = &args.out {
        check_empty(folder)?;
    }
    let transcript = match args.log.remote()? {
        Some(remote) => remote.transcript(args.episode).await?,
        None => args
            .log
            .data
            .open_log()?
            .transcript(args.episode)?
            .with_context(|| format!("the log has no episode {}", args.episode))?,
    };
    if let Err(unknown) = catalog.find(&transcript.episode.task_id) {
        return Err(args.own.explain(unknown).context(format!("cannot replay episode {}", args.episode)));
    }
    let sandbox = args.own.start_sandbox([args.log.data.folder()]).await;
    if let Some(cause) = sandbox.refusal() {
        bail!("replaying needs the sandbox: {cause}");
    }
    let replayed = replay(transcript, catalog, &sandbox).await?;
    if let Some(folder) = &args.out {
        write_workspace(&replayed, folder).with_context(|| format!("cannot write {}", folder.display()))?;
    }
    let comparisons = replayed.comparisons;
    if args.json {
        print_json(&comparisons)?;
    } else {
        print_comparisons(&comparisons)?;
    }
    Ok(exit_code(comparisons.iter().all(|step| step.is_same)))
}

fn check_empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        let mut entries =
            folder.read_dir().with_context(|| format!("cannot use {} as a folder", folder.display()))?;
        ensure!(
            entries.next().is_none(),
            "{} is not empty; give --out a new or empty folder",
            folder.display()
        );
    }
    Ok(())
}

fn write_workspace(replayed: &Replayed, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    replayed.write_workspace(&folder.canonicalize()?)?;
    let (mut count, mut bytes) = (0, 0);
    for entry in WalkDir::new(folder).min_depth(1) {
        let metadata = entry?.metadata()?;
        if metadata.is_file() {
            count += 1;
            bytes += metadata.len();
        }
    }
    eprintln!("files written to {}: {count} ({bytes} bytes)", folder.display());
    Ok(())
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
