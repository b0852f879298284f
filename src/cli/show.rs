//! `deskgym show`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::output::print_json;
use crate::desks::Catalog;
use crate::episode::Toolbox;

#[derive(clap::Args)]
pub struct Args {
    /// A task id, optionally ending in -i<seed>
    task: String,
    /// Which instance; a suffix on the id wins
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the instance's files into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Add `reference`: actions that solve it, under the plain tool names
    #[arg(long)]
    answer: bool,
    /// Changes nothing: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let (task, suffix) = catalog.find(&args.task)?;
    let seed = suffix.unwrap_or(args.seed);
    let instance = task.generate(seed)?;
    if let Some(folder) = &args.out {
        let write = |(name, text)| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text))
        };
        fs::create_dir_all(folder)
            .and_then(|()| instance.files.iter().try_for_each(write))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
    }
    let files: Vec<_> = instance.files.keys().collect();
    let mut shown =
        json!({"task_id": task.id, "seed": seed, "instruction": instance.instruction, "files": files});
    if args.answer {
        shown["reference"] = json!(Toolbox::plain(task.desk.kit).submission(&instance, &instance.reference));
    }
    print_json(&shown)?;
    Ok(ExitCode::SUCCESS)
}
