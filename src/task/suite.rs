//! A task that brings its own tests, as a Harbor folder does.

use std::time::Duration;

use serde_json::Value;

use super::{Outputs, Rejection, Tree, Verdict};

const MAX_REWARD_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct Suite {
    /// What the agent starts with.
    pub workspace: Tree,
    /// Shell text that goes before each of the agent's commands.
    pub preamble: String,
    pub tests: Script,
    pub solution: Option<Script>,
}

/// A command, and a folder that exists only while it runs.
#[derive(Debug)]
pub struct Script {
    pub command: String,
    pub folder: Tree,
    pub wall: Duration,
}

/// What the tests left in `logs`. Where that is no reward, the reason starts with "flagged".
pub fn read_reward(logs: &dyn Outputs) -> std::io::Result<Verdict> {
    let read = |name| match logs.text(name, MAX_REWARD_BYTES) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned())),
        Err(Rejection::Wrong(_)) => Ok(None),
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

pub fn flagged(cause: &str) -> Verdict {
    Verdict::wrong(format!("flagged: {cause}"))
}

/// The key `reward`, or else the only key.
fn reward_in(json: &str) -> Option<f64> {
    match serde_json::from_str(json).ok()? {
        Value::Object(rewards) if rewards.len() == 1 => rewards.values().next()?.as_f64(),
        Value::Object(rewards) => rewards.get("reward")?.as_f64(),
        other => other.as_f64(),
    }
}
