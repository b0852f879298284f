//! Runs jobs of one profile in confined children.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::bail;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use super::call::{Call, Ending, Interruption};
use super::capture::Capture;
use super::grants::Grants;
use super::identity::Identity;
use super::limits::{Limit, Limits};
use super::links::Place;
use super::processes::Census;
use super::profile::{Launch, Profile};
use super::queue::{Priority, Queue, Slot};
use super::syscalls::TOOL_NICE;
use super::watchdog::Watchdog;
use super::workspace::{Workspace, Workspaces};
use super::zygote::Pool;
use super::{links, seccomp};
use crate::task::{Files, RunnerError};

pub struct Job<'a> {
    /// A script or a command, by the profile.
    pub source: &'a str,
    pub files: &'a Files,
    pub priority: Priority,
    /// In place of the profile's own.
    pub wall: Option<Duration>,
    /// How much of the output's start, and of its end, to keep.
    pub keep_bytes: usize,
    /// The workspace's further folders that it may use.
    pub places: &'a [Place],
}

impl<'a> Job<'a> {
    pub fn new(source: &'a str, files: &'a Files, priority: Priority, keep_bytes: usize) -> Self {
        Self { source, files, priority, wall: None, keep_bytes, places: &[] }
    }
}

/// Where an episode's calls run. The folder is made at the first call and lasts until this is dropped.
#[derive(Default)]
pub struct Folder(Option<Arc<Workspace>>);

impl Folder {
    pub(super) fn holding(workspace: Workspace) -> Self {
        Self(Some(workspace.into()))
    }

    pub fn is_untouched(&self) -> bool {
        self.0.is_none()
    }
}

pub struct Finished {
    pub ending: Ending,
    pub output: Capture,
    /// Of a profile that has `/app`: the most resident memory that its first process ever had.
    pub peak_bytes: Option<u64>,
    workspace: Arc<Workspace>,
}

impl Finished {
    /// Unless it exited with 0: its last line, and how it ended.
    pub fn failure(self) -> Option<String> {
        let (complaint, output) = (self.ending.complaint()?, self.into_text());
        Some(match output.lines().rfind(|line| !line.trim().is_empty()) {
            Some(last_line) => format!("{last_line} ({complaint})"),
            None => complaint,
        })
    }

    /// The output as text, without the workspace's random path.
    pub fn into_text(self) -> String {
        self.workspace.hide_path(&String::from_utf8_lossy(&self.output.into_bytes()))
    }
}

/// What the profile's `enter` reads.
#[derive(Serialize)]
struct Details {
    aliases: String,
    pinned: Vec<(i32, PathBuf)>,
}

/// What the executors of all profiles share.
pub struct Common {
    pub workspaces: Workspaces,
    pub queue: Queue,
    pub identity: Identity,
    pub max_landlock_abi: u8,
    /// Paths that hold answers.
    pub private_paths: Vec<PathBuf>,
}

pub struct Executor {
    pub(super) common: Arc<Common>,
    pub(super) grants: Grants,
    pub(super) profile: Profile,
    pool: Arc<Mutex<Pool>>,
    census: Option<Census>,
    own_nice: i32,
}

impl Executor {
    pub fn new(
        common: Arc<Common>,
        profile: Profile,
        grants: Grants,
        launch: Launch,
    ) -> anyhow::Result<Self> {
        for path in &common.private_paths {
            if let Some(folder) = grants.exposing(path) {
                bail!("agent code could read {}; move it out of {}", path.display(), folder.display());
            }
        }
        let policy = serde_json::to_vec(&json!({
            "filters": seccomp::compile(profile)?,
            "cpu_s": profile.limits().cpu_backstop_s(),
            "rlimits": profile.limits().rlimits(),
        }))?;
        let pool = Pool::new(launch, profile.waiting_children(), common.identity, policy);
        Ok(Self {
            common,
            grants,
            profile,
            pool: Arc::new(pool.into()),
            census: profile.is_shell().then(Census::default),
            own_nice: rustix::process::getpriority_process(None).unwrap_or(0),
        })
    }

    /// Dropping the future kills the child.
    pub async fn run(&self, job: &Job<'_>, folder: &mut Folder) -> Result<Finished, RunnerError> {
        let limits = self.profile.limits();
        let limits = Limits { wall: job.wall.unwrap_or(limits.wall), ..limits };
        let mut is_retry = false;
        loop {
            let slot = self.common.queue.admit(job.priority).await.map_err(|_| RunnerError::Busy)?;
            let workspace = self.workspace(job.files, folder)?;
            let mut output = Capture::new(job.keep_bytes);
            let started = Instant::now();
            let (ending, peak_bytes) = self.attempt(job, &limits, &workspace, slot, &mut output).await;
            let lacked_room = self.common.workspaces.was_full_since(started);
            let mut ending = match ending {
                Ok(ending) => ending,
                Err(Interruption::NoFork) => return Err(RunnerError::Busy),
                // A command can kill its own parent.
                Err(Interruption::Killed) if self.profile.is_shell() => Ending::Signalled(libc::SIGKILL),
                Err(interruption) if !is_retry => {
                    tracing::warn!("running a call again: {interruption}");
                    is_retry = true;
                    continue;
                }
                // Twice is no accident, and an agent must not be able to turn a failure into an error.
                Err(Interruption::Killed) => Ending::Stopped(Limit::Memory(limits.memory_bytes)),
                Err(Interruption::Io(error)) => return Err(runner_error(error)),
                Err(interruption) => {
                    let said = String::from_utf8_lossy(&output.into_bytes()).into_owned();
                    let detail = if matches!(interruption, Interruption::NotConfined) { &said } else { "" };
                    return Err(RunnerError::Fault(format!("{interruption} {detail}").trim().to_owned()));
                }
            };
            if ending == Ending::Stopped(limits.disk()) || workspace.is_over_quota(&limits, 0) {
                ending = Ending::Stopped(limits.disk());
                folder.0 = None;
            } else if lacked_room && (self.profile.has_app() || ending != Ending::Exited(0)) {
                // It kept to its limit, so a write that failed is not its doing. A shell goes on after one.
                return Err(runner_error(io::Error::from_raw_os_error(libc::ENOSPC)));
            }
            return Ok(Finished { ending, output, peak_bytes, workspace });
        }
    }

    /// The episode's own, fit for use.
    pub fn workspace(&self, files: &Files, folder: &mut Folder) -> Result<Arc<Workspace>, RunnerError> {
        let Common { workspaces, identity, .. } = &*self.common;
        let workspace = match folder.0.take().filter(|workspace| workspace.make_usable()) {
            Some(workspace) => workspace,
            None if self.profile.has_app() => {
                workspaces.make_for_shell(files, *identity).map_err(runner_error)?.into()
            }
            None => workspaces.make(files).map_err(runner_error)?.into(),
        };
        Ok(folder.0.insert(workspace).clone())
    }

    async fn attempt(
        &self,
        job: &Job<'_>,
        limits: &Limits,
        workspace: &Arc<Workspace>,
        slot: Slot,
        output: &mut Capture,
    ) -> (Result<Ending, Interruption>, Option<u64>) {
        let call = match self.start(job, workspace) {
            Ok(call) => call,
            Err(error) => return (Err(error.into()), None),
        };
        self.pool.lock().call_began();
        let mut running =
            Running { call: None, held: Some((slot, workspace.clone())), pool: self.pool.clone() };
        let call = running.call.insert(call);
        let ending = call.follow(&mut Watchdog::new(limits, workspace, self.census.as_ref()), output).await;
        if matches!(ending, Err(Interruption::ZygoteGone)) {
            self.pool.lock().forget(call.zygote_pid);
        }
        // The server may open the workspace's files next, and nothing must change them meanwhile.
        if self.profile.has_app() {
            call.end().await;
        }
        (ending, call.peak_bytes)
    }

    fn start(&self, job: &Job<'_>, workspace: &Workspace) -> io::Result<Call> {
        let mut paths = workspace.folders();
        paths.extend(job.places.iter().map(|place| workspace.real_path(place.path)));
        let folders = paths.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
        let ruleset = self.grants.ruleset(&folders).map_err(io::Error::other)?;
        let descriptors: Vec<_> =
            [folders[0].as_fd()].into_iter().chain(ruleset.as_ref().map(AsFd::as_fd)).collect();
        let details = if self.profile.has_app() { self.details(job, workspace)? } else { Vec::new() };
        let nice = if job.priority == Priority::Tool && self.own_nice < TOOL_NICE { TOOL_NICE } else { 0 };
        let child = self.pool.lock().take()?;
        child.send_job(&details, job.source, nice, &descriptors)?;
        Call::new(child)
    }

    /// Where `/app` and the other places really are.
    fn details(&self, job: &Job<'_>, workspace: &Workspace) -> serde_json::Result<Vec<u8>> {
        let places = job.places.iter().chain(self.profile.is_shell().then_some(&links::WORKSPACE));
        serde_json::to_vec(&Details {
            aliases: links::aliases(workspace.root(), job.places, self.grants.paths()),
            pinned: places.map(|place| (place.descriptor, workspace.real_path(place.path))).collect(),
        })
    }

    /// Leaves no process.
    pub fn shut_down(&self) {
        self.pool.lock().close();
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
        if let (Some(mut call), Ok(runtime)) = (self.call.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                call.end().await;
                pool.lock().call_ended();
                drop(held);
            });
        }
    }
}

/// Keeps slow work with files off the threads that serve clients.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, RunnerError> {
    tokio::task::spawn_blocking(work).await.map_err(|panic| RunnerError::Fault(panic.to_string()))
}

/// Running short of descriptors, memory, disk or room in a socket is overload, which passes.
pub fn runner_error(error: io::Error) -> RunnerError {
    match error.raw_os_error() {
        Some(
            libc::EAGAIN
            | libc::EMFILE
            | libc::ENFILE
            | libc::ENOMEM
            | libc::ENOSPC
            | libc::EDQUOT
            | libc::ETOOMANYREFS,
        ) => {
            tracing::warn!("cannot serve a call: {error}");
            RunnerError::Busy
        }
        _ => RunnerError::Fault(error.to_string()),
    }
}
