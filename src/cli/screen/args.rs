//! The flags of `deskgym screen`.

use clap::{ArgGroup, value_parser};

use super::model_options::ModelOptions;
use crate::cli::options::{DataOptions, LevelsOption, TokenOption, chance, label};
use crate::cli::own_tasks::OwnTasks;
use crate::task::{Split, Stream, TEST_SEEDS};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("player").args(["model", "policy"]).required(true))]
pub struct Args {
    /// Task ids, families or desks; one that ends in -i<n> always plays that instance [default: all, at their default levels]
    pub tasks: Vec<String>,
    #[command(flatten)]
    pub levels: LevelsOption,
    /// The server to play [default: for a model, one of its own; else http://127.0.0.1:8000]
    #[arg(long)]
    pub url: Option<String>,
    #[command(flatten)]
    pub token: TokenOption,
    /// How many groups of each task to play [default: 4 for a model, else 10]
    #[arg(long, visible_alias = "groups", value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub steps: Option<u32>,
    /// Attempts at each instance
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    pub group_size: u32,
    /// How many episodes to play at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    pub concurrency: u16,
    /// The run label; a model's run resumes where it stopped [default: the model's name, or scripted]
    #[arg(long, value_parser = label)]
    pub run: Option<String>,
    /// The split to draw instances from
    #[arg(long, default_value = "train", ignore_case = true)]
    pub split: Split,
    /// Picks the instances, and the scripted agent's choices [default: 0 for a model, else random]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Print JSON, not a table
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "A model")]
    pub model: ModelOptions,
    #[command(flatten, next_help_heading = "The scripted agent")]
    pub scripted: ScriptedOptions,
    #[command(flatten, next_help_heading = "A server of its own")]
    pub data: DataOptions,
    #[command(flatten)]
    pub own: OwnTasks,
}

impl Args {
    pub fn draw_seed(&self, stream: &mut Stream) -> u64 {
        self.split.first_seed() + stream.range(0..=TEST_SEEDS.start - 1)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Policy {
    /// No model: submits the reference or a decoy, by chance.
    Scripted,
}

#[derive(clap::Args)]
#[group(id = "scripted-options", conflicts_with = "model")]
pub struct ScriptedOptions {
    /// Play without a model
    #[arg(long, ignore_case = true)]
    policy: Option<Policy>,
    /// The chance of submitting the reference, as 0.5 or 50%
    #[arg(long, default_value = "0.5", value_parser = chance)]
    pub chance: f64,
    /// Move the chance to this by the last group, as if learning
    #[arg(long, value_name = "CHANCE", value_parser = chance)]
    pub final_chance: Option<f64>,
    /// The pause before each submission
    #[arg(long, value_name = "MS", default_value_t = 100)]
    pub pause_ms: u64,
}
