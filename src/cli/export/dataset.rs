//! `deskgym export dataset`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::arena::{dataset, task_list};
use crate::cli::own_tasks::OwnTasks;
use crate::desks::Catalog;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A file of task ids, as select writes it [default: every task]
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    #[command(flatten)]
    own: OwnTasks,
}

pub fn run(Args { out, tasks, own }: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let catalog = &own.with(catalog.clone())?;
    let task_list =
        tasks.as_ref().map_or_else(|| Ok(task_list::all(catalog)), |path| task_list::read(path, catalog))?;
    eprintln!("rows written: {}", dataset::write(&task_list, out)?);
    Ok(ExitCode::SUCCESS)
}
