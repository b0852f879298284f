//! What the audit needs of an instance whose rules are drawn.

use super::Solution;

/// A rule and its variant, by their places in the family's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub rule: usize,
    pub variant: usize,
}

pub trait DrawnRules: Send + Sync {
    fn choices(&self) -> &[Choice];

    /// What an agent would hand in that applied `choices` to this instance's data, names and constants.
    fn solve_by(&self, choices: &[Choice]) -> Solution;

    /// Each way to read these rules for an agent that knows the train split's alone: it leaves out a
    /// held-out variant, or takes it for one that it knows.
    fn as_trained(&self) -> Vec<Vec<Choice>>;
}
