//! `--tasks-dir`, for each subcommand that takes it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::options::SandboxOptions;
use crate::desks::Catalog;
use crate::lab::harbor::{self, Refusal};
use crate::sandbox::Sandbox;

const DEADLINE_S: u64 = 55;
/// Of a call's deadline, what a task's own tests leave for the command before them and for the queue.
const KEPT_FROM_TESTS: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct OwnTasks {
    /// A folder of Harbor task folders, to add to the built-in tasks
    #[arg(long, env = "DESKGYM_TASKS_DIR", value_name = "DIR")]
    tasks_dir: Option<PathBuf>,
    /// How long a request waits for its call before it gets BUSY; keep it below the clients' own timeout
    #[arg(long, env = "DESKGYM_DEADLINE_S", value_name = "SECONDS", default_value_t = DEADLINE_S,
          value_parser = clap::value_parser!(u64).range(1..=super::serve::YEAR_S))]
    deadline_s: u64,
    #[command(flatten, next_help_heading = "Sandbox")]
    pub sandbox: SandboxOptions,
}

impl OwnTasks {
    pub fn deadline(&self) -> Duration {
        Duration::from_secs(self.deadline_s)
    }

    /// `private_paths` hold answers, as the task folders do.
    pub async fn start_sandbox(&self, private_paths: impl IntoIterator<Item = PathBuf>) -> Sandbox {
        let private_paths = private_paths.into_iter().chain(self.tasks_dir.clone()).collect();
        Sandbox::start(&self.sandbox.settings(private_paths)).await
    }

    /// Warns of each folder that it refuses.
    pub async fn add_to(&self, catalog: &mut Catalog, sandbox: &Sandbox) -> Result<Vec<Refusal>> {
        let Some(folder) = &self.tasks_dir else { return Ok(Vec::new()) };
        // A shorter deadline only brings BUSY sooner, and must not change a verdict.
        let tests_wall = Duration::from_secs(self.deadline_s.max(DEADLINE_S)) - KEPT_FROM_TESTS;
        let refusals = harbor::load(folder, catalog, sandbox, tests_wall).await?;
        refusals.iter().for_each(|refusal| tracing::warn!("{refusal}"));
        Ok(refusals)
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
