//! `deskgym arena`

mod check;
mod pack;
mod status;
mod submit;

use std::process::ExitCode;

use anyhow::Result;
use reqwest::Url;

use super::exit_code;
use crate::arena::client::Arena;
use crate::arena::hub;
use crate::arena::web::address;
use crate::desks::Catalog;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write submission.json and the dataset, and print how to build and publish them
    Pack(Box<pack::Args>),
    /// Rehearse admission and pin the image; exits 1 on any failure
    Check(check::Args),
    /// Send the submission, which spends the day's slot
    Submit(submit::Args),
    /// Show admission, training and the score
    Status(status::Args),
}

#[derive(clap::Args)]
struct ArenaOption {
    /// The Arena, which is sent your Hugging Face token: HF_TOKEN, or the one that hf auth login saved
    #[arg(long, env = "DESKGYM_ARENA_URL", value_name = "URL",
          default_value = "https://openenvarena-arena.hf.space", value_parser = address)]
    arena_url: Url,
}

impl ArenaOption {
    fn client(&self) -> Result<Arena> {
        Arena::new(&self.arena_url, hub::token()?)
    }
}

pub fn run(command: Command, catalog: &Catalog) -> Result<ExitCode> {
    match command {
        Command::Pack(args) => pack::run(*args, catalog).map(|()| ExitCode::SUCCESS),
        Command::Check(args) => check::run(&args).map(exit_code),
        Command::Submit(args) => submit::run(&args).map(exit_code),
        Command::Status(args) => status::run(&args).map(exit_code),
    }
}
