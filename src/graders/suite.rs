//! Grades by running a task's own tests on the workspace, as a Harbor folder does.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::sandbox::{Ending, Need, Outputs, Rejection, RunnerError, Script, runner_error};
use crate::task::{Grader, Submission, Takes, Verdict};
use crate::text::clip;

const MAX_REWARD_BYTES: u64 = 1 << 20;
const MAX_FLAGGED_CHARS: usize = 3000;

pub struct Suite {
    pub tests: Arc<Script>,
}

#[async_trait]
impl Grader for Suite {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        let shell = submission.sandbox.shell().await?;
        let (finished, logs) = shell.test(&self.tests, submission.files, submission.folder).await?;
        let mut verdict = match finished.ending {
            Ending::Stopped(limit) => flagged(&format!("the tests {limit}")),
            _ => read_reward(&logs).map_err(runner_error)?,
        };
        let output = finished.into_text();
        if let Some(flag) = &mut verdict.flag {
            *flag = format!("{flag}\n{}", clip(&output, MAX_FLAGGED_CHARS));
        }
        Ok(verdict.explained(if output.trim().is_empty() {
            "The tests printed nothing.".into()
        } else {
            output
        }))
    }

    fn takes(&self) -> Takes {
        Takes::NoAnswer
    }

    fn need(&self) -> Option<Need> {
        Some(Need::Shell)
    }
}

/// What the tests left in `logs`. The verdict is flagged if that is no reward.
fn read_reward(logs: &dyn Outputs) -> std::io::Result<Verdict> {
    let read = |name| match logs.text(name, MAX_REWARD_BYTES) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned())),
        Err(Rejection::Wrong { .. }) => Ok(None),
        Err(Rejection::Io(error)) => Err(error),
    };
    let reward = match (read("reward.json")?, read("reward.txt")?) {
        (Some(json), _) => reward_in(&json),
        (None, Some(text)) => text.parse().ok(),
        (None, None) => return Ok(flagged("the tests wrote no reward")),
    };
    Ok(match reward {
        None => flagged("the reward file does not hold one number"),
        Some(1.0) => Verdict::solved("the tests passed"),
        Some(0.0) => Verdict::wrong("the tests failed"),
        Some(reward) if reward > 0.0 && reward < 1.0 => {
            Verdict { reward, ..Verdict::wrong("the tests passed in part") }
        }
        Some(_) => flagged("the reward is outside 0 to 1"),
    })
}

fn flagged(cause: &str) -> Verdict {
    Verdict::flagged(cause, cause)
}

/// The key `reward`, or else the only key.
fn reward_in(json: &str) -> Option<f64> {
    match serde_json::from_str(json).ok()? {
        Value::Object(rewards) if rewards.len() == 1 => rewards.values().next()?.as_f64(),
        Value::Object(rewards) => rewards.get("reward")?.as_f64(),
        other => other.as_f64(),
    }
}
