//! The command line, a file a subcommand.

mod arena;
pub mod audit;
mod data_dir;
mod doctor;
mod export;
mod grade;
mod history;
mod import;
mod init;
mod log_writer;
mod loopback;
mod messages;
mod new;
mod options;
mod output;
mod own_tasks;
mod replay;
mod runs;
mod screen;
mod select;
mod serve;
mod setup;
mod show;
mod signals;
mod tasks;
mod token;

use std::io;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::desks::Catalog;
use crate::sandbox::is_inside_sandbox;

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
    /// How the program's own messages are written
    #[arg(long, env = "DESKGYM_LOG_FORMAT", default_value = "text", ignore_case = true, global = true)]
    log_format: messages::Format,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the tasks over OpenEnv (the default)
    Serve(serve::Args),
    /// Make the Python runtime that agent code runs on
    Setup(setup::Args),
    /// Report on isolation, the runtime and the log
    Doctor(doctor::Args),
    /// Print the token that the server drew, for signing in from afar
    Token(token::Args),
    /// Write a task family in Python, to start your own from
    New(new::Args),
    /// List the tasks, as JSON
    Tasks(tasks::Args),
    /// Print one instance, as JSON
    Show(show::Args),
    /// Grade the files in a folder, as the server would a workspace
    Grade(grade::Args),
    /// Prove the rewards; exits 1 on any fault
    Audit(audit::Args),
    /// Play the tasks with a model, or with a scripted agent
    Screen(Box<screen::Args>),
    /// Pick the tasks that a screened model can learn from
    Select(select::Args),
    /// Play a logged episode again and compare; exits 1 if it differs
    Replay(replay::Args),
    /// List the runs in the log, or delete one
    Runs(runs::Args),
    /// Add another log's episodes to this one; none is counted twice
    Import(import::Args),
    /// Write data out
    #[command(subcommand)]
    Export(export::What),
    /// Prepare, rehearse, send and follow a submission to the OpenEnv Arena
    #[command(subcommand)]
    Arena(arena::Command),
}

pub fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        // `deskgym tasks | head` is no failure.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        messages::report(&error);
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    ensure!(!is_inside_sandbox(), "deskgym does not run inside its own sandbox");
    if std::process::id() == 1 {
        return init::run();
    }
    let cli = Cli::from_arg_matches(&without_empty_variables(Cli::command()).get_matches())?;
    messages::start(cli.log_format);

    let catalog = Catalog::built_in();
    match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(args) => serve::run(args, catalog),
        Command::Setup(args) => setup::run(&args, catalog),
        Command::Doctor(args) => doctor::run(&args),
        Command::Token(args) => token::run(&args),
        Command::New(args) => new::run(&args, &catalog),
        Command::Tasks(args) => tasks::run(&args, &args.own.with(catalog)?),
        Command::Show(args) => show::run(&args, &args.own.with(catalog)?),
        Command::Grade(args) => grade::run(&args, &catalog),
        Command::Audit(args) => audit::run(&args, &catalog),
        Command::Screen(args) => screen::run(&args, args.own.with(catalog)?),
        Command::Select(args) => select::run(&args, &args.own.with(catalog)?),
        Command::Replay(args) => replay::run(&args, &args.own.with(catalog)?),
        Command::Runs(args) => runs::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Export(what) => export::run(what, catalog),
        Command::Arena(command) => arena::run(command, &catalog),
    }
}

/// An image's build argument or a Space's variable that is left blank means the default.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |argument: &clap::Arg| {
        argument.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty())
    };
    let command =
        command.mut_args(|argument| if is_empty(&argument) { argument.env(None) } else { argument });
    command.mut_subcommands(without_empty_variables)
}
