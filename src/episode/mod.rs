//! One attempt at an instance: its tools, its budget and its ending. Every interface goes through this.

mod briefing;
mod clip;
mod ending;
mod files;
mod python;
mod tools;

use std::sync::Arc;

use serde_json::Value;
use tokio::time::{Instant, timeout_at};

pub use clip::clip;
pub use ending::{Ending, Outcome};
pub use tools::{END_EPISODE, Tool, ToolCall, ToolNames};

use crate::sandbox::{Folder, Sandbox};
use crate::task::{GenerationError, Instance, RunnerError, Task};

pub struct Episode {
    task: Arc<Task>,
    names: ToolNames,
    calls_left: u32,
    phase: Phase,
}

enum Phase {
    Open { instance: Instance, folder: Folder },
    Ended(Ending),
}

/// What the agent learns from a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub output: String,
    /// The kind of mistake that the call was, from a fixed list so that it can be counted.
    pub mistake: Option<&'static str>,
    /// 0 on every step but the one that ends the episode.
    pub reward: f64,
}

impl Reply {
    fn done(output: impl Into<String>) -> Self {
        Self { output: output.into(), mistake: None, reward: 0.0 }
    }

    fn mistake(kind: &'static str, remedy: impl Into<String>) -> Self {
        Self { mistake: Some(kind), ..Self::done(remedy) }
    }
}

/// What a call comes to, before the budget is charged.
enum Effect {
    Replied(Reply),
    Graded(Ending),
}

impl Episode {
    /// Returns the episode and the first thing that the agent reads.
    pub fn start(task: Arc<Task>, seed: u64, plain_names: bool) -> Result<(Self, Reply), GenerationError> {
        let instance = task.generate(seed)?;
        let names = ToolNames::for_episode(&task.id, seed, plain_names);
        let briefing = briefing::write(&instance, &names, task.budget_calls);
        let phase = Phase::Open { instance, folder: Folder::default() };
        Ok((Self { calls_left: task.budget_calls, task, names, phase }, Reply::done(briefing)))
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn names(&self) -> &ToolNames {
        &self.names
    }

    pub fn calls_left(&self) -> u32 {
        self.calls_left
    }

    pub fn calls_made(&self) -> u32 {
        self.task.budget_calls - self.calls_left
    }

    pub fn ending(&self) -> Option<&Ending> {
        match &self.phase {
            Phase::Open { .. } => None,
            Phase::Ended(ending) => Some(ending),
        }
    }

    /// `Busy` costs no budget, and neither does dropping the future. A fault ends the episode.
    pub async fn call(
        &mut self,
        call: &ToolCall,
        sandbox: &Sandbox,
        deadline: Instant,
    ) -> Result<Reply, RunnerError> {
        let (instance, folder) = match &mut self.phase {
            Phase::Open { instance, folder } => (&*instance, folder),
            Phase::Ended(Ending { outcome: Outcome::Error, reason, .. }) => {
                return Err(RunnerError::Fault(format!(
                    "this episode was lost ({reason}); reset to start another"
                )));
            }
            Phase::Ended(_) => {
                return Ok(Reply::mistake(
                    "step after the end",
                    "The episode is over. Reset to start another.",
                ));
            }
        };
        if call.tool == END_EPISODE {
            self.end(Ending::ungraded(Outcome::GaveUp, "ended without an answer"));
            return Ok(Reply::done("Episode ended."));
        }
        let effect = timeout_at(deadline, perform(call, &self.names, instance, folder, sandbox)).await;
        match effect.unwrap_or(Err(RunnerError::Busy)) {
            Ok(effect) => Ok(self.charge(effect)),
            Err(RunnerError::Busy) => Err(RunnerError::Busy),
            Err(RunnerError::Fault(cause)) => {
                self.end(Ending::ungraded(Outcome::Error, &cause));
                Err(RunnerError::Fault(cause))
            }
        }
    }

    /// Frees the instance and the workspace. An episode that has ended keeps its first ending.
    pub fn end(&mut self, ending: Ending) {
        if self.ending().is_none() {
            self.phase = Phase::Ended(ending);
        }
    }

    fn charge(&mut self, effect: Effect) -> Reply {
        self.calls_left -= 1;
        match effect {
            Effect::Graded(ending) => {
                let reply =
                    Reply { reward: ending.reward.unwrap_or(0.0), ..Reply::done("Answer submitted.") };
                self.end(ending);
                reply
            }
            Effect::Replied(reply) => {
                if self.calls_left == 0 {
                    self.end(Ending::ungraded(Outcome::OutOfCalls, "used every call without an answer"));
                }
                reply
            }
        }
    }
}

async fn perform(
    call: &ToolCall,
    names: &ToolNames,
    instance: &Instance,
    folder: &mut Folder,
    sandbox: &Sandbox,
) -> Result<Effect, RunnerError> {
    let (tool, argument) = match names.resolve(call) {
        Ok(resolved) => resolved,
        Err(mistake) => return Ok(Effect::Replied(mistake)),
    };
    Ok(Effect::Replied(match tool {
        Tool::ListFiles => Reply::done(files::list(&instance.files)),
        Tool::ReadFile => {
            let offset = call.args.get(names.offset()).unwrap_or(&Value::Null);
            files::read(&instance.files, argument, offset, names.offset())
                .map_or_else(|remedy| Reply::mistake("no such file or line", remedy), Reply::done)
        }
        Tool::Python => python::run(argument, &instance.files, folder, sandbox).await?,
        Tool::Submit => {
            return Ok(Effect::Graded(Ending::graded(instance.grade(argument, sandbox).await?, argument)));
        }
    }))
}
