//! `deskgym setup`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::RuntimeOptions;
use super::output::print;
use crate::own::python::install_packages;
use crate::sandbox::links::PLACES;
use crate::sandbox::{Runtime, ShellRuntime};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    runtime: RuntimeOptions,
    /// Also make the links /app, /tests, /solution and /logs/verifier, under ROOT; needs root, and replaces nothing
    #[arg(long, value_name = "ROOT", num_args = 0..=1, default_missing_value = "/")]
    links: Option<PathBuf>,
    /// Also install the requirements.txt in this folder of your own tasks, for its Python families
    #[arg(long, env = "DESKGYM_TASKS_DIR", value_name = "DIR")]
    tasks_dir: Option<PathBuf>,
}

pub fn run(Args { runtime: options, links, tasks_dir }: &Args) -> Result<ExitCode> {
    let folder = options.runtime_dir.clone().unwrap_or_else(Runtime::default_folder);
    let runtime = Runtime::set_up(&folder, options.python.as_deref())?;
    ShellRuntime::of(&runtime, &options.extra_packages()).set_up(true)?;
    if let Some(folder) = tasks_dir {
        install_packages(folder, &runtime, true)?;
    }
    print(format!("The runtime is ready: Python {} at {}", runtime.version(), runtime.python().display()))?;
    if let Some(root) = links {
        for place in PLACES {
            print(format!("{} leads to each episode's own folder", place.install(root)?.display()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
