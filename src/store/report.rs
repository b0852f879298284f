//! What only a model's driver knows of a step. It goes to the log, and has no part in the reward.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::episode::Outcome;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelReport {
    /// What the model wrote. None where there was no room left to ask it.
    pub reply: Option<String>,
    /// Its thinking, where the endpoint sends that apart.
    pub reasoning: Option<String>,
    /// So far: the model's replies, and every observation after the first.
    pub completion_tokens: Option<u32>,
    /// The whole conversation so far.
    pub context_tokens: Option<u32>,
    /// Set where the action is the driver's finishing one, and not the model's.
    pub cutoff: Option<Cutoff>,
    /// The cutoff, in words.
    pub detail: Option<String>,
    /// Whether the model made this call in the same turn as the step before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub same_turn: bool,
    /// A turn with native calls as the endpoint gave it, from which a screening resumes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cutoff {
    MalformedReply,
    OutOfTokens,
}

/// Why a model's episode ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Cause {
    Solved,
    Wrong,
    GaveUp,
    OutOfCalls,
    OutOfTokens,
    MalformedReply,
}

impl Cause {
    pub const ALL: [Self; 6] =
        [Self::Solved, Self::Wrong, Self::GaveUp, Self::OutOfCalls, Self::OutOfTokens, Self::MalformedReply];

    /// `None` for an episode without a reward. Work that was right when it was cut off is solved.
    pub fn of(outcome: Outcome, cutoff: Option<Cutoff>) -> Option<Self> {
        Some(match (outcome, cutoff) {
            (Outcome::Abandoned | Outcome::Error, _) => return None,
            (Outcome::Solved, _) => Self::Solved,
            (_, Some(Cutoff::MalformedReply)) => Self::MalformedReply,
            (_, Some(Cutoff::OutOfTokens)) => Self::OutOfTokens,
            (Outcome::Wrong, None) => Self::Wrong,
            (Outcome::GaveUp, None) => Self::GaveUp,
            (Outcome::OutOfCalls, None) => Self::OutOfCalls,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Wrong => "wrong",
            Self::GaveUp => "gave_up",
            Self::OutOfCalls => "out_of_calls",
            Self::OutOfTokens => "out_of_tokens",
            Self::MalformedReply => "malformed_reply",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cause| cause.name() == name)
    }

    pub fn words(self) -> String {
        self.name().replace('_', " ")
    }
}
