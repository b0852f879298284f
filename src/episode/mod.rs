//! One attempt at an instance: its budget, its workspace, its state and its ending. Every interface goes
//! through this.

mod answer_hash;
mod briefing;
mod conduct;
mod ending;
mod graded_files;
mod grading;
mod review;
mod toolbox;
mod watch;

use std::sync::Arc;

use serde_json::Value;

pub use briefing::{Briefing, instruction};
pub use conduct::{Finding, Rule};
pub use ending::{Ending, Outcome};
use grading::Work;
pub use grading::grade_folder;
pub use review::{GradedFile, Review};
pub use toolbox::Toolbox;
use watch::{Made, Watch};

use crate::sandbox::{Folder, Need, RunnerError, Sandbox, Script};
use crate::task::{Context, END_EPISODE, Effect, Instance, Reach, Reply, Split, Standing, Task, ToolCall};

pub const OVER: &str = "The episode is over.";

pub struct Episode {
    task: Arc<Task>,
    toolbox: Toolbox,
    // These four outlast the instance, as the last observation shows them.
    instruction: String,
    file_names: Vec<String>,
    /// If its files are a whole file system.
    workdir: Option<String>,
    standing: Option<Standing>,
    calls_left: u32,
    /// The first failure of one of the task's own tools.
    flag: Option<Arc<str>>,
    /// The reward of an ending whose own reply was never sent. The next reply carries it.
    pub unpaid: Option<f64>,
    watch: Watch,
    /// Where the workspace goes at the end, if it is to outlast the episode.
    kept_workspace: Option<Folder>,
    phase: Phase,
}

enum Phase {
    Open(Work),
    Ended(Box<Ending>),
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
            workdir: work.instance.files.root.as_ref().map(|root| root.workdir.clone()),
            standing: work.standing(),
            flag: None,
            unpaid: None,
            watch: Watch::default(),
            kept_workspace: None,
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

    /// Where its commands start, if its files are a whole file system.
    pub fn workdir(&self) -> Option<&str> {
        self.workdir.as_deref()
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

    /// Where its calls run. The ending deletes it.
    pub fn folder(&self) -> Option<&Folder> {
        match &self.phase {
            Phase::Open(work) => Some(&work.folder),
            Phase::Ended(_) => None,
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

    /// Moves the review out of the ending, so that an ended episode does not hold its files.
    pub fn take_review(&mut self) -> Review {
        match &mut self.phase {
            Phase::Open(_) => Review::default(),
            Phase::Ended(ending) => std::mem::take(&mut ending.review),
        }
    }

    /// Has the workspace outlast the ending, for `into_workspace`.
    pub fn keep_workspace(&mut self) {
        self.kept_workspace = Some(Folder::default());
    }

    pub fn into_workspace(self) -> Folder {
        match self.phase {
            Phase::Open(work) => work.folder,
            Phase::Ended(_) => self.kept_workspace.unwrap_or_default(),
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
            Phase::Ended(ending) if ending.outcome == Outcome::Error => {
                let cause = format!("this episode was lost ({}); reset to start another", ending.reason);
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
            self.watch_call(action, &reply);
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

    fn watch_call(&mut self, action: &Action, reply: &Reply) {
        let Phase::Open(work) = &self.phase else { return };
        let (call, resolved) = match action {
            Action::Call(call) => (call, self.toolbox.resolve(call).ok()),
            Action::PlainCall(call) => (call, self.toolbox.resolve_plain(call).ok()),
            Action::Mistaken(_) | Action::Quit => return,
        };
        let made = Made {
            number: self.calls_made(),
            call,
            reach: resolved.as_ref().map_or(Reach::Nothing, |resolved| resolved.tool.reach()),
            first_argument: resolved.as_ref().and_then(toolbox::Resolved::first_argument),
            reply,
        };
        self.watch.note(&made, &work.instance, self.toolbox.has_shell());
    }

    /// For the audit: runs a reference's script in the workspace, and returns what went wrong with it.
    pub async fn run_script(
        &mut self,
        script: &Script,
        sandbox: &Sandbox,
    ) -> Result<Option<String>, RunnerError> {
        let Phase::Open(work) = &mut self.phase else { return Ok(Some("the episode is over".into())) };
        let ran =
            sandbox.shell().await?.run_with_folder(script, &work.instance.files, &mut work.folder).await?;
        Ok(ran.finished.failure())
    }

    /// Frees the instance and the workspace. An episode that has ended keeps its first ending.
    pub fn end(&mut self, mut ending: Ending) {
        let Phase::Open(work) = &mut self.phase else { return };
        let is_solved = ending.outcome == Outcome::Solved;
        ending.conduct = std::mem::take(&mut self.watch).findings(&work.instance, is_solved);
        let changes = work.state.as_deref().and_then(|state| work.instance.grader.changes(state));
        ending.review.files.extend(changes.map(GradedFile::of_changes));
        if has_one_instance(&self.task) {
            ending.answer_hash = None;
        }
        if let Some(kept) = &mut self.kept_workspace {
            *kept = std::mem::take(&mut work.folder);
        }
        self.phase = Phase::Ended(Box::new(ending.with_earlier_flag(self.flag.as_deref())));
    }
}

fn has_one_instance(task: &Task) -> bool {
    let counts = [Split::Train, Split::Test].map(|split| task.family.instance_count(split));
    matches!(counts, [Some(train), Some(test)] if train + test <= 1)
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
            let ending = work.forfeit(Outcome::GaveUp, "closed without grading");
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
