//! `deskgym screen`

mod model;
mod own_server;
mod plan;
mod scripted;
mod summary;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgGroup, value_parser};

use super::options::{DataOptions, TokenOption, label};
use super::own_tasks::OwnTasks;
use crate::desks::Catalog;
use crate::task::{Split, Stream, TEST_SEEDS};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("player").args(["model", "policy"]).required(true))]
pub struct Args {
    /// Task ids; one that ends in -i<n> always plays that instance [default: every task]
    tasks: Vec<String>,
    /// The server to play [default: for a model, one of its own; else http://127.0.0.1:8000]
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    token: TokenOption,
    /// How many groups of each task to play [default: 4 for a model, else 10]
    #[arg(long, visible_alias = "groups", value_name = "N", value_parser = value_parser!(u32).range(1..))]
    steps: Option<u32>,
    /// Attempts at each instance
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    group_size: u32,
    /// How many episodes to play at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// The run label; a model's run resumes where it stopped [default: the model's name, or scripted]
    #[arg(long, value_parser = label)]
    run: Option<String>,
    /// The split to draw instances from
    #[arg(long, default_value = "train", ignore_case = true)]
    split: Split,
    /// Picks the instances, and the scripted agent's choices [default: 0 for a model, else random]
    #[arg(long)]
    seed: Option<u64>,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "A model")]
    model: model::Options,
    #[command(flatten, next_help_heading = "The scripted agent")]
    scripted: scripted::Options,
    #[command(flatten, next_help_heading = "A server of its own")]
    data: DataOptions,
    #[command(flatten)]
    pub own: OwnTasks,
}

impl Args {
    fn draw_seed(&self, stream: &mut Stream) -> u64 {
        let first_seed = if self.split == Split::Test { TEST_SEEDS.start } else { 0 };
        first_seed + stream.range(0..=TEST_SEEDS.start - 1)
    }
}

#[tokio::main]
pub async fn run(args: &Args, catalog: Catalog) -> Result<ExitCode> {
    match &args.model.model {
        Some(model) => model::run(args, model, catalog).await,
        None => scripted::run(args, &catalog).await,
    }
}
