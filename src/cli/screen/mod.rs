//! `deskgym screen`

mod args;
mod model;
mod model_options;
mod own_server;
mod plan;
mod scripted;
mod summary;

use std::process::ExitCode;

use anyhow::Result;

pub use args::Args;

use crate::desks::Catalog;

#[tokio::main]
pub async fn run(args: &Args, catalog: Catalog) -> Result<ExitCode> {
    match &args.model.model {
        Some(model) => model::run(args, model, catalog).await,
        None => scripted::run(args, &catalog).await,
    }
}
