//! `--tasks-dir`, for each subcommand that takes it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::options::{SandboxOptions, YEAR_S};
use super::output::progress_bar;
use crate::desks::{Catalog, UnknownTask};
use crate::own::{self, Refusal};
use crate::sandbox::Sandbox;
use crate::task::Task;

const MAX_WARNINGS: usize = 50;

#[derive(clap::Args)]
pub struct OwnTasks {
    /// A folder of your own tasks: Python families, datasets and Harbor folders
    #[arg(long, env = "DESKGYM_TASKS_DIR", value_name = "DIR")]
    tasks_dir: Option<PathBuf>,
    /// How long a request waits for its call before it gets BUSY; keep it below the clients' own timeout
    #[arg(long, env = "DESKGYM_DEADLINE_S", value_name = "SECONDS", default_value_t = 55,
          value_parser = clap::value_parser!(u64).range(1..=YEAR_S))]
    deadline_s: u64,
    #[command(flatten, next_help_heading = "Sandbox")]
    pub sandbox: SandboxOptions,
}

impl OwnTasks {
    pub fn deadline(&self) -> Duration {
        Duration::from_secs(self.deadline_s)
    }

    pub fn folder(&self) -> Option<PathBuf> {
        std::path::absolute(self.tasks_dir.as_ref()?).ok()
    }

    /// `private_paths` hold answers, as the tasks' folder does.
    pub async fn start_sandbox(&self, private_paths: impl IntoIterator<Item = PathBuf>) -> Sandbox {
        let private_paths = private_paths.into_iter().chain(self.tasks_dir.clone()).collect();
        Sandbox::start(&self.sandbox.settings(private_paths)).await
    }

    /// Warns of the files and folders that it refuses.
    pub async fn add_to(&self, catalog: &mut Catalog, sandbox: &Sandbox) -> Result<()> {
        let Some(folder) = &self.tasks_dir else { return Ok(()) };
        let refusals = own::load(folder, catalog, sandbox, false).await?;
        refusals.iter().take(MAX_WARNINGS).for_each(|refusal| tracing::warn!("{refusal}"));
        if let more @ 1.. = refusals.len().saturating_sub(MAX_WARNINGS) {
            tracing::warn!("{more} more are refused; `deskgym setup --tasks-dir DIR` lists them all");
        }
        Ok(())
    }

    /// As `add_to`, but it returns the refusals, and holds no earlier build against a folder.
    pub async fn add_to_check(&self, catalog: &mut Catalog, sandbox: &Sandbox) -> Result<Vec<Refusal>> {
        let Some(folder) = &self.tasks_dir else { return Ok(Vec::new()) };
        own::load(folder, catalog, sandbox, true).await
    }

    /// Adds a hint to an error about an unknown task.
    pub fn explain(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        let error = error.into();
        if self.tasks_dir.is_none() && matches!(error.downcast_ref(), Some(UnknownTask::Name { .. })) {
            return anyhow!("{error:#}. For a task of your own, give --tasks-dir");
        }
        error
    }

    /// For a subcommand that has no other use for a sandbox.
    #[tokio::main]
    pub async fn with(&self, mut catalog: Catalog) -> Result<Catalog> {
        if self.tasks_dir.is_some() {
            self.add_to(&mut catalog, &self.start_sandbox([]).await).await?;
        }
        Ok(catalog)
    }
}

/// Builds and checks those of `tasks` that have not been. Returns those that cannot be served.
pub async fn check_new(tasks: impl Iterator<Item = &Arc<Task>>) -> Result<Vec<Refusal>> {
    let unchecked = Vec::from_iter(tasks.filter(|task| !task.family.is_checked()).cloned());
    let bar = progress_bar(unchecked.len() as u64)?;
    let refusals = own::check(&unchecked, || bar.inc(1)).await;
    bar.finish_and_clear();
    Ok(refusals)
}
