//! `deskgym export`

mod dataset;
mod episodes;
mod harbor;

use std::process::ExitCode;

use anyhow::Result;

use crate::desks::Catalog;

#[derive(clap::Subcommand)]
pub enum What {
    /// Write logged episodes, newest first
    Episodes(episodes::Args),
    /// Write built-in instances as Harbor task folders
    Harbor(harbor::Args),
    /// Write sample instances without their answers, as a Hugging Face dataset
    Dataset(dataset::Args),
}

pub fn run(what: What, catalog: &Catalog) -> Result<ExitCode> {
    match what {
        What::Episodes(args) => episodes::run(args),
        What::Harbor(args) => harbor::run(&args, catalog),
        What::Dataset(args) => dataset::run(&args, catalog),
    }
}
