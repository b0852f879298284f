//! How an episode's work becomes a verdict.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::{Decoy, Standing, State, ToolCall, Verdict};
use crate::sandbox::{Files, Folder, Need, Outputs, RunnerError, Sandbox};

/// Where an answer goes when the agent has a shell and the task names no file.
const ANSWER_FILE: &str = "answer.txt";

/// Judges one instance. Only `grade` has to be written.
#[async_trait]
pub trait Grader: Any + Send + Sync {
    /// Whatever the agent did gets a verdict. After `Busy` this is called again, so it must change nothing.
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError>;

    fn takes(&self) -> Takes {
        Takes::Answer
    }

    /// What would score 1, for the owner. It must be cheap: an episode that gives up asks for it too.
    fn expected(&self) -> Option<String> {
        None
    }

    /// The agent's files that `grade` looks at, which are kept for the owner.
    fn judged(&self) -> Judged {
        match self.takes().answer_file() {
            Some(_) => Judged::AnswerFile,
            None => Judged::Changes,
        }
    }

    /// What an agent would submit to give the answer that a file spells as `text`.
    fn as_submitted(&self, text: &str) -> Value {
        text.into()
    }

    /// The calls that bring about the result that `text` spells, where that is no answer to type but a state or a
    /// binary file. Such a result can then be kept, and tried, as an answer is.
    fn calls_to_give(&self, _text: &str) -> Option<Vec<ToolCall>> {
        None
    }

    /// The part of the sandbox that `grade` uses, if it runs code.
    fn need(&self) -> Option<Need> {
        None
    }

    /// Whether `grade` takes well under a millisecond and never waits, where it runs no code and reads no file.
    fn is_quick(&self) -> bool {
        true
    }

    /// Asked after each call of an episode that has a state.
    fn standing(&self, _: &dyn State) -> Option<Standing> {
        None
    }

    /// For the owner: what an episode changed in its state, a line a change.
    fn changes(&self, _: &dyn State) -> Option<String> {
        None
    }

    /// Whether every decoy fails by a margin, as far as that shows without playing it. If not, the instance
    /// is drawn again.
    fn clearly_rejects(&self, _: &[Decoy]) -> bool {
        true
    }

    /// Which of `guesses` would score 1, or `None` if only playing them can tell.
    fn try_guesses(&self, _: &mut Guesses) -> Option<Vec<bool>> {
        None
    }
}

/// What a grader wants handed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// An answer, without which the episode scores 0.
    Answer,
    /// An answer if the agent gives one. The episode is graded either way.
    AnswerIfAsked,
    /// One of the task's files, submitted as `{name: text}` or edited in place.
    NamedFile(&'static str),
    /// The text of this file, which the instruction tells the agent to write.
    OutputFile(&'static str),
    /// Nothing: it judges the workspace or the state.
    NoAnswer,
}

impl Takes {
    /// The file that holds the answer when the agent has a shell.
    pub fn answer_file(self) -> Option<&'static str> {
        match self {
            Self::Answer | Self::AnswerIfAsked => Some(ANSWER_FILE),
            Self::NamedFile(path) | Self::OutputFile(path) => Some(path),
            Self::NoAnswer => None,
        }
    }

    pub fn requires_answer(self) -> bool {
        !matches!(self, Self::AnswerIfAsked | Self::NoAnswer)
    }
}

/// Which files of a workspace a grader looks at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judged {
    /// The file that `Takes` names, if the answer came from there.
    AnswerFile,
    Paths(Vec<String>),
    /// Any that the agent made or changed.
    Changes,
}

/// What the agent's work wrote when the grader ran it again.
pub struct Rerun {
    pub outputs: Arc<dyn Outputs>,
    pub paths: Vec<String>,
}

/// All that an episode ends with.
pub struct Submission<'a> {
    /// Null if there is none.
    pub answer: &'a Value,
    pub state: Option<&'a dyn State>,
    /// The files that the agent left.
    pub outputs: Arc<dyn Outputs>,
    /// The workspace itself, for a grader that runs something on it. A new one would hold `files`.
    pub folder: &'a mut Folder,
    pub files: &'a Arc<Files>,
    pub decoys: &'a [Decoy],
    /// Whether other episodes play the same instance, so that keeping something for them pays.
    pub is_shared: bool,
    pub sandbox: &'a Sandbox,
    /// A grader that runs the work again says here what that wrote, which is kept for the owner too.
    pub rerun: &'a mut Option<Rerun>,
}

/// Answers that the audit tries on one instance after another.
pub struct Guesses {
    pub answers: Vec<String>,
    /// A grader may leave its reading of the answers here, for the next one that reads them alike.
    pub readings: Option<Box<dyn Any + Send>>,
}
