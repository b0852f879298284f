//! `deskgym arena status`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use serde_json::json;

use super::options::ArenaOption;
use crate::arena::client::Failure;
use crate::arena::contract;
use crate::arena::fields::text;
use crate::arena::folder::Folder;
use crate::arena::progress::Progress;
use crate::cli::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// A submission's folder or id [default: all of the account's]
    #[arg(value_name = "DIR|ID")]
    submission: Option<PathBuf>,
    /// Print each change, until it has a score or has failed
    #[arg(long)]
    watch: bool,
    /// The time between two looks
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    every_s: u32,
    /// Print the Arena's own records, a line of JSON for each submission and change
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    arena: ArenaOption,
}

/// Fails with the submission that was named, or with one that fails while it is watched.
#[tokio::main(flavor = "current_thread")]
pub async fn run(args: &Args) -> Result<bool> {
    let arena = args.arena.client()?;
    let ids = match &args.submission {
        Some(named) => vec![submission_id(named)?],
        None => patiently(args, || arena.submissions())
            .await?
            .iter()
            .map(|one| text(&one["submission_id"]))
            .collect(),
    };
    ensure!(!ids.is_empty(), "this account has sent no submission");
    // Each with what was last printed of it.
    let mut followed: Vec<_> = ids.into_iter().map(|id| (id, String::new())).collect();
    let mut is_success = true;
    loop {
        for (id, shown) in std::mem::take(&mut followed) {
            let progress = patiently(args, || Progress::fetch(&arena, &id)).await?;
            let progress = progress.with_context(|| format!("this account has no submission {id}"))?;
            let described = progress.to_string();
            if described != shown {
                print(if args.json { json!(progress).to_string() } else { described.clone() })?;
            }
            is_success &= !progress.has_failed() || (args.submission.is_none() && shown.is_empty());
            followed.extend((args.watch && !progress.is_over()).then_some((id, described)));
        }
        if followed.is_empty() {
            return Ok(is_success);
        }
        tokio::time::sleep(Duration::from_secs(args.every_s.into())).await;
    }
}

fn submission_id(named: &Path) -> Result<String> {
    let folder = Folder::at(named);
    match (folder.receipt()?, named.to_str()) {
        (Some(receipt), _) => Ok(receipt.submission_id),
        (None, Some(id)) if contract::is_id(id) && !folder.submission_path().exists() => Ok(id.to_owned()),
        (None, _) => Ok(text(&folder.submission()?["submission_id"])),
    }
}

/// A watch lasts for hours, so it waits out an outage.
async fn patiently<T, F: Future<Output = Result<T, Failure>>>(args: &Args, ask: impl Fn() -> F) -> Result<T> {
    let mut said = String::new();
    loop {
        match ask().await {
            Err(failure) if args.watch && failure.may_pass() => {
                if std::mem::replace(&mut said, failure.to_string()) != said {
                    eprintln!("{}; still watching", said.lines().next().unwrap_or_default());
                }
                tokio::time::sleep(Duration::from_secs(args.every_s.into())).await;
            }
            answered => return Ok(answered?),
        }
    }
}
