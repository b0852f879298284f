//! Plays a worked solution as an agent would, and keeps all that the agent would have seen.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::playing::generate;
use crate::episode::{Action, Toolbox};
use crate::interface::{Interface, ToolOptions};
use crate::sandbox::Sandbox;
use crate::store::StepRow;
use crate::task::{Task, ToolCall, parameter_type};
use crate::text::text_of;

/// The first observation and the steps, in the `tools` interface. It is an error unless they solve the instance.
pub async fn demonstrate(
    task: Arc<Task>,
    seed: u64,
    options: ToolOptions,
    sandbox: &Sandbox,
) -> Result<(Value, Vec<StepRow>)> {
    let instance = generate(task.clone(), seed).await.map_err(|fault| anyhow!(fault))?;
    let worked = instance.worked.as_ref().context("it has no worked solution")?;
    let (mut episode, first) = Interface::Tools.start(task, seed, instance.clone(), options)?;
    let mut steps = Vec::new();
    for (number, mut call) in (1..).zip(episode.toolbox().calls_for(&instance, worked)) {
        fit_to_schema(&mut call, episode.toolbox());
        let (sent, started_at) = (json!(call), Timestamp::now());
        let envelope = Interface::Tools.step(&mut episode, &sent, &Action::Call(call), sandbox).await?;
        ensure!(envelope.mistake.is_none(), "its step {number} failed: {}", envelope.observation["output"]);
        steps.push(StepRow {
            number,
            started_at,
            duration_ms: Timestamp::now().duration_since(started_at).as_millis_f64(),
            action: Some(sent),
            observation: Some(envelope.observation),
            reward: Some(envelope.reward),
            error: None,
            report: None,
        });
    }
    let ending = episode.ending().context("its worked solution does not end the episode")?;
    ensure!(ending.reward == Some(1.0), "its worked solution does not solve it: {}", ending.reason);
    Ok((first.observation, steps))
}

/// A tool also takes a number or an object for its text, but a model should learn to keep to the schema.
fn fit_to_schema(call: &mut ToolCall, toolbox: &Toolbox) {
    let Some(spec) = toolbox.specs().find(|spec| spec.name == call.tool) else { return };
    for (name, schema) in spec.parameters() {
        if let Some(value) = call.args.get_mut(name).filter(|_| parameter_type(schema) == Some("string")) {
            *value = text_of(value).into();
        }
    }
}
