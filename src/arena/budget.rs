//! The limits that a submission asks for, task by task.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::contract::{MAX_CALLS, MAX_EPISODE_S, MAX_TOKENS};
use super::task_list::ListedTask;
use crate::episode::Toolbox;
use crate::interface::Interface;
use crate::task::{Reply, Split};

/// A container's start, and a reset that waits until its deadline.
const RESET_S: u64 = 180;
const VERIFIER_S: u64 = 120;
/// Above the server's own deadline, so that the server is the one to name a slow call.
const TOOL_S: u64 = 70;
const MIN_ROLLOUT_S: u64 = 1200;
/// The trainer's own words around the schema, which are not published.
const SYSTEM_TOKENS: u64 = 512;
/// A chat template's marks around an action and its observation.
const TURN_TOKENS: u64 = 16;
/// For reading files and running scripts, which the reference skips.
const WORK_TOKENS: u64 = 4096;
const WORK_TURNS: u64 = 4;
/// For what each of the solution's calls returns. A job in the office's company makes dozens of look-ups.
const OUTPUT_TOKENS: u64 = 128;
const ROUNDING: u64 = 256;

#[derive(Clone, Copy, Default)]
struct Tokens {
    /// The system prompt and the first observation.
    prompt: u64,
    /// Its actions and their observations.
    reference: u64,
    /// What an observation costs before it has any output.
    turn: u64,
}

impl Tokens {
    /// The completion that the reference and the work on the way to it take.
    fn wanted(&self) -> u64 {
        (self.reference + WORK_TOKENS + WORK_TURNS * self.turn).next_multiple_of(ROUNDING)
    }
}

/// Whether the Arena's context has room for the task's prompt, its solution and the work on the way.
pub fn fits(listed: &ListedTask, interface: Interface) -> Result<bool> {
    let tokens = measure(listed, interface)?;
    Ok(tokens.prompt + tokens.wanted() <= MAX_TOKENS)
}

/// One of the submission's `tasks`.
pub fn limits(listed: &ListedTask, interface: Interface, least_completion: u64) -> Result<Value> {
    let tokens @ Tokens { prompt, reference, .. } = measure(listed, interface)?;
    let room = MAX_TOKENS.saturating_sub(prompt);
    ensure!(
        reference <= room,
        "{} needs about {} tokens for its prompt and reference solution, and the Arena allows {MAX_TOKENS}; \
         leave it out of --tasks",
        listed.id(),
        prompt + reference
    );
    let completion = tokens.wanted().max(least_completion).min(room);
    let calls = u64::from(listed.task.budget_calls);
    Ok(json!({
        "task_id": listed.id(),
        "split": listed.instance.map_or(Split::Train, Split::of),
        "reset_wall_s": RESET_S,
        "rollout_wall_s": (calls * TOOL_S).clamp(MIN_ROLLOUT_S, MAX_EPISODE_S - RESET_S - VERIFIER_S),
        "verifier_wall_s": VERIFIER_S,
        "tool_wall_s": TOOL_S,
        // One more, in case the finish action counts.
        "tool_calls_total": (calls + 1).min(MAX_CALLS),
        "tool_calls_per_minute": 60,
        "completion_tokens": completion,
        "context_tokens": (prompt + completion).next_multiple_of(ROUNDING).min(MAX_TOKENS),
        // A command at its limit, a grader and the server.
        "memory_gib": 4,
        "cpu_floor_vcpus": 1,
        "workspace_gib": 2,
    }))
}

/// The most that any sample instance needs.
fn measure(listed: &ListedTask, interface: Interface) -> Result<Tokens> {
    let (task, mut most) = (&listed.task, Tokens::default());
    for seed in listed.sample_seeds() {
        let instance = task.generate_for_owner(seed)?;
        let (episode, first) = interface.start(task.clone(), seed, instance.clone(), Default::default())?;
        let empty = interface.dialect().observe(&episode, &json!({}), Reply::done(""));
        let turn = TURN_TOKENS + estimate(&empty);
        // Drawn rules take more work than the allowance for it, and the worked solution shows how much.
        let worked = instance.worked.as_ref().filter(|_| task.draws_rules());
        let calls = Toolbox::plain(instance.tools.clone())
            .calls_for(&instance, worked.unwrap_or(&instance.reference));
        most = Tokens {
            prompt: most.prompt.max(prompt_tokens(&interface.schemas().action, &first.observation)),
            reference: most
                .reference
                .max(calls.iter().map(|call| estimate(&json!(call)) + turn + OUTPUT_TOKENS).sum()),
            turn: most.turn.max(turn),
        };
    }
    Ok(most)
}

pub fn prompt_tokens(action_schema: &Value, first_observation: &Value) -> u64 {
    SYSTEM_TOKENS + estimate(action_schema) + estimate(first_observation)
}

/// Errs high: a token for every two letters or spaces in a row, and for every other byte.
fn estimate(value: &Value) -> u64 {
    let is_prose = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b' ';
    let text = value.to_string();
    let runs = text.as_bytes().chunk_by(|one, next| is_prose(one) && is_prose(next));
    runs.map(|run| run.len().div_ceil(2) as u64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_marks_and_the_bytes_of_other_scripts_each_cost_a_token() {
        assert_eq!(estimate(&json!(12345)), 5);
        assert_eq!(estimate(&json!("a b c")), 2 + 3);
        assert_eq!(estimate(&json!("日\n")), 2 + 3 + 2);
    }
}
