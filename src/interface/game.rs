//! An episode played through an interface.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use super::{Envelope, Interface, Invalid, mcp};
use crate::episode::{Ending, Episode};
use crate::sandbox::Sandbox;
use crate::task::{GenerationError, RunnerError, Task};

pub struct Game {
    pub episode: Episode,
    interface: Interface,
    /// The interface's own part of the state.
    state: Value,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the {interface} interface does not serve {task_id}; add /tools to the base URL")]
    NotServed { interface: &'static str, task_id: String },
    #[error(transparent)]
    Generation(#[from] GenerationError),
}

#[derive(Debug, thiserror::Error)]
pub enum StepError {
    #[error("{0}")]
    Invalid(Invalid),
    #[error(transparent)]
    Runner(#[from] RunnerError),
}

impl Game {
    pub fn start(
        interface: Interface,
        task: Arc<Task>,
        seed: u64,
        plain_names: bool,
    ) -> Result<(Self, Envelope), StartError> {
        let dialect = interface.dialect();
        let toolbox = dialect
            .toolbox(&task, seed, plain_names)
            .ok_or_else(|| StartError::NotServed { interface: dialect.name(), task_id: task.id.clone() })?;
        let (episode, briefing) = Episode::start(task, seed, toolbox)?;
        let observation = dialect.brief(&episode, briefing);
        let state = dialect.state(Some((&Value::Null, &observation)));
        Ok((
            Self { episode, interface, state },
            Envelope { observation, reward: 0.0, done: false, mistake: None },
        ))
    }

    pub async fn step(
        &mut self,
        action: &Value,
        sandbox: &Sandbox,
        deadline: Instant,
    ) -> Result<Envelope, StepError> {
        let dialect = self.interface.dialect();
        let is_mcp = mcp::is_call_tool(action);
        let translated = if is_mcp { Ok(mcp::read_action(action)) } else { dialect.read_action(action) };
        let translated = translated.map_err(StepError::Invalid)?;
        let was_open = self.episode.ending().is_none();
        let reply = self.episode.act(&translated, sandbox, deadline).await?;
        let (reward, mistake) =
            (self.running_score().filter(|_| was_open).unwrap_or(reply.reward), reply.mistake);
        let observation = if is_mcp {
            mcp::observe(&self.episode, action, reply, reward)
        } else {
            dialect.observe(&self.episode, action, reply)
        };
        if was_open && !is_mcp {
            self.state = dialect.state(Some((action, &observation)));
        }
        Ok(Envelope { observation, reward, done: self.episode.ending().is_some(), mistake })
    }

    /// With the reward that this interface paid last.
    pub fn ending(&self) -> Option<Ending> {
        let ending = self.episode.ending()?;
        Some(Ending {
            reward: ending.reward.map(|reward| self.running_score().unwrap_or(reward)),
            ..ending.clone()
        })
    }

    /// `None` where the interface pays only at the end.
    pub fn running_score(&self) -> Option<f64> {
        let standing = self.episode.standing().filter(|_| self.interface.dialect().pays_running_score());
        standing.map(|standing| standing.score)
    }

    pub fn state(&self) -> Value {
        self.state.clone()
    }
}
