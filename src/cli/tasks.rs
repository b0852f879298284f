//! `deskgym tasks`

use std::process::ExitCode;

use anyhow::Result;

use super::output::print_json;
use super::own_tasks::OwnTasks;
use crate::desks::Catalog;

#[derive(clap::Args)]
pub struct Args {
    /// Changes nothing: the list is always JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub own: OwnTasks,
}

pub fn run(catalog: &Catalog) -> Result<ExitCode> {
    print_json(&catalog.listings().collect::<Vec<_>>())?;
    Ok(ExitCode::SUCCESS)
}
