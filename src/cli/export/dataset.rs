//! `deskgym export dataset`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::arena::{dataset, entries};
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
    let entries =
        tasks.as_ref().map_or_else(|| Ok(entries::all(catalog)), |path| entries::read(path, catalog))?;
    eprintln!("rows written: {}", dataset::write(&entries, out)?);
    Ok(ExitCode::SUCCESS)
}
