//! What an open episode has made of its instance, and how that is handed to the grader.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::answer_hash;
use super::ending::{Ending, Outcome};
use super::graded_files::{self, Kept, Wanted};
use super::review::Review;
use crate::sandbox::{Folder, Outputs, PlainFolder, Rejection, RunnerError, Sandbox, runner_error};
use crate::task::{Instance, Judged, Rerun, Standing, State, Submission, Verdict};

const MAX_ANSWER_BYTES: u64 = 1 << 20;

/// An episode's workspace and state.
pub struct Work {
    pub instance: Arc<Instance>,
    pub state: Option<Box<dyn State>>,
    pub folder: Folder,
    /// An agent that has a shell leaves its answer in a file.
    has_shell: bool,
}

struct Graded {
    verdict: Verdict,
    /// The answer as the agent gave it.
    given: Option<Value>,
    rerun: Option<Rerun>,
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
        !self.has_shell
            && (grader.takes().requires_answer() || (grader.need().is_none() && grader.is_quick()))
    }

    /// An ending with 0, in which nothing is graded.
    pub fn forfeit(&self, outcome: Outcome, reason: &str) -> Ending {
        let review = Review::of_failure(self.instance.grader.expected().as_deref(), None);
        Ending { review, ..Ending::ungraded(outcome, reason) }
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
                Outcome::OutOfCalls => self.forfeit(unsolved, "used every call without an answer"),
                _ => self.forfeit(unsolved, "ended without an answer"),
            });
        }
        // The call before this has had its effect and must not be tried again, so the waiting is done here.
        let Graded { verdict, given, rerun } = loop {
            match self.grade(answer.as_ref(), self.folder.outputs(), sandbox).await {
                Ok(graded) => break graded,
                Err(RunnerError::Busy) => RunnerError::wait_for_room().await,
                Err(fault) => return Err(fault),
            }
        };
        let Instance { grader, files, .. } = &*self.instance;
        let kept = match self.wanted_files(answer.is_some()) {
            Some(wanted) => graded_files::keep(wanted, self.folder.outputs(), files.clone(), rerun).await,
            None => Kept::default(),
        };
        let expected = grader.expected();
        let answer_hash = match given.as_ref().filter(|answer| !answer.is_null()) {
            Some(answer) => answer_hash::of_answer(answer, expected.as_deref(), files),
            None => answer_hash::of_files(&kept.own, files),
        };
        let mut review = review_of(&verdict, expected.as_deref());
        review.files = kept.own.into_iter().chain(kept.of_rerun).collect();
        Ok(Ending { review, answer_hash, ..Ending::graded(verdict, given.as_ref(), unsolved) })
    }

    /// `None` if the grader looked at no file, which keeps such an ending quick.
    fn wanted_files(&self, was_submitted: bool) -> Option<Wanted> {
        let workspace = self.folder.workspace()?;
        let grader = &self.instance.grader;
        match grader.judged() {
            _ if self.ends_quickly() => None,
            Judged::AnswerFile if was_submitted || !self.has_shell => None,
            Judged::AnswerFile => Some(Wanted::Paths(vec![grader.takes().answer_file()?.into()])),
            Judged::Paths(paths) => Some(Wanted::Paths(paths)),
            Judged::Changes => Some(Wanted::Changes(workspace)),
        }
    }

    async fn grade(
        &mut self,
        submitted: Option<&Value>,
        outputs: Arc<dyn Outputs>,
        sandbox: &Sandbox,
    ) -> Result<Graded, RunnerError> {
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
                Err(Rejection::Wrong { reason, .. }) if grader.takes().requires_answer() => {
                    return Ok(Graded { verdict: Verdict::wrong(reason), given: None, rerun: None });
                }
                Err(Rejection::Wrong { .. }) => {}
                Err(Rejection::Io(error)) => return Err(runner_error(error)),
            }
        }
        let mut rerun = None;
        let submission = Submission {
            answer: &answer,
            state: self.state.as_deref(),
            outputs,
            folder: &mut self.folder,
            files,
            decoys,
            is_shared: Arc::strong_count(&self.instance) > 1,
            sandbox,
            rerun: &mut rerun,
        };
        let verdict = grader.grade(submission).await?;
        Ok(Graded { verdict, given, rerun })
    }
}

/// Where the task's own code failed, that failure is the explanation.
fn review_of(verdict: &Verdict, expected: Option<&str>) -> Review {
    if verdict.is_solved() {
        return Review::default();
    }
    Review::of_failure(expected, verdict.explanation.as_deref().or(verdict.flag.as_deref()))
}

/// Grades `folder` as if an agent with a shell had left it as `/app`. The review has no files.
pub async fn grade_folder(
    instance: Arc<Instance>,
    folder: &Path,
    sandbox: &Sandbox,
) -> Result<(Verdict, Review), RunnerError> {
    let outputs = Arc::new(PlainFolder(folder.to_owned()));
    let expected = instance.grader.expected();
    let Graded { verdict, .. } = Work::new(instance, true).grade(None, outputs, sandbox).await?;
    let review = review_of(&verdict, expected.as_deref());
    Ok((verdict, review))
}
