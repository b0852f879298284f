//! One call of a function, and what it comes to.

use serde_json::Value;

use super::outcome::Outcome;

#[derive(Debug)]
pub struct Case {
    /// An array, an item for each parameter.
    pub arguments: Value,
    pub outcome: Outcome,
}

/// A call that the agent is shown, with the name of its function.
pub type Example = (&'static str, Case);
