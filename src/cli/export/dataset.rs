//! `deskgym export dataset`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::arena::{dataset, task_list};
use crate::cli::options::LevelsOption;
use crate::cli::own_tasks::OwnTasks;
use crate::desks::Catalog;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A file of task ids, as select writes it [default: all desks]
    #[arg(long, value_name = "FILE", conflicts_with = "levels")]
    tasks: Option<PathBuf>,
    #[command(flatten)]
    levels: LevelsOption,
    #[command(flatten)]
    own: OwnTasks,
}

pub fn run(Args { out, tasks, levels, own }: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let catalog = &own.with(catalog.clone())?;
    let task_list = match tasks {
        Some(path) => task_list::read(path, catalog).map_err(|error| own.explain(error))?,
        None => task_list::at_levels(catalog, levels.get())?,
    };
    eprintln!("rows written: {}", dataset::write(&task_list, out)?);
    Ok(ExitCode::SUCCESS)
}
