//! The interfaces, and how an episode is started and stepped through one.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::{Dialect, Envelope, Schemas, evidence, manager, mcp, terminal, tools};
use crate::episode::{Action, Ending, Episode, Toolbox};
use crate::sandbox::{RunnerError, Sandbox};
use crate::task::{Instance, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    /// Actions are `{tool, args}`.
    Tools,
    /// Actions are `{action_type, command, file_path, content}`.
    Terminal,
    /// Actions are `{action, path, expression, numbers, answer, work}`.
    Evidence,
    /// Actions are `{command, title, priority, deadline, depends_on}`.
    Manager,
}

/// How a model makes its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Calls {
    /// Each reply is one JSON action, as in the OpenEnv Arena.
    Json,
    /// It is sent `tools`, and replies with `tool_calls`.
    Native,
}

impl Calls {
    pub const ALL: [Self; 2] = [Self::Json, Self::Native];

    pub fn of(native_tools: bool) -> Self {
        if native_tools { Self::Native } else { Self::Json }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Native { "native" } else { "json" }
    }
}

/// How a reset asks for its tools.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolOptions {
    pub plain_names: bool,
    pub native_tools: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the {interface} interface does not serve {task_id}; add /tools to the base URL")]
pub struct NotServed {
    interface: &'static str,
    task_id: String,
}

impl Interface {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Terminal, Self::Evidence, Self::Manager];

    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Tools => &tools::Tools,
            Self::Terminal => &terminal::Terminal,
            Self::Evidence => &evidence::Evidence,
            Self::Manager => &manager::Manager,
        }
    }

    /// An episode with native tools keeps the interface's tools and reward, and has no use for its actions.
    pub fn dialect_for(self, native_tools: bool) -> &'static dyn Dialect {
        if native_tools { Self::Tools.dialect() } else { self.dialect() }
    }

    pub fn name(self) -> &'static str {
        self.dialect().name()
    }

    pub fn serves(self, task: &Task) -> bool {
        self.toolbox(task).is_ok()
    }

    /// The tools, by their plain names, that `task` is played with here.
    pub fn toolbox(self, task: &Task) -> Result<Toolbox, NotServed> {
        self.dialect().toolbox(task, &task.tools, 0, true).ok_or_else(|| self.not_served(task))
    }

    fn not_served(self, task: &Task) -> NotServed {
        NotServed { interface: self.name(), task_id: task.id.clone() }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|interface| interface.name() == name)
    }

    pub fn schemas(self) -> Schemas {
        self.dialect().schemas()
    }

    /// Starts an episode on the seed's instance, which other episodes may be playing too.
    pub fn start(
        self,
        task: Arc<Task>,
        seed: u64,
        instance: Arc<Instance>,
        ToolOptions { plain_names, native_tools }: ToolOptions,
    ) -> Result<(Episode, Envelope), NotServed> {
        let toolbox = self.dialect().toolbox(&task, &instance.tools, seed, plain_names);
        let toolbox = toolbox.ok_or_else(|| self.not_served(&task))?.with_native_calls(native_tools);
        let (episode, briefing) = Episode::start(task, instance, toolbox);
        let observation = self.dialect_for(native_tools).brief(&episode, briefing);
        let state = Some(self.dialect().state(Some((&Value::Null, &observation))));
        Ok((episode, Envelope { observation, reward: 0.0, done: false, mistake: None, state }))
    }

    /// `action` is what the episode's dialect made of `sent`.
    pub async fn step(
        self,
        episode: &mut Episode,
        sent: &Value,
        action: &Action,
        sandbox: &Sandbox,
    ) -> Result<Envelope, RunnerError> {
        let was_open = episode.ending().is_none();
        let reply = episode.act(action, sandbox).await?;
        let reward = match self.running_score(episode) {
            Some(score) if was_open => score,
            _ => reply.reward,
        };
        let mistake = reply.mistake;
        let done = episode.ending().is_some();
        if mcp::is_call_tool(sent) {
            let observation = mcp::observe(episode, sent, reply, reward);
            return Ok(Envelope { observation, reward, done, mistake, state: None });
        }
        let observation = self.dialect_for(episode.toolbox().is_native()).observe(episode, sent, reply);
        let state = was_open.then(|| self.dialect().state(Some((sent, &observation))));
        Ok(Envelope { observation, reward, done, mistake, state })
    }

    /// The episode's ending, with the reward that this interface paid last.
    pub fn ending(self, episode: &Episode) -> Option<Ending> {
        let ending = episode.ending()?;
        let reward = ending.reward.map(|reward| self.running_score(episode).unwrap_or(reward));
        Some(Ending { reward, ..ending.clone() })
    }

    /// As `ending`, but the review is moved and not copied, so the episode no longer holds its files.
    pub fn take_ending(self, episode: &mut Episode) -> Option<Ending> {
        let review = episode.take_review();
        Some(Ending { review, ..self.ending(episode)? })
    }

    /// The score so far, if this interface pays it at each step.
    pub fn running_score(self, episode: &Episode) -> Option<f64> {
        if self.dialect().pays_running_score() { episode.score() } else { None }
    }
}
