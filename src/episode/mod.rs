//! One attempt at an instance: its budget, its workspace, its state and its ending. Every interface goes
//! through this.

mod briefing;
mod conduct;
mod ending;
mod grading;
mod review;
mod toolbox;

use std::sync::Arc;

use serde_json::Value;

pub use briefing::{Briefing, instruction};
pub use conduct::{Finding, Rule};
pub use ending::{Ending, Outcome};
use grading::Work;
pub use grading::grade_folder;
pub use review::{GradedFile, Review};
pub use toolbox::Toolbox;

use crate::sandbox::{Need, RunnerError, Sandbox, Script};
use crate::task::{Context, END_EPISODE, Effect, Instance, Reply, Standing, Task, ToolCall};

pub const OVER: &str = "The episode is over.";

pub struct Episode {
    task: Arc<Task>,
    toolbox: Toolbox,
    // These three outlast the instance, as the last observation shows them.
    instruction: String,
    file_names: Vec<String>,
    standing: Option<Standing>,
    calls_left: u32,
    /// The first failure of one of the task's own tools.
    flag: Option<Arc<str>>,
    /// The reward of an ending whose own reply was never sent. The next reply carries it.
    pub unpaid: Option<f64>,
    phase: Phase,
}

enum Phase {
    Open(Work),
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

impl Episode {
    /// Other episodes may be playing `instance` too.
    pub fn start(task: Arc<Task>, instance: Arc<Instance>, toolbox: Toolbox) -> (Self, Briefing) {
        let has_shell = toolbox.has_shell();
        let instruction = instruction(&instance, has_shell);
        let briefing = Briefing::new(&instruction, &instance, &toolbox, task.budget_calls);
        let work = Work::new(instance, has_shell);
        let episode = Self {
            calls_left: task.budget_calls,
            instruction,
            file_names: briefing::file_names(&work.instance),
            standing: work.standing(),
            flag: None,
            unpaid: None,
            phase: Phase::Open(work),
            task,
            toolbox,
        };
        (episode, briefing)
    }

    pub fn task(&self) -> &Arc<Task> {
        &self.task
    }

    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    pub fn instruction(&self) -> &str {
        &self.instruction
    }

    pub fn file_names(&self) -> &[String] {
        &self.file_names
    }

    /// Where the episode stands, if its task keeps a state that the grader follows.
    pub fn standing(&self) -> Option<&Standing> {
        self.standing.as_ref()
    }

    /// The score so far, if the task shows one.
    pub fn score(&self) -> Option<f64> {
        self.standing.as_ref()?.score
    }

    /// Adds the score to `output`, for an agent that has no other way to see it. One with native tools is never
    /// shown a reward.
    pub fn with_score(&self, output: String) -> String {
        match self.score().filter(|_| !self.toolbox.is_native()) {
            Some(score) => format!("{output}\nScore: {score:.3}"),
            None => output,
        }
    }

    /// What the sandbox must have ready. A task that runs no code needs nothing.
    pub fn needs(&self) -> Vec<Need> {
        match &self.phase {
            Phase::Open(work) => work.instance.needs(self.toolbox.tools()),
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

    pub fn flag(&self) -> Option<&Arc<str>> {
        self.flag.as_ref()
    }

    /// Whether it has ended, and no reward is still to be sent.
    pub fn is_settled(&self) -> bool {
        self.ending().is_some() && self.unpaid.is_none()
    }

    /// Whether `action` is sure to take well under a millisecond.
    pub fn is_quick(&self, action: &Action) -> bool {
        let Phase::Open(work) = &self.phase else { return true };
        let may_end = self.calls_left == 1 || !action.costs_a_call();
        // An ending deletes the workspace, and may grade it.
        if may_end && !work.ends_quickly() {
            return false;
        }
        match action {
            Action::Call(call) => self.toolbox.resolve(call).ok().is_none_or(|call| call.tool.is_quick()),
            Action::PlainCall(call) => {
                self.toolbox.resolve_plain(call).ok().is_none_or(|call| call.tool.is_quick())
            }
            Action::Mistaken(_) | Action::Quit => true,
        }
    }

    /// It waits as long as the machine has no room, so the only error is a fault, which ends the episode.
    /// Dropping the future kills the call half done, so only do that to give the episode up.
    pub async fn act(&mut self, action: &Action, sandbox: &Sandbox) -> Result<Reply, RunnerError> {
        let work = match &mut self.phase {
            Phase::Open(work) => work,
            Phase::Ended(Ending { outcome: Outcome::Error, reason, .. }) => {
                let cause = format!("this episode was lost ({reason}); reset to start another");
                return Err(RunnerError::Fault(cause));
            }
            Phase::Ended(_) => {
                let remedy = if self.toolbox.is_native() { "" } else { " Reset to start another." };
                let reply = Reply::mistake("step after the end", format!("{OVER}{remedy}"));
                return Ok(Reply { reward: self.unpaid.take().unwrap_or(0.0), ..reply });
            }
        };
        let played = play(work, &self.toolbox, action, self.calls_left == 1, sandbox).await;
        self.standing = work.standing();
        let (mut reply, ending) = played.inspect_err(|error| {
            if let RunnerError::Fault(cause) = error {
                self.end(Ending::ungraded(Outcome::Error, cause));
            }
        })?;
        if action.costs_a_call() {
            self.calls_left -= 1;
        }
        if self.flag.is_none() {
            self.flag = reply.flag.take().map(Arc::from);
        }
        if let Some(ending) = ending {
            reply.reward = ending.reward.unwrap_or(0.0);
            self.end(ending);
        }
        Ok(reply)
    }

    /// For the audit: runs a reference's script in the workspace, and returns what went wrong with it.
    pub async fn run_script(
        &mut self,
        script: &Script,
        sandbox: &Sandbox,
    ) -> Result<Option<String>, RunnerError> {
        let Phase::Open(work) = &mut self.phase else { return Ok(Some("the episode is over".into())) };
        let finished = sandbox.shell().await?.solve(script, &work.instance.files, &mut work.folder).await?;
        Ok(finished.failure())
    }

    /// Frees the instance and the workspace. An episode that has ended keeps its first ending.
    pub fn end(&mut self, ending: Ending) {
        if self.ending().is_none() {
            self.phase = Phase::Ended(ending.with_earlier_flag(self.flag.as_deref()));
        }
    }
}

impl Action {
    /// The same, for an agent that has been shown the tools' plain names as well as the drawn ones.
    pub fn by_either_name(self) -> Self {
        if let Self::Call(call) = self { Self::PlainCall(call) } else { self }
    }

    fn costs_a_call(&self) -> bool {
        match self {
            Self::Call(call) | Self::PlainCall(call) => call.tool != END_EPISODE,
            Self::Mistaken(_) => true,
            Self::Quit => false,
        }
    }
}

/// The reply to `action`, and the ending if it brings one.
async fn play(
    work: &mut Work,
    toolbox: &Toolbox,
    action: &Action,
    is_last_call: bool,
    sandbox: &Sandbox,
) -> Result<(Reply, Option<Ending>), RunnerError> {
    let resolved = match action {
        Action::Quit => {
            let ending = Ending::ungraded(Outcome::GaveUp, "closed without grading");
            return Ok((Reply::done("Episode ended."), Some(ending)));
        }
        Action::Call(call) | Action::PlainCall(call) if call.tool == END_EPISODE => {
            let ending = work.finish(None, Outcome::GaveUp, sandbox).await?;
            return Ok((Reply::done("Episode ended."), Some(ending)));
        }
        Action::Call(call) => toolbox.resolve(call),
        Action::PlainCall(call) => toolbox.resolve_plain(call),
        Action::Mistaken(reply) => Err(reply.clone()),
    };
    let effect = match resolved {
        Ok(call) => perform(work, &call, sandbox).await?,
        Err(mistake) => Effect::Replied(mistake),
    };
    let (reply, answer, unsolved): (_, Option<Value>, _) = match effect {
        Effect::Submitted { reply, answer } => (reply, answer, Outcome::Wrong),
        Effect::Replied(reply) if work.is_over() => (reply, None, Outcome::Wrong),
        Effect::Replied(reply) if is_last_call => (reply, None, Outcome::OutOfCalls),
        Effect::Replied(reply) => return Ok((reply, None)),
    };
    Ok((reply, Some(work.finish(answer, unsolved, sandbox).await?)))
}

async fn perform(
    work: &mut Work,
    call: &toolbox::Resolved<'_>,
    sandbox: &Sandbox,
) -> Result<Effect, RunnerError> {
    let mut context = Context {
        files: &work.instance.files,
        folder: &mut work.folder,
        state: work.state.as_deref_mut(),
        shell_preamble: &work.instance.shell_preamble,
        parameter_names: call.parameter_names.clone(),
        sandbox,
    };
    loop {
        match call.tool.call(call.arguments(), &mut context).await {
            Err(RunnerError::Busy) => RunnerError::wait_for_room().await,
            effect => return effect,
        }
    }
}
