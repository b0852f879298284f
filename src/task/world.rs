//! Tasks that are won by changing a state through commands of their own, and not by an answer.

use std::fmt::Debug;

use serde_json::{Map, Value};

use super::Verdict;

/// One of a world's tools.
#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    pub name: &'static str,
    pub purpose: &'static str,
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    /// Values for the first arguments, each as JSON.
    pub example: &'static [&'static str],
}

/// Its reference and its decoys are JSON lists of `{tool, args}`. `Debug` must show all that a verdict
/// depends on.
pub trait World: Debug + Send + Sync {
    /// `arguments` are in the command's order, with null for one left out. An error tells the agent how
    /// to mend the call, and has changed nothing.
    fn apply(&mut self, command: &Command, arguments: &[&Value]) -> Result<String, String>;

    fn standing(&self) -> Standing;

    /// A copy for one episode to change.
    fn copy(&self) -> Box<dyn World>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// What ending now would earn. The episode ends once this is solved.
    pub verdict: Verdict,
    /// Progress in [0, 1], which only some interfaces pay.
    pub score: f64,
    /// The state, for an interface that shows it.
    pub view: Map<String, Value>,
}
