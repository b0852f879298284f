//! `deskgym arena`

mod check;
mod options;
mod own_server;
mod pack;
mod status;
mod submit;

use std::process::ExitCode;

use anyhow::Result;

use super::output::exit_code;
use crate::desks::Catalog;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write submission.json and the dataset, and print how to build and publish them
    Pack(Box<pack::Args>),
    /// Rehearse admission and pin the image; exits 1 on any failure
    Check(Box<check::Args>),
    /// Send the submission, which spends the day's slot
    Submit(submit::Args),
    /// Show admission, training and the score
    Status(status::Args),
}

pub fn run(command: Command, catalog: &Catalog) -> Result<ExitCode> {
    match command {
        Command::Pack(args) => pack::run(*args, catalog).map(|()| ExitCode::SUCCESS),
        Command::Check(args) => check::run(*args, catalog).map(exit_code),
        Command::Submit(args) => submit::run(&args).map(exit_code),
        Command::Status(args) => status::run(&args).map(exit_code),
    }
}
