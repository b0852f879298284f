//! An agent that is no model: it generates the instance itself, and submits the reference or a decoy.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::episode::Toolbox;
use crate::remote::Remote;
use crate::sandbox::blocking;
use crate::store::SCRIPTED_RUN;
use crate::task::{Stream, Task, ToolCall, instance_id};
use crate::tools::pages::shortest_file;

/// One instance, and how it is to be played.
pub struct GroupPlan<'a> {
    pub task: &'a Arc<Task>,
    pub seed: u64,
    pub run: &'a str,
    pub step: u32,
    pub size: u32,
    /// Of submitting the reference, at each attempt.
    pub chance: f64,
    /// Before each submission, so that a person can watch.
    pub pause: Duration,
    pub choices: Stream,
}

/// Plays the attempts in turn, calling `progress` after each, and returns how many were solved.
pub async fn play(remote: &Remote, mut plan: GroupPlan<'_>, progress: impl Fn()) -> Result<u32> {
    let (task, seed) = (plan.task.clone(), plan.seed);
    let instance = blocking(move || task.generate_for_owner(seed)).await??;
    let toolbox = Toolbox::for_seed(plan.task, instance.tools.clone(), plan.seed, false);
    let first_look = toolbox.find_plain("read_file").and(shortest_file(&instance.files));
    let task_id = instance_id(&plan.task.id, plan.seed);
    let group = format!("step-{}", plan.step);
    let reset = json!({"task_id": task_id, "run": plan.run, "step": plan.step, "group": group, "episode_id": SCRIPTED_RUN});
    let (mut session, mut solved) = (None, 0);
    for _ in 0..plan.size {
        // A full server may have given the finished session's place away.
        let id = match remote.reset(session.as_deref(), &reset).await {
            Err(_) if session.is_some() => remote.reset(None, &reset).await?,
            started => started?,
        };
        if let Some(name) = first_look {
            remote.step(&id, &toolbox.call("read_file", [name])).await?;
        }
        tokio::time::sleep(plan.pause).await;
        let is_right = plan.choices.chance(plan.chance);
        let solution = if is_right {
            instance.reference.clone()
        } else if instance.decoys.is_empty() {
            instance.reference.emptied()
        } else {
            plan.choices.pick(&instance.decoys).solution
        };
        let mut reward = 0.0;
        for call in toolbox.calls_for(&instance, &solution).into_iter().chain([ToolCall::end_episode()]) {
            if let Some(last_reward) = remote.step(&id, &call).await? {
                reward = last_reward;
                break;
            }
        }
        ensure!(
            (reward == 1.0) == is_right,
            "{task_id} gave {} a reward of {reward}; is the server the same version as this program?",
            if is_right { "the reference" } else { "a decoy" }
        );
        solved += u32::from(is_right);
        session = Some(id);
        progress();
    }
    Ok(solved)
}
