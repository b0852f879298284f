//! An episode played through an interface.

use std::sync::Arc;

use serde_json::Value;

use super::{Envelope, Interface, Invalid, mcp};
use crate::episode::{Action, Ending, Episode, Shared};
use crate::sandbox::Sandbox;
use crate::task::{RunnerError, Task};

pub struct Game {
    pub episode: Episode,
    interface: Interface,
    /// The interface's own part of the state.
    state: Value,
    /// The reward of an ending whose own reply was never sent. The next reply carries it.
    pub unpaid: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error("the {interface} interface does not serve {task_id}; add /tools to the base URL")]
pub struct NotServed {
    interface: &'static str,
    task_id: String,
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
    ) -> anyhow::Result<(Self, Envelope)> {
        let shared = Arc::new(task.generate(seed)?.into());
        Ok(Self::join(interface, task, seed, shared, plain_names)?)
    }

    /// Starts on the seed's instance, which other games may be playing too.
    pub fn join(
        interface: Interface,
        task: Arc<Task>,
        seed: u64,
        shared: Arc<Shared>,
        plain_names: bool,
    ) -> Result<(Self, Envelope), NotServed> {
        let dialect = interface.dialect();
        let toolbox = dialect
            .toolbox(&task, seed, plain_names)
            .ok_or_else(|| NotServed { interface: dialect.name(), task_id: task.id.clone() })?;
        let (episode, briefing) = Episode::join(task, shared, toolbox);
        let observation = dialect.brief(&episode, briefing);
        let state = dialect.state(Some((&Value::Null, &observation)));
        Ok((
            Self { episode, interface, state, unpaid: None },
            Envelope { observation, reward: 0.0, done: false, mistake: None },
        ))
    }

    pub fn translate(&self, action: &Value) -> Result<Action, Invalid> {
        if mcp::is_call_tool(action) {
            Ok(mcp::read_action(action))
        } else {
            self.interface.dialect().read_action(action)
        }
    }

    /// `translated` is what `translate` made of `action`.
    pub async fn step(
        &mut self,
        action: &Value,
        translated: Result<Action, Invalid>,
        sandbox: &Sandbox,
    ) -> Result<Envelope, StepError> {
        let dialect = self.interface.dialect();
        let is_mcp = mcp::is_call_tool(action);
        let translated = translated.map_err(StepError::Invalid)?;
        let was_open = self.episode.ending().is_none();
        let mut reply = self.episode.act(&translated, sandbox).await?;
        if let Some(unpaid) = self.unpaid.take() {
            reply.reward = unpaid;
        }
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

    /// Whether it has ended, and no reward is still to be sent.
    pub fn is_settled(&self) -> bool {
        self.episode.ending().is_some() && self.unpaid.is_none()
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
