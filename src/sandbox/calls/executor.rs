//! Runs jobs of one profile in confined children.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::bail;
use parking_lot::Mutex;
use rustix::process::Pid;
use serde_json::json;

use super::call::{Call, Ending, Interruption};
use super::capture::Capture;
use super::job::{Finished, Folder, Job};
use super::zygote::Pool;
use crate::sandbox::error::{RunnerError, runner_error};
use crate::sandbox::policy::grants::Grants;
use crate::sandbox::policy::identity::Identity;
use crate::sandbox::policy::limits::{Limit, Limits};
use crate::sandbox::policy::profile::{Launch, Profile};
use crate::sandbox::policy::seccomp;
use crate::sandbox::policy::syscalls::TOOL_NICE;
use crate::sandbox::scheduling::lag::Lag;
use crate::sandbox::scheduling::machine::{Amounts, LEAST_FREE_DISK};
use crate::sandbox::scheduling::mishaps::Reading;
use crate::sandbox::scheduling::queue::{Queue, Ticket};
use crate::sandbox::scheduling::turns::{AT_START, Claim, Priority};
use crate::sandbox::scheduling::watchdog::Watchdog;
use crate::sandbox::workspace::contents::Files;
use crate::sandbox::workspace::folders::{Workspace, Workspaces};
use crate::sandbox::workspace::links;

/// What the executors of all profiles share.
pub struct Common {
    pub workspaces: Workspaces,
    pub queue: Queue,
    pub identity: Identity,
    pub max_landlock_abi: u8,
    /// What every limit on time is divided by.
    pub speedup: u32,
    /// Paths that hold answers.
    pub private_paths: Vec<PathBuf>,
}

pub struct Executor {
    pub(in crate::sandbox) common: Arc<Common>,
    pub(in crate::sandbox) grants: Grants,
    pub(in crate::sandbox) profile: Profile,
    pool: Arc<Mutex<Pool>>,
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
            "services": profile.services(&grants),
            "starts_programs": profile.is_shell(),
        }))?;
        let pool = Pool::new(launch, profile.waiting_children(), common.identity, policy);
        Ok(Self {
            common,
            grants,
            profile,
            pool: Arc::new(pool.into()),
            own_nice: rustix::process::getpriority_process(None).unwrap_or(0),
        })
    }

    /// Runs the job once at most. After `Busy` none of it has run. Dropping the future kills the child.
    pub async fn run(&self, job: &Job<'_>, folder: &mut Folder) -> Result<Finished, RunnerError> {
        let ticket = self.admit(job.priority).await;
        self.run_admitted(ticket, job, folder).await
    }

    /// For a job that starts from a new folder, and so can have a second try if it is cut short from outside.
    pub async fn run_with_retry(
        &self,
        job: &Job<'_>,
        new_folder: impl Fn() -> io::Result<Folder>,
    ) -> Result<Finished, RunnerError> {
        let run = || async {
            let ticket = self.admit(job.priority).await;
            self.run_admitted(ticket, job, &mut new_folder().map_err(runner_error)?).await
        };
        match run().await {
            Err(RunnerError::Fault(_)) | Ok(Finished { ending: Ending::Signalled(libc::SIGKILL), .. }) => {
                run().await
            }
            first => first,
        }
    }

    /// For a job whose workspace is large, and so must not be made before its turn.
    pub async fn admit(&self, priority: Priority) -> Ticket {
        let is_large = priority == Priority::Tests;
        self.admit_to_write(
            priority,
            if is_large { self.profile.limits().workspace_bytes } else { AT_START.disk },
        )
        .await
    }

    /// Waits for a turn in which `disk` bytes can be written at once.
    pub async fn admit_to_write(&self, priority: Priority, disk: u64) -> Ticket {
        let limit = self.profile.limits().amounts();
        self.common.queue.admit(Claim { priority, at_start: Amounts { disk, ..AT_START }, limit }).await
    }

    /// For a job that brings its own `limits`, and starts with as large a workspace as the profile's may be.
    pub async fn admit_up_to(&self, priority: Priority, limits: &Limits) -> Ticket {
        let at_start = Amounts { disk: self.profile.limits().workspace_bytes, ..AT_START };
        self.common.queue.admit(Claim { priority, at_start, limit: limits.amounts() }).await
    }

    pub async fn run_admitted(
        &self,
        ticket: Ticket,
        job: &Job<'_>,
        folder: &mut Folder,
    ) -> Result<Finished, RunnerError> {
        let limits = job.limits.unwrap_or(self.profile.limits());
        let limits = Limits { wall: job.wall.unwrap_or(limits.wall), ..limits }.sped_up(self.common.speedup);
        let at_start = self.common.queue.reading();
        if at_start.free_disk < LEAST_FREE_DISK {
            return Err(runner_error(io::Error::from_raw_os_error(libc::ENOSPC)));
        }
        let workspace = self.workspace(job.files, folder)?;
        self.pool.lock().call_began();
        let mut running =
            Running { call: None, held: Arc::new((ticket, workspace.clone())), pool: self.pool.clone() };
        let (group, lag) = self.begin(job, &workspace, &mut running).await?;

        let can_fork = self.profile.is_shell();
        let watchdog =
            Arc::new(Mutex::new(Watchdog::new(limits, workspace.clone(), group, can_fork, at_start, lag)));
        let mut output = Capture::new(job.keep_bytes);
        let (ending, peak_bytes) = self.follow(&mut running, group, &watchdog, &limits, &mut output).await?;

        let ending =
            if ending == Ending::Stopped(limits.disk()) || workspace.size_within(&limits, 0).is_none() {
                folder.0 = None;
                Ending::Stopped(limits.disk())
            } else {
                self.check_machine(&mut watchdog.lock(), ending, &output, at_start)?;
                ending
            };
        Ok(Finished { ending, output, peak_bytes, workspace })
    }

    /// Fails if the machine has spoilt the call, which has had its effect and so cannot be run again.
    fn check_machine(
        &self,
        watchdog: &mut Watchdog,
        ending: Ending,
        output: &Capture,
        at_start: Reading,
    ) -> Result<(), RunnerError> {
        // A call that took too much memory may well have been the cause.
        if matches!(ending, Ending::Stopped(Limit::Memory(_))) {
            return Ok(());
        }
        let machine = self.common.queue.machine();
        // A shell goes on after one of its processes is killed.
        let may_have_lost_one = self.profile.is_shell() || ending == Ending::Signalled(libc::SIGKILL);
        let at_end = if may_have_lost_one {
            machine.reading()
        } else {
            Reading { free_disk: machine.free_disk(), ..at_start }
        };
        watchdog.mishaps.note_work(at_end, may_have_lost_one);
        match watchdog.mishaps.found(output.bytes(), self.profile.limits().workspace_bytes) {
            Some(mishap) => {
                tracing::warn!("a call is lost: {mishap}");
                Err(RunnerError::Fault(mishap.to_string()))
            }
            None => Ok(()),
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

    /// Starts the job in a child. If that dies before the agent's code begins, it tries one more.
    async fn begin(
        &self,
        job: &Job<'_>,
        workspace: &Workspace,
        running: &mut Running,
    ) -> Result<(Pid, Lag), RunnerError> {
        let mut is_retry = false;
        loop {
            let mut said = Capture::new(1024);
            let begun = match self.start(job, workspace) {
                Ok((call, lag)) => {
                    running.call.insert(call).begin(&mut said).await.map(|group| group.zip(Some(lag)))
                }
                Err(error) => Err(error.into()),
            };
            if let (Ok(None) | Err(Interruption::ZygoteGone), Some(call)) = (&begun, &running.call) {
                self.pool.lock().forget(call.zygote_pid);
            }
            match begun {
                Ok(begun) => return begun.ok_or(RunnerError::Fault(Interruption::ZygoteGone.to_string())),
                Err(Interruption::NoFork) => return Err(RunnerError::Busy),
                Err(interruption) if !is_retry => tracing::warn!("trying another child: {interruption}"),
                Err(Interruption::Io(error)) => return Err(runner_error(error)),
                Err(interruption) => {
                    let said = String::from_utf8_lossy(said.bytes());
                    return Err(RunnerError::Fault(format!("{interruption} {said}").trim().to_owned()));
                }
            }
            is_retry = true;
        }
    }

    /// Returns how the call ended, and its peak memory where that is known.
    async fn follow(
        &self,
        running: &mut Running,
        group: Pid,
        watchdog: &Arc<Mutex<Watchdog>>,
        limits: &Limits,
        output: &mut Capture,
    ) -> Result<(Ending, Option<u64>), RunnerError> {
        let (ticket, _) = &*running.held;
        let call = running.call.as_mut().expect("it has begun");
        let ending = call.follow(limits, ticket.watch(group, watchdog.clone()), output).await;
        ticket.stop_watching();
        if matches!(ending, Err(Interruption::ZygoteGone)) {
            self.pool.lock().forget(call.zygote_pid);
        }
        // The server may open the workspace's files next, and nothing must change them meanwhile.
        if self.profile.has_app() {
            call.end().await;
        }
        let ending = ending.map_err(|interruption| {
            tracing::warn!("a call is lost: {interruption}");
            RunnerError::Fault(format!("{interruption} during the call"))
        })?;
        Ok((ending, call.peak_bytes))
    }

    fn start(&self, job: &Job<'_>, workspace: &Workspace) -> io::Result<(Call, Lag)> {
        let folders = workspace.folders().iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
        let packages = workspace.file_system().into_iter().flat_map(|root| &root.packages);
        let readable = job.readable.into_iter().chain(packages.map(AsRef::as_ref));
        let readable = readable.map(File::open).collect::<io::Result<Vec<_>>>()?;
        let ruleset = self.grants.ruleset(&folders, &readable).map_err(io::Error::other)?;
        let descriptors: Vec<_> =
            [folders[0].as_fd()].into_iter().chain(ruleset.as_ref().map(AsFd::as_fd)).collect();
        let details = if self.profile.has_app() { self.details(workspace) } else { Vec::new() };
        let nice = if job.priority == Priority::Tool && self.own_nice < TOOL_NICE { TOOL_NICE } else { 0 };
        let child = self.pool.lock().take()?;
        child.send_job(&details, job.source, nice, &descriptors)?;
        Call::new(child)
    }

    /// Texts that each end in a zero byte: the table of aliases, the descriptor that the link `/app` points to (or
    /// nothing), and the folders that the call may write.
    fn details(&self, workspace: &Workspace) -> Vec<u8> {
        let (top, paths) = (workspace.top(), self.grants.paths());
        let (aliases, pinned) = match workspace.file_system() {
            Some(root) => (links::root_aliases(&top, root, paths), String::new()),
            None => (links::aliases(&top, paths), links::APP_DESCRIPTOR.to_string()),
        };
        let mut details = format!("{aliases}\0{pinned}\0").into_bytes();
        for folder in workspace.folders() {
            details.extend(folder.as_os_str().as_bytes());
            details.push(0);
        }
        details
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
    held: Arc<(Ticket, Arc<Workspace>)>,
    pool: Arc<Mutex<Pool>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let (call, held, pool) = (self.call.take(), self.held.clone(), self.pool.clone());
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                if let Some(mut call) = call {
                    call.end().await;
                }
                pool.lock().call_ended();
                drop(held);
            });
        }
    }
}
