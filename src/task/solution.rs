//! Ways to play an instance: its reference, which scores 1, and its decoys, which do not.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::sandbox::Script;

/// Always accepted and never listed: trainers send it to force an end.
pub const END_EPISODE: &str = "end_episode";

/// One tool call. The first observation lists the tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// The tool's name, exactly as listed.
    pub tool: String,
    /// Its arguments, by name.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub args: Map<String, Value>,
}

fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl ToolCall {
    /// `arguments` is a JSON object.
    pub fn new(tool: &str, arguments: Value) -> Self {
        let Value::Object(args) = arguments else { return Self { tool: tool.into(), args: Map::new() } };
        Self { tool: tool.into(), args }
    }

    pub fn end_episode() -> Self {
        Self::new(END_EPISODE, json!({}))
    }
}

/// Calls to make, and then an answer to hand in.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    /// Under the tools' plain names.
    pub calls: Vec<ToolCall>,
    /// As the answer's file would hold it, or as `Grader::calls_to_give` reads it.
    pub answer: Option<String>,
    /// The audit runs these in place of the calls, one for each step, as they may need files that no agent has.
    pub scripts: Vec<Arc<Script>>,
}

impl Solution {
    pub fn answer(answer: impl ToString) -> Self {
        Self { answer: Some(answer.to_string()), ..Self::default() }
    }

    pub fn calls(calls: Vec<ToolCall>) -> Self {
        Self { calls, ..Self::default() }
    }

    /// One shell command.
    pub fn command(command: &str) -> Self {
        Self::calls(vec![ToolCall::new("bash", json!({"command": command}))])
    }

    /// The answer, or else the first shell command.
    pub fn text(&self) -> &str {
        let command = || self.calls.first()?.args.get("command")?.as_str();
        self.answer.as_deref().or_else(command).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.answer.is_none() && self.scripts.is_empty()
    }

    /// Does no work, and hands in an empty answer if this hands in any.
    pub fn emptied(&self) -> Self {
        Self { answer: self.answer.as_ref().map(|_| String::new()), ..Self::default() }
    }
}

impl From<String> for Solution {
    fn from(answer: String) -> Self {
        Self::answer(answer)
    }
}

/// What a named wrong method would do.
#[derive(Clone, Debug)]
pub struct Decoy {
    /// Completes "The agent ...", and reads the same in every instance, so that it can be counted.
    pub method: String,
    pub solution: Solution,
}

impl Decoy {
    /// A method that comes to `answer`.
    pub fn new(method: &str, answer: impl ToString) -> Self {
        Self::playing(method, Solution::answer(answer))
    }

    pub fn playing(method: &str, solution: Solution) -> Self {
        Self { method: method.to_owned(), solution }
    }
}
