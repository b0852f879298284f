//! One attempt at an instance: its tools, its budget and its ending. Every interface goes through this.

mod attempt;
mod briefing;
mod calc;
mod calculator;
mod clip;
mod ending;
mod files;
mod python;
mod reply;
mod shell;
mod tools;
mod work;

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use attempt::{Attempt, Effect};
pub use briefing::{instruction, shell_facts};
pub use calc::SUMMARY as CALCULATOR;
pub use clip::clip;
pub use ending::{Ending, Outcome};
pub use reply::Reply;
pub use tools::{END_EPISODE, Tool, ToolCall, Toolbox};
pub use work::grade_work;

use crate::sandbox::Sandbox;
use crate::task::{GenerationError, Kit, Need, RunnerError, Standing, Task};

pub struct Episode {
    task: Arc<Task>,
    toolbox: Toolbox,
    // These three outlast the instance, as the last observation shows them.
    instruction: String,
    file_names: Vec<String>,
    standing: Option<Standing>,
    calls_left: u32,
    phase: Phase,
}

enum Phase {
    Open(Attempt),
    Ended(Ending),
}

/// What an interface makes of a well-formed action.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Call(ToolCall),
    /// By the plain names, whatever names the instance drew.
    PlainCall(ToolCall),
    /// No tool stands for it. It costs a call all the same.
    Mistaken(Reply),
    /// Ends the episode with 0, whatever the workspace holds.
    Quit,
}

/// The two ways to open an episode. An interface uses one.
pub struct Briefing {
    /// The instruction, the files, the tools and the budget.
    pub with_tools: String,
    pub files: String,
}

impl Episode {
    pub fn start(task: Arc<Task>, seed: u64, toolbox: Toolbox) -> Result<(Self, Briefing), GenerationError> {
        let instance = task.generate(seed)?;
        let briefing = Briefing {
            with_tools: briefing::with_tools(&instance, &toolbox, task.budget_calls),
            files: briefing::files(&instance),
        };
        let attempt = Attempt::new(instance, toolbox.kit());
        let episode = Self {
            calls_left: task.budget_calls,
            instruction: briefing::instruction(&attempt.instance, toolbox.kit()),
            file_names: attempt.instance.files.keys().cloned().collect(),
            standing: attempt.standing(),
            phase: Phase::Open(attempt),
            task,
            toolbox,
        };
        Ok((episode, briefing))
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn kit(&self) -> Kit {
        self.toolbox.kit()
    }

    pub fn instruction(&self) -> &str {
        &self.instruction
    }

    pub fn file_names(&self) -> &[String] {
        &self.file_names
    }

    /// Of a task that is a world.
    pub fn standing(&self) -> Option<&Standing> {
        self.standing.as_ref()
    }

    /// `output` for an agent that has no other way to see its score.
    pub fn with_score(&self, output: String) -> String {
        match &self.standing {
            Some(standing) => format!("{output}\nScore: {:.3}", standing.score),
            None => output,
        }
    }

    /// What the sandbox must have ready. Nothing, for a task that runs no code.
    pub fn needs(&self) -> Vec<Need> {
        match &self.phase {
            Phase::Open(attempt) => attempt.needs(),
            Phase::Ended(_) => Vec::new(),
        }
    }

    pub fn calls_left(&self) -> u32 {
        self.calls_left
    }

    pub fn calls_made(&self) -> u32 {
        self.task.budget_calls - self.calls_left
    }

    pub fn ending(&self) -> Option<&Ending> {
        match &self.phase {
            Phase::Open(_) => None,
            Phase::Ended(ending) => Some(ending),
        }
    }

    /// `Busy` costs no budget, and neither does dropping the future. A fault ends the episode.
    pub async fn act(
        &mut self,
        action: &Action,
        sandbox: &Sandbox,
        deadline: Instant,
    ) -> Result<Reply, RunnerError> {
        let attempt = match &mut self.phase {
            Phase::Open(attempt) => attempt,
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
        let effect =
            timeout_at(deadline, play(attempt, action, &self.toolbox, self.calls_left == 1, sandbox)).await;
        self.standing = attempt.standing();
        let effect = effect.unwrap_or(Err(RunnerError::Busy)).inspect_err(|error| {
            if let RunnerError::Fault(cause) = error {
                self.end(Ending::ungraded(Outcome::Error, cause));
            }
        })?;
        self.calls_left -= u32::from(action.costs_a_call());
        Ok(match effect {
            Effect::Replied(reply) => reply,
            Effect::Ended(reply, ending) => {
                let reward = ending.reward.unwrap_or(0.0);
                self.end(ending);
                Reply { reward, ..reply }
            }
        })
    }

    /// For the audit: runs the solution that a Harbor folder brings, and returns what went wrong with it.
    pub async fn run_solution(&mut self, sandbox: &Sandbox) -> Result<Option<String>, RunnerError> {
        match &mut self.phase {
            Phase::Open(attempt) => attempt.run_solution(sandbox).await,
            Phase::Ended(_) => Ok(Some("the episode is over".into())),
        }
    }

    /// Frees the instance and the workspace. An episode that has ended keeps its first ending.
    pub fn end(&mut self, ending: Ending) {
        if self.ending().is_none() {
            self.phase = Phase::Ended(ending);
        }
    }
}

impl Action {
    fn costs_a_call(&self) -> bool {
        match self {
            Self::Call(call) | Self::PlainCall(call) => call.tool != END_EPISODE,
            Self::Mistaken(_) => true,
            Self::Quit => false,
        }
    }
}

async fn play(
    attempt: &mut Attempt,
    action: &Action,
    toolbox: &Toolbox,
    is_last_call: bool,
    sandbox: &Sandbox,
) -> Result<Effect, RunnerError> {
    let ended = |ending| Effect::Ended(Reply::done("Episode ended."), ending);
    let effect = match action {
        Action::Quit => ended(Ending::ungraded(Outcome::GaveUp, "closed without grading")),
        Action::Mistaken(reply) => Effect::Replied(reply.clone()),
        Action::Call(call) | Action::PlainCall(call) if call.tool == END_EPISODE => {
            ended(attempt.finish(Outcome::GaveUp, sandbox).await?)
        }
        Action::Call(call) | Action::PlainCall(call) => {
            let resolved = match action {
                // A model that has read the drawn names may use those.
                Action::PlainCall(_) => Toolbox::plain(toolbox.kit())
                    .resolve(call)
                    .or_else(|mistake| toolbox.resolve(call).or(Err(mistake))),
                _ => toolbox.resolve(call),
            };
            match resolved {
                Ok((tool, arguments)) => attempt.perform(tool, arguments, is_last_call, sandbox).await?,
                Err(mistake) => Effect::Replied(mistake),
            }
        }
    };
    Ok(match effect {
        Effect::Replied(reply) if is_last_call => {
            Effect::Ended(reply, attempt.finish(Outcome::OutOfCalls, sandbox).await?)
        }
        effect => effect,
    })
}
