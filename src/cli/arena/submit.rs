//! `deskgym arena submit`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::options::ArenaOption;
use crate::arena::checklist::{Status, some_of};
use crate::arena::client::Arena;
use crate::arena::fields::{items, text};
use crate::arena::folder::Folder;
use crate::arena::progress::Progress;
use crate::arena::{contract, submit};
use crate::cli::output::{print, print_table};

#[derive(clap::Args)]
pub struct Args {
    /// The folder that pack wrote
    dir: PathBuf,
    /// Do not ask before sending
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    arena: ArenaOption,
}

/// Whether the Arena has it, and has not failed it.
#[tokio::main(flavor = "current_thread")]
pub async fn run(args: &Args) -> Result<bool> {
    let folder = Folder::at(&args.dir);
    let submission = folder.submission()?;
    let checklist = contract::check(&submission);
    checklist.ensure_sound()?;
    let arena = args.arena.client()?;
    let record = if let Some(record) = submit::find_earlier(&arena, &folder, &submission).await? {
        print("The Arena already has this submission, so nothing was sent.")?;
        record
    } else {
        for warning in checklist.with(Status::Warn) {
            print(warning)?;
        }
        describe(&submission, &folder, &arena)?;
        ensure!(args.yes || is_confirmed()?, "nothing was sent; answer yes, or pass --yes");
        submit::send(&arena, &folder, &submission).await?
    };
    let progress = Progress { submission: record, run: Value::Null };
    print(&progress)?;
    print(format!(
        "The receipt is {}. deskgym arena status --watch follows the run.",
        folder.receipt_path().display()
    ))?;
    Ok(!progress.has_failed())
}

fn describe(submission: &Value, folder: &Folder, arena: &Arena) -> Result<()> {
    let ids: Vec<_> =
        items(&submission["tasks"]).iter().filter_map(|task| task["task_id"].as_str()).collect();
    print(format!(
        "This sends {}, with your Hugging Face token, to {}",
        folder.submission_path().display(),
        arena.url
    ))?;
    let fields = ["submission_id", "name", "image", "dataset"]
        .map(|field| [format!("  {field}"), text(&submission[field])]);
    print_table(fields.into_iter().chain([["  tasks".into(), format!("{}: {}", ids.len(), some_of(&ids))]]))?;
    if !text(&submission["image"]).contains('@') {
        print("The image is not pinned, so deskgym arena check has not yet passed it.")?;
    }
    Ok(print("It spends your one slot for the next 24 hours, even if admission then finds a fault in it.")?)
}

fn is_confirmed() -> Result<bool> {
    write!(io::stdout(), "Send it? [y/N] ")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
