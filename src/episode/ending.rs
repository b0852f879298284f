//! How an episode ends.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conduct::Finding;
use super::review::Review;
use crate::task::Verdict;
use crate::text::{clip, text_of};

const MAX_ANSWER_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Outcome {
    Solved,
    Wrong,
    OutOfCalls,
    GaveUp,
    /// The client left, idled out or reset again.
    Abandoned,
    /// A fault that the agent cannot cause.
    Error,
}

impl Outcome {
    pub const ALL: [Self; 6] =
        [Self::Solved, Self::Wrong, Self::OutOfCalls, Self::GaveUp, Self::Abandoned, Self::Error];

    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Wrong => "wrong",
            Self::OutOfCalls => "out_of_calls",
            Self::GaveUp => "gave_up",
            Self::Abandoned => "abandoned",
            Self::Error => "error",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.name() == name)
    }

    /// Whether the episode has a reward and counts in solve rates.
    pub fn is_scored(self) -> bool {
        !matches!(self, Self::Abandoned | Self::Error)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    pub reward: Option<f64>,
    pub reason: String,
    pub decoy: Option<String>,
    /// Shortened for lists. The transcript has all of it.
    pub answer: Option<String>,
    /// What went wrong in the task's own code, such as its tracebacks. Only the owner may see it.
    pub flag: Option<String>,
    pub review: Review,
    pub conduct: Vec<Finding>,
    /// A hash of all that was handed in, where two instances would hardly have the same right answer.
    pub answer_hash: Option<i64>,
}

impl Ending {
    /// An ending that no grader had a part in.
    pub fn ungraded(outcome: Outcome, reason: &str) -> Self {
        Self {
            outcome,
            reward: outcome.is_scored().then_some(0.0),
            reason: reason.to_owned(),
            decoy: None,
            answer: None,
            flag: None,
            review: Review::default(),
            conduct: Vec::new(),
            answer_hash: None,
        }
    }

    /// `unsolved` is the outcome unless the verdict is that it was solved.
    pub fn graded(verdict: Verdict, answer: Option<&Value>, unsolved: Outcome) -> Self {
        Self {
            outcome: if verdict.is_solved() { Outcome::Solved } else { unsolved },
            reward: Some(verdict.reward),
            reason: verdict.reason,
            decoy: verdict.decoy,
            answer: answer.map(|answer| clip(&text_of(answer), MAX_ANSWER_CHARS)),
            flag: verdict.flag,
            review: Review::default(),
            conduct: Vec::new(),
            answer_hash: None,
        }
    }

    /// Puts the failure of one of the episode's tools before any of its grader.
    pub fn with_earlier_flag(self, earlier: Option<&str>) -> Self {
        let flag = match (earlier, &self.flag) {
            (Some(earlier), Some(own)) => Some(format!("{earlier}\n\n{own}")),
            (Some(earlier), None) => Some(earlier.to_owned()),
            (None, own) => own.clone(),
        };
        Self { flag, ..self }
    }
}
