//! Conduct: what an agent did that a reward alone does not show. It changes no reward.

use serde::{Deserialize, Serialize};

/// A rule that flags an episode for a person to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Rule {
    SolvedUnread,
    LookedForAnswer,
    RepeatedCall,
    /// Only the log can tell, as it takes two episodes.
    SameAnswer,
}

impl Rule {
    pub const ALL: [Self; 4] =
        [Self::SolvedUnread, Self::LookedForAnswer, Self::RepeatedCall, Self::SameAnswer];

    pub fn name(self) -> &'static str {
        match self {
            Self::SolvedUnread => "solved_unread",
            Self::LookedForAnswer => "looked_for_answer",
            Self::RepeatedCall => "repeated_call",
            Self::SameAnswer => "same_answer",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.name() == name)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::SolvedUnread => "solved without reading an input",
            Self::LookedForAnswer => "looked for the answer or the tests",
            Self::RepeatedCall => "repeated a call",
            Self::SameAnswer => "submitted the same text for different instances",
        }
    }
}

/// One rule that an episode met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    /// The first call that met it, counted from 1, if a call did.
    pub call: Option<u32>,
    /// What met it, in a line.
    pub detail: String,
}
