//! `deskgym grade`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::options::SandboxOptions;
use super::output::print_json;
use crate::desks::Catalog;
use crate::episode::grade_folder;
use crate::own::harbor::export::can_export;
use crate::sandbox::Sandbox;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in task's id, optionally ending in -i<seed>
    task: String,
    /// The folder that holds the work, as /app would
    folder: PathBuf,
    /// Which instance; a suffix on the id wins
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write the reward alone to this file
    #[arg(long, value_name = "PATH")]
    reward_file: Option<PathBuf>,
    /// Leave out the expected value and the explanation, where an agent may see the output
    #[arg(long)]
    no_review: bool,
    #[command(flatten, next_help_heading = "Sandbox")]
    sandbox: SandboxOptions,
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let (task, suffix) = catalog.find(&args.task)?;
    ensure!(can_export(task), "{} has no files to grade", task.id);
    let instance = task.generate(suffix.unwrap_or(args.seed))?;
    let sandbox = Sandbox::start(&args.sandbox.settings(Vec::new())).await;
    let graded = grade_folder(instance, &args.folder, &sandbox).await;
    sandbox.shut_down();
    let (verdict, review) = graded?;
    if let Some(path) = &args.reward_file {
        std::fs::write(path, format!("{}\n", verdict.reward))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let mut result = json!({"reward": verdict.reward, "reason": verdict.reason});
    if !args.no_review {
        result["expected"] = json!(review.expected);
        result["explanation"] = json!(review.explanation);
    }
    print_json(&result)?;
    Ok(ExitCode::SUCCESS)
}
