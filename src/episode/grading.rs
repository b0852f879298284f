//! What an open episode has made of its instance, and how that is handed to the grader.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::ending::{Ending, Outcome};
use crate::sandbox::{Folder, Outputs, PlainFolder, Rejection, RunnerError, Sandbox, runner_error};
use crate::task::{Instance, Standing, State, Submission, Verdict};

const MAX_ANSWER_BYTES: u64 = 1 << 20;

/// An episode's workspace and state.
pub struct Work {
    pub instance: Arc<Instance>,
    pub state: Option<Box<dyn State>>,
    pub folder: Folder,
    /// An agent that has a shell leaves its answer in a file.
    has_shell: bool,
}

impl Work {
    pub fn new(instance: Arc<Instance>, has_shell: bool) -> Self {
        let state = instance.state.as_deref().map(State::copy);
        Self { instance, state, folder: Folder::default(), has_shell }
    }

    pub fn standing(&self) -> Option<Standing> {
        self.instance.grader.standing(self.state.as_deref()?)
    }

    /// Whether the state has been won or lost.
    pub fn is_over(&self) -> bool {
        self.standing().is_some_and(|standing| standing.is_over)
    }

    /// Whether `finish` runs no code and reads no file when there is no answer.
    pub fn ends_quickly(&self) -> bool {
        let grader = &self.instance.grader;
        !self.has_shell && (grader.takes().requires_answer() || grader.need().is_none())
    }

    /// Grades what there is. `unsolved` is the outcome unless that is right.
    pub async fn finish(
        &mut self,
        answer: Option<Value>,
        unsolved: Outcome,
        sandbox: &Sandbox,
    ) -> Result<Ending, RunnerError> {
        if answer.is_none() && !self.has_shell && self.instance.grader.takes().requires_answer() {
            return Ok(match unsolved {
                Outcome::OutOfCalls => Ending::ungraded(unsolved, "used every call without an answer"),
                _ => Ending::ungraded(unsolved, "ended without an answer"),
            });
        }
        // The call before this has had its effect and must not be tried again, so the waiting is done here.
        loop {
            match self.grade(answer.as_ref(), self.folder.outputs(), sandbox).await {
                Ok((verdict, answer)) => return Ok(Ending::graded(verdict, answer.as_ref(), unsolved)),
                Err(RunnerError::Busy) => RunnerError::wait_for_room().await,
                Err(fault) => return Err(fault),
            }
        }
    }

    /// The verdict, and the answer as the agent gave it.
    async fn grade(
        &mut self,
        submitted: Option<&Value>,
        outputs: Arc<dyn Outputs>,
        sandbox: &Sandbox,
    ) -> Result<(Verdict, Option<Value>), RunnerError> {
        let Instance { grader, files, decoys, .. } = &*self.instance;
        let mut given = submitted.cloned();
        let mut answer = submitted.cloned().unwrap_or_default();
        if self.has_shell
            && submitted.is_none()
            && let Some(path) = grader.takes().answer_file()
        {
            match outputs.text(path, MAX_ANSWER_BYTES) {
                Ok(text) => {
                    answer = grader.as_submitted(&text);
                    given = Some(text.into());
                }
                Err(Rejection::Wrong(reason)) if grader.takes().requires_answer() => {
                    return Ok((Verdict::wrong(reason), None));
                }
                Err(Rejection::Wrong(_)) => {}
                Err(Rejection::Io(error)) => return Err(runner_error(error)),
            }
        }
        let submission = Submission {
            answer: &answer,
            state: self.state.as_deref(),
            outputs,
            folder: &mut self.folder,
            files,
            decoys,
            is_shared: Arc::strong_count(&self.instance) > 1,
            sandbox,
        };
        Ok((grader.grade(submission).await?, given))
    }
}

/// Grades `folder` as if an agent with a shell had left it as `/app`.
pub async fn grade_folder(
    instance: Arc<Instance>,
    folder: &Path,
    sandbox: &Sandbox,
) -> Result<Verdict, RunnerError> {
    let outputs = Arc::new(PlainFolder(folder.to_owned()));
    let (verdict, _) = Work::new(instance, true).grade(None, outputs, sandbox).await?;
    Ok(verdict)
}
