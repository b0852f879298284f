//! Plays a solution in a real episode.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::timeout;

use crate::episode::{Action, Episode, Toolbox};
use crate::sandbox::{Sandbox, blocking};
use crate::task::{Instance, Solution, Task, ToolCall};

/// Far more than any grading needs. An audit has no client to keep waiting.
const DEADLINE: Duration = Duration::from_secs(600);

pub struct Played {
    pub reward: f64,
    /// The verdict's reason, and what went wrong on the way.
    pub account: String,
}

/// An error is a fault for the report.
pub async fn generate(task: Arc<Task>, seed: u64) -> Result<Arc<Instance>, String> {
    let generated =
        blocking(move || task.generate(seed).map_err(|error| error.traceback.unwrap_or(error.message))).await;
    generated.unwrap_or_else(|panic| Err(panic.to_string())).map_err(|cause| format!("seed {seed}: {cause}"))
}

/// Plays under the instance's own tool names.
pub async fn play(
    task: &Arc<Task>,
    seed: u64,
    instance: &Arc<Instance>,
    solution: &Solution,
    sandbox: &Sandbox,
) -> Result<Played> {
    let toolbox = Toolbox::for_seed(task, instance.tools.clone(), seed, false);
    let calls = if solution.script.is_some() { Vec::new() } else { toolbox.calls_for(instance, solution) };
    let (mut episode, _) = Episode::start(task.clone(), instance.clone(), toolbox);
    let mut first_failure = None;
    if let Some(script) = &solution.script {
        first_failure = episode.run_script(script, sandbox).await?;
    }
    for call in calls.into_iter().chain([ToolCall::end_episode()]) {
        let reply = timeout(DEADLINE, episode.act(&Action::Call(call), sandbox)).await??;
        if reply.mistake.is_some() && first_failure.is_none() {
            first_failure = Some(reply.into_text());
        }
        if episode.ending().is_some() {
            break;
        }
    }
    let ending = episode.ending().context("submitting did not end the episode")?;
    let mut account = ending.reason.clone();
    if let Some(failure) = first_failure {
        account += &format!("; solving: {}", failure.trim_end());
    }
    if let Some(flag) = &ending.flag {
        account += &format!("; {}", flag.trim_end());
    }
    Ok(Played { reward: ending.reward.unwrap_or(0.0), account })
}
