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
use std::time::Duration;

pub use attempt::Shared;
use attempt::{Attempt, Effect};
pub use briefing::{instruction, shell_facts};
pub use calc::SUMMARY as CALCULATOR;
pub use clip::clip;
pub use ending::{Ending, Outcome};
pub use reply::Reply;
use tools::Arguments;
pub use tools::{END_EPISODE, Tool, ToolCall, Toolbox};
pub use work::grade_work;

use crate::sandbox::Sandbox;
use crate::task::{GenerationError, Kit, Need, RunnerError, Standing, Task};

/// How long a call waits before it tries again, when the machine has no room for it.
const WAIT_FOR_ROOM: Duration = Duration::from_millis(250);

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
        let shared = Arc::new(task.generate(seed)?.into());
        Ok(Self::join(task, shared, toolbox))
    }

    /// Starts on an instance that other episodes may be playing too.
    pub fn join(task: Arc<Task>, shared: Arc<Shared>, toolbox: Toolbox) -> (Self, Briefing) {
        let instance = &shared.instance;
        let briefing = Briefing {
            with_tools: briefing::with_tools(instance, &toolbox, task.budget_calls),
            files: briefing::files(instance),
        };
        let attempt = Attempt::new(shared.clone(), toolbox.kit());
        let episode = Self {
            calls_left: task.budget_calls,
            instruction: briefing::instruction(instance, toolbox.kit()),
            file_names: instance.files.keys().cloned().collect(),
            standing: attempt.standing(),
            phase: Phase::Open(attempt),
            task,
            toolbox,
        };
        (episode, briefing)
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

    /// Whether `action` is sure to take well under a millisecond.
    pub fn is_quick(&self, action: &Action) -> bool {
        match (self.kit(), action) {
            (Kit::Shell, _) => false,
            (Kit::Commands(_), _) => true,
            _ => !matches!(
                resolve(action, &self.toolbox),
                Request::Tool(Tool::Python | Tool::Calc | Tool::Submit, _)
            ),
        }
    }

    /// It waits as long as the machine has no room, so the only error is a fault, which ends the episode.
    /// Dropping the future kills the call half done, so only do that to give the episode up.
    pub async fn act(&mut self, action: &Action, sandbox: &Sandbox) -> Result<Reply, RunnerError> {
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
        let effect = play(attempt, resolve(action, &self.toolbox), self.calls_left == 1, sandbox).await;
        self.standing = attempt.standing();
        let effect = effect.inspect_err(|error| {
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

/// What an action asks for, once its tool's name has been looked up.
enum Request<'a> {
    Tool(Tool, Arguments<'a>),
    Mistaken(Reply),
    End,
    Quit,
}

fn resolve<'a>(action: &'a Action, toolbox: &Toolbox) -> Request<'a> {
    let resolved = match action {
        Action::Quit => return Request::Quit,
        Action::Mistaken(reply) => Err(reply.clone()),
        Action::Call(call) | Action::PlainCall(call) if call.tool == END_EPISODE => return Request::End,
        Action::Call(call) => toolbox.resolve(call),
        // A model that has read the drawn names may use those.
        Action::PlainCall(call) => Toolbox::plain(toolbox.kit())
            .resolve(call)
            .or_else(|mistake| toolbox.resolve(call).or(Err(mistake))),
    };
    resolved.map_or_else(Request::Mistaken, |(tool, arguments)| Request::Tool(tool, arguments))
}

async fn play(
    attempt: &mut Attempt,
    request: Request<'_>,
    is_last_call: bool,
    sandbox: &Sandbox,
) -> Result<Effect, RunnerError> {
    let ended = |ending| Effect::Ended(Reply::done("Episode ended."), ending);
    let effect = match request {
        Request::Quit => ended(Ending::ungraded(Outcome::GaveUp, "closed without grading")),
        Request::End => ended(finish(attempt, Outcome::GaveUp, sandbox).await?),
        Request::Mistaken(reply) => Effect::Replied(reply),
        Request::Tool(tool, arguments) => loop {
            match attempt.perform(tool, &arguments, sandbox).await {
                Err(RunnerError::Busy) => tokio::time::sleep(WAIT_FOR_ROOM).await,
                effect => break effect?,
            }
        },
    };
    Ok(match effect {
        Effect::Replied(reply) if is_last_call => {
            Effect::Ended(reply, finish(attempt, Outcome::OutOfCalls, sandbox).await?)
        }
        effect => effect,
    })
}

/// It waits for room by itself, as the call before it has had its effect and must not be tried again.
async fn finish(attempt: &mut Attempt, unsolved: Outcome, sandbox: &Sandbox) -> Result<Ending, RunnerError> {
    loop {
        match attempt.finish(unsolved, sandbox).await {
            Err(RunnerError::Busy) => tokio::time::sleep(WAIT_FOR_ROOM).await,
            ending => return ending,
        }
    }
}
