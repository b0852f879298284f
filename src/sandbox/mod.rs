//! Runs agent code under Landlock, seccomp and limits, in children of a warm interpreter.
//! `docs/sandbox.md` says what that does and does not defend.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("the sandbox's system call table is for Linux on x86-64 or aarch64");

mod calls;
pub mod checkup;
mod driver;
mod error;
mod families;
mod heap;
mod isolation;
mod notebooks;
mod packaged;
mod policy;
mod runtime;
mod scheduling;
mod shell;
mod suites;
mod workspace;

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use rustix::process::{DumpableBehavior, set_dumpable_behavior};

pub use calls::call::Ending;
use calls::executor::{Common, Executor};
use calls::job::Job;
pub use calls::job::{Finished, Folder};
pub use driver::wait_for;
pub use error::{RunnerError, blocking, runner_error};
pub use families::{FamilyOutput, FamilyRunner, FamilySource, Reads};
pub use heap::{keep_arenas_small, return_free_memory};
pub use isolation::{Isolation, IsolationMode};
pub use notebooks::{CHART_PICTURES, CHARTS_FILE, Fixture, InputWriter, Notebook, NotebookKind, Notebooks};
pub use packaged::Packaged;
use policy::grants::Grants;
pub use policy::identity::Identity;
pub use policy::kernel::NEWEST_ABI;
pub use policy::limits::{Limit, SCRIPT_CPU_S, SCRIPT_LIMITS, SHELL_LIMITS, is_inside_sandbox};
use policy::profile::Profile;
pub use runtime::base::Runtime;
pub use runtime::declared::{Declared, Requirement};
pub use runtime::families::install_family_packages;
pub use runtime::shell::ShellRuntime;
use scheduling::machine::Machine;
pub use scheduling::machine::cores;
use scheduling::queue::Queue;
pub use scheduling::queue::{Load, MAX_CALLS};
use scheduling::turns::Priority;
pub use shell::Shell;
pub use suites::{NOTES, Ran, SCRIPT_FOLDER, Script, Tests};
pub use workspace::contents::{Attributes, Files, Node, Root};
pub use workspace::files::{FileError, PlainFolder};
pub use workspace::folders::Workspace;
use workspace::folders::Workspaces;
pub use workspace::outputs::{Outputs, Rejection};
pub use workspace::roots::Take;
pub use workspace::{links, trees};

const GRADER_OUTPUT_BYTES: usize = 2 << 20;

#[derive(Clone, Debug)]
pub struct SandboxSettings {
    pub mode: IsolationMode,
    pub runtime_dir: Option<PathBuf>,
    pub python: Option<PathBuf>,
    /// Pip requirements to add to the shell's packages.
    pub extra_packages: Vec<String>,
    /// How many calls may have started at once. By default, memory and disk decide.
    pub max_calls: Option<usize>,
    /// What every limit on time is divided by, so that a test need not wait it out.
    pub speedup: u32,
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
            extra_packages: Vec::new(),
            max_calls: None,
            speedup: 1,
            max_landlock_abi: NEWEST_ABI,
            private_paths: Vec::new(),
        }
    }
}

/// A part of the sandbox that an episode cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Scripts,
    Flask,
    Shell,
    Notebooks(NotebookKind),
}

/// How a grader's script ended.
#[derive(Debug)]
pub enum ProgramOutcome {
    /// It exited with code 0. Holds its standard output and error, merged.
    Printed(Vec<u8>),
    /// It crashed or hit a limit. This is the submission's doing, and must score 0.
    Failed(String),
}

/// Starting never fails, as a server without a sandbox still serves all that runs no code.
pub struct Sandbox {
    /// The error says why no code can be run.
    executors: Result<Executors, String>,
    pub runtime: Option<Runtime>,
    pub isolation: Option<Isolation>,
}

struct Executors {
    scripts: Executor,
    packaged: Arc<Packaged>,
    families: Mutex<Vec<Weak<FamilyRunner>>>,
}

impl Sandbox {
    pub async fn start(settings: &SandboxSettings) -> Self {
        let mut sandbox = Self { executors: Err(String::new()), runtime: None, isolation: None };
        sandbox.executors = sandbox.make_executors(settings).await.map_err(|error| format!("{error:#}"));
        sandbox
    }

    async fn make_executors(&mut self, settings: &SandboxSettings) -> Result<Executors> {
        // Without Landlock, this alone keeps our memory and environment from a process of our uid.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        let workspaces = Workspaces::create().context("cannot make a folder for workspaces in TMPDIR")?;
        let runtime = self.runtime.insert(runtime_for(settings, &workspaces)?);
        let own_paths = [std::env::current_exe()?, workspaces.root().to_owned()];
        let machine = Machine::new(std::fs::File::open(workspaces.root())?);
        let common = Arc::new(Common {
            workspaces,
            queue: Queue::new(machine, settings.max_calls)?,
            speedup: settings.speedup,
            identity: Identity::detect(),
            max_landlock_abi: settings.max_landlock_abi,
            private_paths: [&own_paths[..], &settings.private_paths].concat(),
        });
        let grants = Grants::for_scripts(&runtime.readable_folders(), settings.max_landlock_abi);
        let launch = Profile::Script.launch(runtime.python(), Vec::new());
        let scripts = Executor::new(common.clone(), Profile::Script, grants, launch)?;
        let isolation = self.isolation.insert(Isolation::measure(&scripts, common.identity).await?);
        if let (Some(missing), IsolationMode::Strict) = (isolation.missing(), settings.mode) {
            bail!(
                "this host does not enforce {missing}; in a disposable container, \
                 DESKGYM_ISOLATION=best-effort runs code all the same"
            );
        }
        Ok(Executors {
            scripts,
            packaged: Packaged::new(common, runtime.clone(), settings.extra_packages.clone()).into(),
            families: Mutex::default(),
        })
    }

    /// Why no code can be run, if none can.
    pub fn refusal(&self) -> Option<&str> {
        self.executors.as_ref().err().map(String::as_str)
    }

    pub fn load(&self) -> Load {
        self.executors.as_ref().map(|executors| executors.scripts.common.queue.load()).unwrap_or_default()
    }

    pub fn is_fully_isolating(&self) -> bool {
        self.executors.is_ok() && self.isolation.is_some_and(|isolation| isolation.missing().is_none())
    }

    /// One line for the start-up log, the dashboard and each episode's record.
    pub fn describe(&self) -> String {
        match (&self.executors, &self.isolation) {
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
        let job = Job::new(script, files, Priority::Tool, keep_bytes);
        self.executors()?.scripts.run(&job, folder).await
    }

    /// Installs the shell's packages in the background, unless they are there.
    pub fn start_installing(&self) {
        if let Ok(executors) = &self.executors {
            executors.packaged.install();
        }
    }

    /// The first time, this waits for the packages and for a warm interpreter.
    pub async fn prepare(&self, need: Need) -> Result<(), RunnerError> {
        let Executors { packaged, .. } = self.executors()?;
        match need {
            Need::Scripts => Ok(()),
            Need::Shell => packaged.shell().await.map(drop).map_err(failure_to_start),
            Need::Flask => packaged.flask().await.map(drop).map_err(failure_to_start),
            Need::Notebooks(kind) => packaged.notebooks(kind).await.map(drop).map_err(failure_to_start),
        }
    }

    pub async fn notebooks(&self, kind: NotebookKind) -> Result<&Notebooks, RunnerError> {
        self.executors()?.packaged.notebooks(kind).await.map_err(failure_to_start)
    }

    /// Its zygote starts at its first call.
    pub fn family_runner(&self, source: FamilySource) -> Result<Arc<FamilyRunner>> {
        let executors = self.executors()?;
        let runtime = self.runtime.as_ref().context("there is no runtime")?;
        let runner = Arc::new(FamilyRunner::new(&executors.scripts.common, runtime, source)?);
        executors.families.lock().push(Arc::downgrade(&runner));
        Ok(runner)
    }

    /// Runs a grader's `script` in a new folder that holds `files`.
    pub async fn run_python(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError> {
        run_for_grader(&self.executors()?.scripts, script, files, || Ok(Folder::default())).await
    }

    /// Runs a grader's `script` with Flask at hand, in a new folder that holds `files`. It can read all of
    /// that, and can neither write anything nor start a thread.
    pub async fn run_flask(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError> {
        let executor = self.executors()?.packaged.flask().await.map_err(failure_to_start)?;
        let new_folder = || executor.common.workspaces.make_tree(files).map(Folder::holding);
        run_for_grader(executor, script, &Files::new(), new_folder).await
    }

    pub async fn shell(&self) -> Result<&Shell, RunnerError> {
        self.executors()?.packaged.shell().await.map_err(failure_to_start)
    }

    /// For a family that runs the shell long after it was loaded.
    pub fn packaged(&self) -> Result<Arc<Packaged>, RunnerError> {
        Ok(self.executors()?.packaged.clone())
    }

    /// Leaves no process and no workspace. Dropping the sandbox does the same.
    pub fn shut_down(&self) {
        if let Ok(Executors { scripts, packaged, families }) = &self.executors {
            for family in families.lock().iter().filter_map(Weak::upgrade) {
                family.shut_down();
            }
            packaged.shut_down();
            scripts.shut_down();
            scripts.common.workspaces.remove_all();
        }
    }

    fn executors(&self) -> Result<&Executors, RunnerError> {
        self.executors.as_ref().map_err(|cause| RunnerError::Fault(cause.clone()))
    }
}

async fn run_for_grader(
    executor: &Executor,
    source: &str,
    files: &Files,
    new_folder: impl Fn() -> std::io::Result<Folder>,
) -> Result<ProgramOutcome, RunnerError> {
    let job = Job::new(source, files, Priority::Grading, GRADER_OUTPUT_BYTES);
    let Finished { ending, output, .. } = executor.run_with_retry(&job, new_folder).await?;
    Ok(match ending.complaint() {
        Some(complaint) => ProgramOutcome::Failed(complaint),
        None if output.is_whole() => ProgramOutcome::Printed(output.into_bytes()),
        None => ProgramOutcome::Failed("returned too much data".into()),
    })
}

fn failure_to_start(error: anyhow::Error) -> RunnerError {
    error.downcast().unwrap_or_else(|error| RunnerError::Fault(format!("{error:#}")))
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
