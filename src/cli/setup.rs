//! `deskgym setup`

use std::process::ExitCode;

use anyhow::Result;

use super::options::RuntimeOptions;
use super::output::print;
use crate::sandbox::Runtime;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    runtime: RuntimeOptions,
}

pub fn run(Args { runtime }: &Args) -> Result<ExitCode> {
    let folder = runtime.runtime_dir.clone().unwrap_or_else(Runtime::default_folder);
    let runtime = Runtime::set_up(&folder, runtime.python.as_deref())?;
    print(format!("The runtime is ready: Python {} at {}", runtime.version(), runtime.python().display()))?;
    Ok(ExitCode::SUCCESS)
}
