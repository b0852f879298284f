//! Plays a logged episode's actions again, here, and compares the replies.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde_json::Value;
use tokio::time::timeout;

use super::playing::generate;
use crate::desks::Catalog;
use crate::interface::{Envelope, Interface, ToolOptions, mcp};
use crate::sandbox::Sandbox;
use crate::store::Transcript;

const DEADLINE: Duration = Duration::from_secs(600);

#[derive(Debug, Serialize)]
pub struct Comparison {
    /// 0 is the reset.
    pub step: u32,
    pub tool: String,
    pub is_same: bool,
    pub logged: Seen,
    pub replayed: Seen,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Seen {
    pub observation: Value,
    pub reward: f64,
}

impl Comparison {
    fn new(step: u32, tool: &str, logged: Seen, replayed: Seen) -> Self {
        Self { step, tool: tool.to_owned(), is_same: logged == replayed, logged, replayed }
    }
}

/// Steps that got an error are left out: they changed nothing.
pub async fn replay(transcript: Transcript, catalog: &Catalog, sandbox: &Sandbox) -> Result<Vec<Comparison>> {
    let Transcript { episode: row, reset_observation, steps } = transcript;
    ensure!(!row.pruned, "the transcript of episode {} was pruned, so there is nothing to replay", row.id);
    let observation = reset_observation.with_context(|| {
        format!("episode {} has no first observation, so there is nothing to replay", row.id)
    })?;
    let (task, _) = catalog.find(&row.task_id)?;
    ensure!(
        task.version == row.family_version,
        "the episode played version {} of {}, and this build has version {}",
        row.family_version,
        task.id,
        task.version
    );
    let interface =
        Interface::from_name(&row.interface).context("this build lacks the episode's interface")?;
    let instance = generate(task.clone(), row.seed).await.map_err(|fault| anyhow!(fault))?;
    let options = ToolOptions { plain_names: row.plain_names, native_tools: row.native_tools };
    let (mut episode, briefing) = interface.start(task.clone(), row.seed, instance, options)?;
    let seen = |Envelope { observation, reward, .. }| Seen { observation, reward };
    let mut comparisons =
        vec![Comparison::new(0, "reset", Seen { observation, reward: 0.0 }, seen(briefing))];
    let mut knows_plain_names = false;
    for step in steps {
        if let (Some(action), Some(observation), Some(reward)) = (step.action, step.observation, step.reward)
        {
            if mcp::is_list_tools(&action) {
                knows_plain_names = true;
                continue;
            }
            let read = row.dialect().read_action(&action);
            let read = if knows_plain_names { read.by_either_name() } else { read };
            let replayed = timeout(DEADLINE, interface.step(&mut episode, &action, &read, sandbox)).await?;
            let replayed = seen(replayed.with_context(|| format!("step {}", step.number))?);
            let tool = row.dialect().logged_call(&action).map(|call| call.tool).unwrap_or_default();
            comparisons.push(Comparison::new(step.number, &tool, Seen { observation, reward }, replayed));
        }
    }
    Ok(comparisons)
}
