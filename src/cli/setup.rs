//! `deskgym setup`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::RuntimeOptions;
use super::output::print;
use crate::sandbox::{self, Runtime, ShellRuntime};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    runtime: RuntimeOptions,
    /// Also make the link at /app, under ROOT; needs root, and replaces nothing
    #[arg(long, value_name = "ROOT", num_args = 0..=1, default_missing_value = "/")]
    links: Option<PathBuf>,
}

pub fn run(Args { runtime, links }: &Args) -> Result<ExitCode> {
    let folder = runtime.runtime_dir.clone().unwrap_or_else(Runtime::default_folder);
    let runtime = Runtime::set_up(&folder, runtime.python.as_deref())?;
    ShellRuntime::of(&runtime).set_up(true)?;
    print(format!("The runtime is ready: Python {} at {}", runtime.version(), runtime.python().display()))?;
    if let Some(root) = links {
        print(format!("{} leads to each episode's own workspace", sandbox::links::install(root)?.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}
