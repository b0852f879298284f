//! Runs agent code under Landlock, seccomp and limits, in children of a warm interpreter.
//! `docs/sandbox.md` says what that does and does not defend.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the sandbox's system call table is for Linux on x86-64");

mod call;
mod capture;
mod executor;
mod grants;
mod identity;
mod isolation;
mod limits;
mod queue;
mod runtime;
mod seccomp;
mod syscalls;
mod watchdog;
mod workspace;
mod zygote;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use rustix::process::{DumpableBehavior, set_dumpable_behavior};

pub use call::Ending;
use executor::{Executor, Job};
pub use executor::{Finished, Folder};
use grants::Grants;
pub use grants::NEWEST_ABI;
pub use identity::Identity;
pub use isolation::{Isolation, IsolationMode};
pub use limits::{LIMITS, is_inside_sandbox};
pub use queue::MAX_SLOTS;
use queue::Priority;
pub use runtime::Runtime;
use workspace::Workspaces;
use zygote::Pool;

use crate::task::{CodeRunner, Files, ProgramOutcome, RunnerError};

const GRADER_OUTPUT_BYTES: usize = 2 << 20;

#[derive(Clone, Debug)]
pub struct SandboxSettings {
    pub mode: IsolationMode,
    pub runtime_dir: Option<PathBuf>,
    pub python: Option<PathBuf>,
    /// How many calls may run at once. By default, as many as fit in memory.
    pub max_calls: Option<usize>,
    pub max_landlock_abi: u8,
    /// Paths that hold answers. The sandbox refuses to start if it would let agent code read one.
    pub private_paths: Vec<PathBuf>,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self {
            mode: IsolationMode::Strict,
            runtime_dir: None,
            python: None,
            max_calls: None,
            max_landlock_abi: NEWEST_ABI,
            private_paths: Vec::new(),
        }
    }
}

/// Starting never fails, as a server without a sandbox still serves all that runs no code.
pub struct Sandbox {
    /// Or why no code can be run.
    executor: Result<Executor, String>,
    pub runtime: Option<Runtime>,
    pub isolation: Option<Isolation>,
}

impl Sandbox {
    pub async fn start(settings: &SandboxSettings) -> Self {
        let mut sandbox = Self { executor: Err(String::new()), runtime: None, isolation: None };
        sandbox.executor = sandbox.make_executor(settings).await.map_err(|error| format!("{error:#}"));
        sandbox
    }

    async fn make_executor(&mut self, settings: &SandboxSettings) -> Result<Executor> {
        // Without Landlock, this alone keeps our memory and environment from a process of our uid.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        let workspaces = Workspaces::create().context("cannot make a folder for workspaces in TMPDIR")?;
        let runtime = self.runtime.insert(runtime_for(settings, &workspaces)?);
        let grants = Grants::new(&runtime.readable_folders(), settings.max_landlock_abi);
        let own_paths = [std::env::current_exe()?, workspaces.root().to_owned()];
        for path in own_paths.iter().chain(&settings.private_paths) {
            if let Some(folder) = grants.exposing(path) {
                bail!("agent code could read {}; move it out of {}", path.display(), folder.display());
            }
        }
        let identity = Identity::detect();
        let pool = Pool::new(runtime.python(), identity, serde_json::to_vec(&seccomp::compile()?)?);
        let slots = settings.max_calls.unwrap_or_else(queue::slots_for_this_machine);
        let executor = Executor::new(grants, workspaces, pool, slots);
        let isolation = self.isolation.insert(Isolation::measure(&executor, identity).await?);
        if let (Some(missing), IsolationMode::Strict) = (isolation.missing(), settings.mode) {
            bail!(
                "this host does not enforce {missing}; in a disposable container, \
                 DESKGYM_ISOLATION=best-effort runs code all the same"
            );
        }
        Ok(executor)
    }

    /// Why no code can be run, if none can.
    pub fn refusal(&self) -> Option<&str> {
        self.executor.as_ref().err().map(String::as_str)
    }

    pub fn is_fully_isolating(&self) -> bool {
        self.executor.is_ok() && self.isolation.is_some_and(|isolation| isolation.missing().is_none())
    }

    /// One line for the start-up log, the dashboard and each episode's record.
    pub fn describe(&self) -> String {
        match (&self.executor, &self.isolation) {
            (Ok(_), Some(isolation)) => isolation.to_string(),
            _ => format!("no code can run: {}", self.refusal().unwrap_or_default()),
        }
    }

    /// Runs an agent's script among `files`, keeping `keep_bytes` from each end of its output.
    pub async fn run_tool(
        &self,
        script: &str,
        files: &Files,
        folder: &mut Folder,
        keep_bytes: usize,
    ) -> Result<Finished, RunnerError> {
        self.executor()?.run(&Job { script, files, priority: Priority::Tool, keep_bytes }, folder).await
    }

    /// Leaves no process and no workspace. Dropping the sandbox does the same.
    pub fn shut_down(&self) {
        self.executor.iter().for_each(Executor::shut_down);
    }

    fn executor(&self) -> Result<&Executor, RunnerError> {
        self.executor.as_ref().map_err(|cause| RunnerError::Fault(cause.clone()))
    }
}

#[async_trait]
impl CodeRunner for Sandbox {
    async fn run_python(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError> {
        let job = Job { script, files, priority: Priority::Grading, keep_bytes: GRADER_OUTPUT_BYTES };
        let Finished { ending, output, .. } = self.executor()?.run(&job, &mut Folder::default()).await?;
        Ok(match ending.complaint() {
            Some(complaint) => ProgramOutcome::Failed(complaint),
            None if output.is_whole() => ProgramOutcome::Printed(output.into_bytes()),
            None => ProgramOutcome::Failed("returned too much data".into()),
        })
    }
}

/// Where the default folder cannot be written, the runtime lasts only as long as the server.
fn runtime_for(settings: &SandboxSettings, workspaces: &Workspaces) -> Result<Runtime> {
    let python = settings.python.as_deref();
    match &settings.runtime_dir {
        Some(folder) => Runtime::set_up(folder, python),
        None => Runtime::set_up(&Runtime::default_folder(), python).or_else(|error| {
            let runtime = Runtime::set_up(&workspaces.root().join("runtime"), python)?;
            tracing::warn!("using a temporary runtime: {error:#}");
            Ok(runtime)
        }),
    }
}
