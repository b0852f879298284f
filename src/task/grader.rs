//! How a submission becomes a verdict.

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;

use super::{AnswerType, Files, Numbers, OutputFile, Suite, Tree, WorkGrader, World};

#[derive(Debug)]
pub enum Grader {
    /// Reads the answer as its type and compares.
    Answer { answer_type: AnswerType, expected: String },
    /// Reads the answer as a JSON object, and compares.
    Json { numbers: Numbers, expected: String },
    /// Reads the answer as the text of a file, and compares.
    Output { file: OutputFile, expected: String },
    /// Runs the answer as a program.
    Program(Box<dyn ProgramGrader>),
    /// Takes no answer, and judges its own state.
    World(Box<dyn World>),
    /// Takes no answer, and judges the workspace.
    Work(Arc<dyn WorkGrader>),
    /// Takes no answer, and runs the task's own tests on the workspace.
    Suite(Arc<Suite>),
}

/// Judges source code by the plain data that it returns. `Debug` must show all that the verdict
/// depends on: the snapshot of instance hashes reads it.
#[async_trait]
pub trait ProgramGrader: Debug + Send + Sync {
    async fn grade(&self, source: &str, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError>;

    fn need(&self) -> Need {
        Need::Scripts
    }

    /// Where the answer is a named file: it is then submitted as `{name: text}`, or left under that name.
    fn file_name(&self) -> Option<&'static str> {
        None
    }
}

/// A part of the sandbox that an episode cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Scripts,
    Flask,
    Shell,
    Notebooks(super::NotebookKind),
}

/// Runs untrusted Python for a grader. Give it inputs only, never an expected value.
#[async_trait]
pub trait CodeRunner: Sync {
    /// Runs `script` in a new folder that holds `files`.
    async fn run_python(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError>;

    /// Runs `script` with Flask at hand, in a new folder that holds `tree`. It can read all of that, and
    /// can neither write anything nor start a thread.
    async fn run_flask(&self, script: &str, tree: &Tree) -> Result<ProgramOutcome, RunnerError>;
}

#[derive(Debug)]
pub enum ProgramOutcome {
    /// It exited with code 0. Holds its standard output and error, merged.
    Printed(Vec<u8>),
    /// It crashed or hit a limit. This is the submission's doing, and must score 0.
    Failed(String),
}

/// Why code could not be run at all. An agent cannot cause either, and neither is ever a score.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RunnerError {
    /// The machine lacks room for now. Nothing has taken effect, so the call can be tried again.
    #[error("the machine has no room to run code")]
    Busy,
    #[error("the sandbox failed: {0}")]
    Fault(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub reward: f64,
    /// For the log, never for the agent.
    pub reason: String,
    /// The wrong method whose result the answer matches.
    pub decoy: Option<&'static str>,
}

impl Verdict {
    pub fn solved(reason: impl Into<String>) -> Self {
        Self { reward: 1.0, reason: reason.into(), decoy: None }
    }

    pub fn wrong(reason: impl Into<String>) -> Self {
        Self { reward: 0.0, reason: reason.into(), decoy: None }
    }

    pub fn is_solved(&self) -> bool {
        self.reward >= 1.0
    }
}
