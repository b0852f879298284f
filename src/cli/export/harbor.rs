//! `deskgym export harbor`

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::cli::options::LevelsOption;
use crate::desks::Catalog;
use crate::own::harbor::export::{self, GRADER, can_export, folder_name};
use crate::task::Task;

#[derive(clap::Args)]
pub struct Args {
    /// Task ids, families or desks, each optionally ending in -i<seed> [default: all that have files to grade]
    tasks: Vec<String>,
    #[command(flatten)]
    levels: LevelsOption,
    /// The folder to write the task folders in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Which instance; a suffix on an id wins
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The agent's image, from `docker build --target agent`
    #[arg(long, value_name = "REF", default_value = "deskgym-agent")]
    image: String,
}

pub fn run(Args { tasks, levels, out, seed, image }: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let chosen = catalog.select(tasks, levels.get())?;
    // A desk's name means those of its tasks that can be exported, if it has any.
    let desks =
        BTreeSet::from_iter(chosen.iter().filter(|(task, _)| can_export(task)).map(|(task, _)| &task.desk));
    let is_swept_in = |task: &Task| {
        tasks.is_empty()
            || (desks.contains(&task.desk) && tasks.iter().any(|name| name.eq_ignore_ascii_case(&task.desk)))
    };
    let chosen = chosen.iter().filter(|(task, _)| can_export(task) || !is_swept_in(task));
    let chosen = chosen.map(|&(task, suffix)| (task, suffix.unwrap_or(*seed)));
    let folders: BTreeMap<_, _> =
        chosen.map(|(task, seed)| (out.join(folder_name(task, seed)), (task, seed))).collect();
    for (folder, (task, _)) in &folders {
        ensure!(can_export(task), "{} has no files to grade, so it cannot be a Harbor folder", task.id);
        ensure!(!folder.exists(), "{} exists; nothing was written", folder.display());
    }
    let mut first_grader = None;
    for (folder, (task, seed)) in &folders {
        let mut write = || -> Result<()> {
            export::write(task, *seed, image, folder)?;
            match &first_grader {
                // The program is large, and the same in each folder.
                Some(first) => fs::hard_link(first, folder.join(GRADER))?,
                None => drop(fs::copy(std::env::current_exe()?, first_grader.insert(folder.join(GRADER)))?),
            }
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", folder.display()))?;
    }
    eprintln!("task folders written: {}", folders.len());
    Ok(ExitCode::SUCCESS)
}
