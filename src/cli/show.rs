//! `deskgym show`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::output::print_json;
use super::own_tasks::OwnTasks;
use crate::desks::Catalog;
use crate::episode::Toolbox;
use crate::sandbox::trees::write_tree;
use crate::task::Node;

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
    /// Add `reference`, actions that give the answer, and `worked`, actions that find it, under the plain tool names
    #[arg(long)]
    answer: bool,
    /// Changes nothing: the output is always JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub own: OwnTasks,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let (task, suffix) = catalog.find(&args.task).map_err(|unknown| args.own.explain(unknown))?;
    let seed = suffix.unwrap_or(args.seed);
    let instance = task.generate_for_owner(seed)?;
    if let Some(folder) = &args.out {
        write_tree(folder, &instance.files)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
    }
    let files: Vec<_> =
        instance.files.iter().filter(|(_, node)| **node != Node::Folder).map(|(name, _)| name).collect();
    let mut shown =
        json!({"task_id": task.id, "seed": seed, "instruction": instance.instruction, "files": files});
    if args.answer {
        let toolbox = Toolbox::plain(instance.tools.clone());
        shown["reference"] = json!(toolbox.calls_for(&instance, &instance.reference));
        if let Some(worked) = &instance.worked {
            shown["worked"] = json!(toolbox.calls_for(&instance, worked));
        }
    }
    print_json(&shown)?;
    Ok(ExitCode::SUCCESS)
}
