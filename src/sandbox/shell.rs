//! Commands and files in an episode's workspace.

use std::sync::Arc;

use super::calls::executor::{Executor, runner_error};
use super::calls::job::{Finished, Folder, Job};
use super::scheduling::turns::Priority;
use super::workspace::files::FileError;
use super::workspace::folders::Workspace;
use crate::task::{Files, Outputs, RunnerError};

pub struct Shell(pub(super) Executor);

impl Shell {
    /// Runs `command` in a new bash, keeping `keep_bytes` from each end of its output. When this
    /// returns, none of its processes is left.
    pub async fn run(
        &self,
        command: &str,
        files: &Files,
        folder: &mut Folder,
        keep_bytes: usize,
    ) -> Result<Finished, RunnerError> {
        self.0.run(&Job::new(command, files, Priority::Tool, keep_bytes), folder).await
    }

    /// The episode's workspace, for a grader.
    pub fn outputs(&self, files: &Files, folder: &mut Folder) -> Result<Arc<dyn Outputs>, RunnerError> {
        Ok(self.0.workspace(files, folder)?)
    }

    /// Runs `access` on the episode's workspace. The inner error is the agent's mistake.
    pub fn with_workspace<T>(
        &self,
        files: &Files,
        folder: &mut Folder,
        access: impl FnOnce(&Workspace) -> Result<T, FileError>,
    ) -> Result<Result<T, FileError>, RunnerError> {
        match access(&*self.0.workspace(files, folder)?) {
            Err(FileError::Io(error)) => Err(runner_error(error)),
            outcome => Ok(outcome),
        }
    }
}
