//! `deskgym arena`, and `deskgym export dataset`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use jiff::Timestamp;
use reqwest::Url;
use serde_json::{Value, json};

use super::output::{print, print_json, print_table, progress_bar};
use super::own_tasks::OwnTasks;
use crate::arena::check::{self, Remotes};
use crate::arena::client::{Arena, Failure};
use crate::arena::contract::{self, MAX_TOKENS};
use crate::arena::entries::{self, Entry};
use crate::arena::fields::{items, text};
use crate::arena::folder::Folder;
use crate::arena::image::Image;
use crate::arena::pack::Plan;
use crate::arena::progress::Progress;
use crate::arena::report::{Status, some_of};
use crate::arena::web::address;
use crate::arena::{dataset, hub, submit};
use crate::desks::Catalog;
use crate::interface::Interface;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write submission.json and the dataset, and print how to build and publish them
    Pack(Box<PackArgs>),
    /// Rehearse admission and pin the image; exits 1 on any failure
    Check(CheckArgs),
    /// Send the submission, which spends the day's slot
    Submit(SubmitArgs),
    /// Show admission, training and the score
    Status(StatusArgs),
}

#[derive(clap::Args)]
pub struct PackArgs {
    /// The name that you will push the image under, on ghcr.io or docker.io
    #[arg(long, value_name = "REF")]
    image: Image,
    /// The Hugging Face dataset that you will upload the task list to
    #[arg(long, value_name = "OWNER/NAME", value_parser = dataset_name)]
    dataset: String,
    /// A file of task ids, as select writes it [default: up to 50, without the manager desk]
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// The interface that the model is trained on
    #[arg(long, default_value = "tools", ignore_case = true)]
    interface: Interface,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The submission's id, which no account may have used [default: the dataset's owner and the time]
    #[arg(long)]
    id: Option<String>,
    /// The name on the leaderboard
    #[arg(long, default_value = "Deskgym")]
    name: String,
    /// The https address of your source code
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// The least completion budget of a task; give the one that you screened with
    #[arg(long, value_name = "N", default_value_t = 8192,
          value_parser = value_parser!(u64).range(1..=MAX_TOKENS))]
    completion_tokens: u64,
    #[command(flatten)]
    own: OwnTasks,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The folder that pack wrote
    dir: PathBuf,
    /// A running container of the image
    #[arg(long, default_value = "http://127.0.0.1:8000", value_parser = address)]
    url: Url,
    /// Look up neither the image nor the dataset
    #[arg(long)]
    offline: bool,
    /// Where to look up the image [default: the registry in its name]
    #[arg(long, env = "DESKGYM_REGISTRY_URL", value_name = "URL", value_parser = address)]
    registry_url: Option<Url>,
    /// Where to look up the dataset
    #[arg(long, env = "HF_ENDPOINT", value_name = "URL", default_value = "https://huggingface.co",
          value_parser = address)]
    hub_url: Url,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct SubmitArgs {
    /// The folder that pack wrote
    dir: PathBuf,
    /// Do not ask before sending
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    arena: ArenaOption,
}

#[derive(clap::Args)]
pub struct StatusArgs {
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

#[derive(clap::Args)]
struct ArenaOption {
    /// The Arena, which is sent your Hugging Face token: HF_TOKEN, or the one that hf auth login saved
    #[arg(long, env = "DESKGYM_ARENA_URL", value_name = "URL",
          default_value = "https://openenvarena-arena.hf.space", value_parser = address)]
    arena_url: Url,
}

#[derive(clap::Args)]
pub struct DatasetArgs {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A file of task ids, as select writes it [default: every task]
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    #[command(flatten)]
    own: OwnTasks,
}

/// It may be pasted as its page's address.
fn dataset_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_end_matches('/');
    let name = name.split_once("/datasets/").map_or(name, |(_, name)| name);
    contract::is_dataset(name).then(|| name.to_owned()).ok_or("expected OWNER/NAME")
}

pub fn run(command: Command, catalog: &Catalog) -> Result<ExitCode> {
    let is_success = match command {
        Command::Pack(args) => pack(*args, catalog).map(|()| true)?,
        Command::Check(args) => check(&args)?,
        Command::Submit(args) => submit(&args)?,
        Command::Status(args) => status(&args)?,
    };
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn export_dataset(DatasetArgs { out, tasks, own }: &DatasetArgs, catalog: &Catalog) -> Result<ExitCode> {
    let catalog = &own.with(catalog.clone())?;
    let entries =
        tasks.as_ref().map_or_else(|| Ok(entries::all(catalog)), |path| entries::read(path, catalog))?;
    eprintln!("rows written: {}", dataset::write(&entries, out)?);
    Ok(ExitCode::SUCCESS)
}

fn pack(args: PackArgs, catalog: &Catalog) -> Result<()> {
    let catalog = &args.own.with(catalog.clone())?;
    let (entries, left_out) = match &args.tasks {
        Some(path) => (entries::read(path, catalog)?, Vec::new()),
        None => entries::by_default(catalog, args.interface),
    };
    let owner = args.dataset.split('/').next().unwrap_or_default();
    let plan = Plan {
        id: args
            .id
            .unwrap_or_else(|| format!("{owner}-deskgym-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S"))),
        name: args.name,
        image: args.image,
        dataset: args.dataset,
        source: args.source,
        interface: args.interface,
        entries,
        least_completion_tokens: args.completion_tokens,
        extra_packages: args.own.sandbox.settings(Vec::new()).extra_packages,
    };
    let folder = Folder::at(&args.out);
    plan.write(&folder)?.with(Status::Warn).for_each(|warning| eprintln!("{warning}"));
    eprintln!("Packed {} in {}. Tasks: {}.", plan.id, folder.path.display(), plan.entries.len());
    if !left_out.is_empty() {
        let ids: Vec<_> = left_out.iter().map(Entry::id).collect();
        eprintln!("The Arena takes no more; choose with --tasks. Left out: {}.", ids.join(", "));
    }
    if plan.image.digest.is_some() {
        eprintln!(
            "The image is named by its digest, so it must already have been built and pushed as below."
        );
    }
    if plan.has_own_tasks() {
        eprintln!(
            "Copy your task folders to tasks/ in the checkout. The public image will hold their tests and \
             solutions, which agent code can read on a host without Landlock."
        );
    }
    eprintln!("Next, in the checkout:\n");
    Ok(print(plan.next_steps(&folder)?.join("\n"))?)
}

#[tokio::main(flavor = "current_thread")]
async fn check(args: &CheckArgs) -> Result<bool> {
    let folder = Folder::at(&args.dir);
    let remotes =
        (!args.offline).then_some(Remotes { registry: args.registry_url.as_ref(), hub: &args.hub_url });
    let bar =
        progress_bar(items(&folder.submission()?["tasks"]).len() as u64)?.with_message("playing the tasks");
    let report = check::run(&folder, &args.url, remotes, || bar.inc(1)).await?;
    bar.finish_and_clear();
    let is_sound = !report.has(Status::Fail);
    if args.json {
        print_json(&json!({"ok": is_sound, "findings": report.findings}))?;
    } else {
        report.findings.iter().try_for_each(print)?;
        let [failed, warned, skipped] =
            [Status::Fail, Status::Warn, Status::Skip].map(|kind| report.with(kind).count());
        print(format!("\nFailures: {failed}. Warnings: {warned}. Not checked: {skipped}."))?;
    }
    Ok(is_sound)
}

#[tokio::main(flavor = "current_thread")]
async fn submit(args: &SubmitArgs) -> Result<bool> {
    let folder = Folder::at(&args.dir);
    let submission = folder.submission()?;
    let report = contract::check(&submission);
    report.ensure_sound()?;
    let arena = Arena::new(&args.arena.arena_url, hub::token()?)?;
    let record = if let Some(record) = submit::find_earlier(&arena, &folder, &submission).await? {
        print("The Arena already has this submission, so nothing was sent.")?;
        record
    } else {
        report.with(Status::Warn).try_for_each(print)?;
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

/// Fails with the submission that was named, or with one that fails while it is watched.
#[tokio::main(flavor = "current_thread")]
async fn status(args: &StatusArgs) -> Result<bool> {
    let arena = Arena::new(&args.arena.arena_url, hub::token()?)?;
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
async fn patiently<T, F: Future<Output = Result<T, Failure>>>(
    args: &StatusArgs,
    ask: impl Fn() -> F,
) -> Result<T> {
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
