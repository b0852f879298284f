//! `deskgym tasks`

use std::process::ExitCode;

use anyhow::Result;

use super::options::LevelsOption;
use super::output::print_json;
use super::own_tasks::OwnTasks;
use crate::desks::{Catalog, Listing};

#[derive(clap::Args)]
pub struct Args {
    /// Desks or families [default: all, at their default levels]
    tasks: Vec<String>,
    #[command(flatten)]
    levels: LevelsOption,
    /// Changes nothing: the list is always JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub own: OwnTasks,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let found =
        catalog.select(&args.tasks, args.levels.get()).map_err(|unknown| args.own.explain(unknown))?;
    print_json(&Vec::from_iter(found.into_iter().map(|(task, _)| Listing::of(task))))?;
    Ok(ExitCode::SUCCESS)
}
