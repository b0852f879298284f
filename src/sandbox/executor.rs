//! Runs scripts in confined children.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;

use super::call::{Call, Ending, Interruption};
use super::capture::Capture;
use super::grants::Grants;
use super::limits::{Limit, rlimits};
use super::queue::{Priority, Queue, Slot};
use super::syscalls::TOOL_NICE;
use super::workspace::{Workspace, Workspaces};
use super::zygote::{Pool, send};
use crate::task::{Files, RunnerError};

pub struct Job<'a> {
    pub script: &'a str,
    pub files: &'a Files,
    pub priority: Priority,
    /// How much of the output's start, and of its end, to keep.
    pub keep_bytes: usize,
}

/// Where an episode's calls run. The folder is made at the first call and lasts until this is dropped.
#[derive(Default)]
pub struct Folder(Option<Arc<Workspace>>);

pub struct Finished {
    pub ending: Ending,
    pub output: Capture,
    workspace: Arc<Workspace>,
}

impl Finished {
    /// The output as text, with `.` for the workspace's random path.
    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.output.into_bytes())
            .replace(&*self.workspace.path().to_string_lossy(), ".")
    }
}

/// What a child reads before it confines itself.
#[derive(Serialize)]
struct Header<'a> {
    folder: &'a Path,
    rlimits: &'a [(u32, u64)],
    nice: Option<i32>,
    source_bytes: usize,
}

pub struct Executor {
    pub(super) grants: Grants,
    pub(super) workspaces: Workspaces,
    pool: Arc<Mutex<Pool>>,
    queue: Queue,
    rlimits: Vec<(u32, u64)>,
    own_nice: i32,
}

impl Executor {
    pub fn new(grants: Grants, workspaces: Workspaces, pool: Pool, slots: usize) -> Self {
        let own_nice = rustix::process::getpriority_process(None).unwrap_or(0);
        Self {
            grants,
            workspaces,
            pool: Arc::new(pool.into()),
            queue: Queue::new(slots),
            rlimits: rlimits(),
            own_nice,
        }
    }

    /// Dropping the future kills the child.
    pub async fn run(&self, job: &Job<'_>, folder: &mut Folder) -> Result<Finished, RunnerError> {
        let mut is_retry = false;
        loop {
            let slot = self.queue.admit(job.priority).await.map_err(|_| RunnerError::Busy)?;
            let workspace = match folder.0.take().filter(|workspace| workspace.has_its_task_files()) {
                Some(workspace) => workspace,
                None => Arc::new(self.workspaces.make(job.files).map_err(runner_error)?),
            };
            folder.0 = Some(workspace.clone());
            let mut output = Capture::new(job.keep_bytes);
            let mut ending = match self.attempt(job, &workspace, slot, &mut output).await {
                Ok(ending) => ending,
                Err(Interruption::NoFork) => return Err(RunnerError::Busy),
                Err(interruption) if !is_retry => {
                    tracing::warn!("running a call again: {interruption}");
                    is_retry = true;
                    continue;
                }
                // Twice is no accident, and an agent must not be able to turn a failure into an error.
                Err(Interruption::Killed) => Ending::Stopped(Limit::Memory),
                Err(Interruption::Io(error)) => return Err(runner_error(error)),
                Err(interruption) => {
                    let said = String::from_utf8_lossy(&output.into_bytes()).into_owned();
                    let detail = if matches!(interruption, Interruption::NotConfined) { &said } else { "" };
                    return Err(RunnerError::Fault(format!("{interruption} {detail}").trim().to_owned()));
                }
            };
            if ending == Ending::Stopped(Limit::Disk) || workspace.is_over_quota() {
                ending = Ending::Stopped(Limit::Disk);
                folder.0 = None;
            }
            return Ok(Finished { ending, output, workspace });
        }
    }

    async fn attempt(
        &self,
        job: &Job<'_>,
        workspace: &Arc<Workspace>,
        slot: Slot,
        output: &mut Capture,
    ) -> Result<Ending, Interruption> {
        let call = self.start(job, workspace)?;
        let mut running =
            Running { call: None, held: Some((slot, workspace.clone())), pool: self.pool.clone() };
        running.call.insert(call).follow(workspace, output).await
    }

    fn start(&self, job: &Job<'_>, workspace: &Workspace) -> io::Result<Call> {
        let folder = File::open(workspace.path())?;
        let ruleset = self.grants.ruleset(folder.as_fd()).map_err(io::Error::other)?;
        let descriptors: Vec<_> =
            [folder.as_fd()].into_iter().chain(ruleset.as_ref().map(AsFd::as_fd)).collect();
        let header = serde_json::to_vec(&Header {
            folder: workspace.path(),
            rlimits: &self.rlimits,
            nice: (job.priority == Priority::Tool && self.own_nice < TOOL_NICE).then_some(TOOL_NICE),
            source_bytes: job.script.len(),
        })?;
        let child = self.pool.lock().take()?;
        send(child.channel.as_fd(), &header, &descriptors)?;
        if !job.script.is_empty() {
            send(child.channel.as_fd(), job.script.as_bytes(), &[])?;
        }
        Call::new(child)
    }

    /// Leaves no process and no workspace.
    pub fn shut_down(&self) {
        self.pool.lock().close();
        self.workspaces.remove_all();
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Ends the child when dropped, in the background.
struct Running {
    call: Option<Call>,
    /// Released only once the child is gone.
    held: Option<(Slot, Arc<Workspace>)>,
    pool: Arc<Mutex<Pool>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let (held, pool) = (self.held.take(), self.pool.clone());
        if let (Some(call), Ok(runtime)) = (self.call.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                call.end().await;
                pool.lock().refill();
                drop(held);
            });
        }
    }
}

/// Running short of descriptors, memory, disk or room in a socket is overload, which passes.
fn runner_error(error: io::Error) -> RunnerError {
    match error.raw_os_error() {
        Some(
            libc::EAGAIN | libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::ENOSPC | libc::ETOOMANYREFS,
        ) => {
            tracing::warn!("cannot start a call: {error}");
            RunnerError::Busy
        }
        _ => RunnerError::Fault(error.to_string()),
    }
}
