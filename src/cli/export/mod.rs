//! `deskgym export`

mod dataset;
mod episodes;
mod harbor;
mod sink;
mod worked;

use std::process::ExitCode;

use anyhow::Result;

use crate::desks::Catalog;

#[derive(clap::Subcommand)]
pub enum What {
    /// Write logged episodes, newest first
    Episodes(Box<episodes::Args>),
    /// Play the worked solutions on train seeds, and write them as conversations to warm-start from
    Worked(worked::Args),
    /// Write built-in instances as Harbor task folders
    Harbor(harbor::Args),
    /// Write sample instances without their answers, as a Hugging Face dataset
    Dataset(dataset::Args),
}

pub fn run(what: What, catalog: Catalog) -> Result<ExitCode> {
    match what {
        What::Episodes(args) => episodes::run(&args, catalog),
        What::Worked(args) => worked::run(&args, &catalog),
        What::Harbor(args) => harbor::run(&args, &catalog),
        What::Dataset(args) => dataset::run(&args, &catalog),
    }
}
