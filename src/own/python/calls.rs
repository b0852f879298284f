//! The requests that a family's process answers. `sandbox/programs/family/` is the other end.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::sandbox::{FamilyOutput, FamilyRunner, Reads, RunnerError};
use crate::task::ToolCall;
use crate::text::clip;

const MAX_TRACEBACK_CHARS: usize = 8000;

#[derive(Serialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Request<'a> {
    Describe,
    Generate { level: u8, seed: String },
    CallTool { name: &'a str, arguments: &'a Map<String, Value>, state: &'a PackedState },
    Grade { submitted: &'a Value, answer: &'a Value, state: &'a PackedState, folder: &'a str },
    FindPlan { plans: Vec<&'a [ToolCall]>, start: &'a PackedState, end: &'a PackedState },
}

/// An episode's state. Only the family's own process can read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackedState {
    pickle: Arc<str>,
    pub is_over: bool,
}

/// The family's own code did not return.
#[derive(Debug)]
pub struct Failure {
    /// Completes "grade ...", and quotes nothing, so that it can be counted.
    pub cause: String,
    /// The traceback, after what the call printed.
    pub details: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum LastLine<T> {
    Returned(T),
    Raised(String),
    Unloaded(String),
}

/// The outer error is never the doing of the family's function, nor of its arguments.
pub type Called<T> = Result<Result<T, Failure>, RunnerError>;

pub async fn call<T: DeserializeOwned>(
    runner: &FamilyRunner,
    request: &Request<'_>,
    reads: Reads<'_>,
) -> Called<T> {
    read_reply(runner, runner.run(&json!(request).to_string(), reads).await?)
}

/// As `call`, with what the function printed before it returned.
pub async fn call_and_listen<T: DeserializeOwned>(
    runner: &FamilyRunner,
    request: &Request<'_>,
    reads: Reads<'_>,
) -> Called<(T, String)> {
    let output = runner.run(&json!(request).to_string(), reads).await?;
    let (printed, _) = output.text.rsplit_once('\n').unwrap_or_default();
    let printed = runner.hide_path(printed.trim());
    Ok(read_reply(runner, output)?.map(|value| (value, printed)))
}

pub fn call_blocking<T: DeserializeOwned>(runner: &Arc<FamilyRunner>, request: &Request<'_>) -> Called<T> {
    read_reply(runner, runner.run_blocking(json!(request).to_string())?)
}

fn read_reply<T: DeserializeOwned>(runner: &FamilyRunner, output: FamilyOutput) -> Called<T> {
    let failure = |cause: String, details: &str| {
        let details = clip(runner.hide_path(details).trim(), MAX_TRACEBACK_CHARS);
        Ok(Err(Failure { cause, details }))
    };
    if let Some(complaint) = output.ending.complaint() {
        return failure(format!("did not finish: {complaint}"), &output.text);
    }
    let (printed, last_line) = output.text.rsplit_once('\n').unwrap_or((&output.text, ""));
    match serde_json::from_str(last_line) {
        Ok(LastLine::Returned(value)) => Ok(Ok(value)),
        Ok(LastLine::Raised(traceback)) => {
            failure("failed".into(), &format!("{}\n{traceback}", printed.trim_end()))
        }
        Ok(LastLine::Unloaded(cause)) => Err(RunnerError::Fault(runner.hide_path(&cause))),
        Err(error) => failure("gave no result".into(), &format!("{}\n{error}", output.text)),
    }
}

impl Failure {
    /// For the log. `function` is what was called.
    pub fn in_full(&self, function: &str) -> String {
        format!("{function} {}\n{}", self.cause, self.details)
    }
}
