//! The steps of a task that brings its own tests: building its workspace, solving it and testing it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};

use super::calls::job::{Finished, Folder, Job};
use super::error::{RunnerError, runner_error};
use super::scheduling::queue::Ticket;
use super::scheduling::turns::Priority;
use super::shell::Shell;
use super::workspace::contents::Files;
use super::workspace::files::PlainFolder;
use super::workspace::folders::Workspace;
use super::workspace::links::{Place, SOLUTION, TESTS, VERIFIER_LOGS};
use super::workspace::trees::{copy_work, give_to, read_tree};

/// Where a build finds the files that it was given.
pub const BUILD_CONTEXT: &str = "/tmp/.context";
/// From each end of the output: more than a review shows of it.
const KEPT_BYTES: usize = 16 << 10;

/// A command, and a folder that exists only while it runs.
#[derive(Debug)]
pub struct Script {
    pub command: String,
    pub folder: Files,
    pub wall: Duration,
}

impl Shell {
    /// What `script` leaves in an empty `/app`. An error quotes the end of its output.
    pub async fn build(&self, script: &Script) -> anyhow::Result<Files> {
        let mut folder = Folder::default();
        let workspace = self.0.workspace(&Files::new(), &mut folder)?;
        workspace.add_folder(BUILD_CONTEXT, &script.folder)?;
        let finished = self.run_script(self.admit().await, script, &[], &mut folder).await?;
        if let Some(failure) = finished.failure() {
            bail!(failure);
        }
        read_tree(&workspace.working_folder(), false).map_err(|error| anyhow!("/app cannot be kept: {error}"))
    }

    /// Runs `solution` in the episode's own workspace.
    pub async fn solve(
        &self,
        solution: &Script,
        files: &Arc<Files>,
        folder: &mut Folder,
    ) -> Result<Finished, RunnerError> {
        let workspace = self.workspace(files, folder).await?;
        workspace.add_folder(SOLUTION.path, &solution.folder).map_err(runner_error)?;
        self.run_script(self.admit().await, solution, &[SOLUTION], folder).await
    }

    /// Runs `tests` on a copy of `/app`, so the agent's own folder never holds anything of theirs.
    /// Returns their run and their logs, which last as long as the run is kept.
    pub async fn test(
        &self,
        tests: &Arc<Script>,
        files: &Arc<Files>,
        folder: &mut Folder,
    ) -> Result<(Finished, PlainFolder), RunnerError> {
        let work = self.workspace(files, folder).await?;
        let ticket = self.admit().await;
        let public: Vec<_> = self.0.grants.paths().map(ToOwned::to_owned).collect();
        let script = tests.clone();
        let fill = move |copy: &Workspace| {
            let is_public = |path: &Path| public.iter().any(|folder| path.starts_with(folder));
            copy_work(&work.working_folder(), &copy.working_folder(), is_public)?;
            give_to(copy.owner, &copy.working_folder())?;
            copy.add_folder(TESTS.path, &script.folder)?;
            copy.add_folder(VERIFIER_LOGS.path, &Files::new())
        };
        let mut copy = self.new_folder(fill).await?;
        let finished = self.run_script(ticket, tests, &[TESTS, VERIFIER_LOGS], &mut copy).await?;
        let logs = PlainFolder(finished.workspace.real_path(VERIFIER_LOGS.path));
        Ok((finished, logs))
    }

    async fn admit(&self) -> Ticket {
        self.0.admit(Priority::Tests).await
    }

    async fn run_script(
        &self,
        ticket: Ticket,
        script: &Script,
        places: &[Place],
        folder: &mut Folder,
    ) -> Result<Finished, RunnerError> {
        let files = Files::new();
        let job = Job::new(&script.command, &files, Priority::Tests, KEPT_BYTES);
        self.0.run_admitted(ticket, &Job { wall: Some(script.wall), places, ..job }, folder).await
    }
}
