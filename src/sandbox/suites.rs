//! The steps of a task that brings its own tests: building its workspace, solving it and testing it.

use std::io;
use std::sync::Arc;

use anyhow::{anyhow, bail};

use super::calls::executor::{blocking, runner_error};
use super::calls::job::{Finished, Folder, Job};
use super::scheduling::queue::Ticket;
use super::scheduling::turns::Priority;
use super::shell::Shell;
use super::workspace::files::PlainFolder;
use super::workspace::folders::Workspace;
use super::workspace::links::{APP, Place, SOLUTION, TESTS, VERIFIER_LOGS};
use super::workspace::trees::{copy_work, give_to, read_tree, size_of_tree};
use crate::task::{Files, RunnerError, Script, Suite, Tree, Verdict, flagged, read_reward};

/// Where a build finds the files that it was given.
pub const BUILD_CONTEXT: &str = "/tmp/.context";
const KEPT_BYTES: usize = 1024;

impl Shell {
    /// What `script` leaves in an empty `/app`. An error quotes the end of its output.
    pub async fn build(&self, script: &Script) -> anyhow::Result<Tree> {
        let mut folder = Folder::default();
        let workspace = self.0.workspace(&Files::new(), &mut folder)?;
        workspace.furnish(BUILD_CONTEXT, &script.folder)?;
        if let Some(failure) = self.run_script(self.admit().await, script, &[], &mut folder).await?.failure()
        {
            bail!(failure);
        }
        read_tree(&workspace.working_folder(), false).map_err(|error| anyhow!("/app cannot be kept: {error}"))
    }

    /// Gives an episode that has no workspace yet the suite's.
    pub async fn furnish(&self, suite: &Arc<Suite>, folder: &mut Folder) -> Result<(), RunnerError> {
        if folder.is_untouched() {
            let suite = suite.clone();
            let _ticket = self.0.admit_to_write(Priority::Tool, size_of_tree(&suite.workspace)).await;
            *folder = self.new_folder(move |new| new.furnish(APP, &suite.workspace)).await?;
        }
        Ok(())
    }

    /// Runs `solution` in the episode's own workspace.
    pub async fn solve(&self, solution: &Script, folder: &mut Folder) -> Result<Finished, RunnerError> {
        let workspace = self.0.workspace(&Files::new(), folder)?;
        workspace.furnish(SOLUTION.path, &solution.folder).map_err(runner_error)?;
        self.run_script(self.admit().await, solution, &[SOLUTION], folder).await
    }

    /// The tests get a copy of `/app`, so the agent's own folder never holds anything of theirs.
    pub async fn test(&self, suite: &Arc<Suite>, folder: &mut Folder) -> Result<Verdict, RunnerError> {
        let ticket = self.admit().await;
        let work = self.0.workspace(&Files::new(), folder)?;
        let public: Vec<_> = self.0.grants.paths().map(ToOwned::to_owned).collect();
        let tests = suite.clone();
        let fill = move |copy: &Workspace| {
            let is_public = |path: &std::path::Path| public.iter().any(|folder| path.starts_with(folder));
            copy_work(&work.working_folder(), &copy.working_folder(), is_public)?;
            give_to(copy.owner, &copy.working_folder())?;
            copy.furnish(TESTS.path, &tests.tests.folder)?;
            copy.furnish(VERIFIER_LOGS.path, &Tree::new())
        };
        let mut copy = self.new_folder(fill).await?;
        let workspace = self.0.workspace(&Files::new(), &mut copy)?;
        let finished = self.run_script(ticket, &suite.tests, &[TESTS, VERIFIER_LOGS], &mut copy).await?;
        if let super::Ending::Stopped(limit) = finished.ending {
            return Ok(flagged(&format!("the tests {limit}")));
        }
        read_reward(&PlainFolder(workspace.real_path(VERIFIER_LOGS.path))).map_err(runner_error)
    }

    async fn new_folder(
        &self,
        fill: impl FnOnce(&Workspace) -> io::Result<()> + Send + 'static,
    ) -> Result<Folder, RunnerError> {
        let mut folder = Folder::default();
        let workspace = self.0.workspace(&Files::new(), &mut folder)?;
        blocking(move || fill(&workspace)).await?.map_err(runner_error)?;
        Ok(folder)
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
