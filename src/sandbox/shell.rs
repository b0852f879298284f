//! The shell, which is made ready only when a task needs it.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use tokio::sync::{OnceCell, watch};

use super::call::Ending;
use super::executor::{Common, Executor, Folder, Job};
use super::files::FileError;
use super::grants::Grants;
use super::profile::Profile;
use super::queue::Priority;
use super::shell_runtime::ShellRuntime;
use super::workspace::Workspace;
use super::{Finished, SHELL_LIMITS};
use crate::task::{Files, RunnerError};

/// Proves bash, the warm interpreter and the aliases at once.
const SELF_TEST: &str = "echo 'import pandas' > /tmp/test.py && python /tmp/test.py";
/// From this ABI on, Landlock keeps signals inside a call.
const SIGNAL_SCOPE_ABI: u8 = 6;

pub struct LazyShell {
    common: Arc<Common>,
    runtime: ShellRuntime,
    /// Holds the outcome once the installation, if one was started, has ended.
    installation: OnceLock<watch::Receiver<Option<Result<(), String>>>>,
    shell: OnceCell<Shell>,
}

pub struct Shell(Executor);

impl LazyShell {
    pub(super) fn new(common: Arc<Common>, runtime: ShellRuntime) -> Self {
        Self { common, runtime, installation: OnceLock::new(), shell: OnceCell::new() }
    }

    /// Starts to install what is missing, once, and returns at once.
    pub fn install(&self) -> watch::Receiver<Option<Result<(), String>>> {
        let start = || {
            let (runtime, (outcome, receiver)) = (self.runtime.clone(), watch::channel(None));
            std::thread::spawn(move || {
                let was_ready = runtime.is_ready();
                let installed = runtime.set_up(false).map_err(|error| format!("{error:#}"));
                match &installed {
                    Ok(()) if was_ready => {}
                    Ok(()) => tracing::info!("the shell's packages are installed"),
                    Err(cause) => tracing::warn!("tasks that need the shell are refused: {cause}"),
                }
                outcome.send_replace(Some(installed));
            });
            receiver
        };
        self.installation.get_or_init(start).clone()
    }

    /// A failure is not final: `deskgym setup` can mend it while the server runs.
    pub async fn get(&self) -> Result<&Shell> {
        self.shell.get_or_try_init(|| self.start()).await
    }

    async fn start(&self) -> Result<Shell> {
        if !self.runtime.is_ready() {
            let installed = self.install().wait_for(Option::is_some).await?.clone();
            installed.transpose().map_err(|cause| anyhow!("{cause}; then run `deskgym setup`"))?;
        }
        let Common { identity, max_landlock_abi, .. } = *self.common;
        let grants = Grants::for_shell(&self.runtime.readable_paths(), max_landlock_abi);
        let profile = Profile::Shell {
            may_signal: grants.abi() >= SIGNAL_SCOPE_ABI,
            may_set_modes: grants.abi() > 0 && !grants.has_any_owned_by(identity.uid()),
        };
        let launch = profile.launch(self.runtime.python(), self.runtime.environment());
        let shell = Shell(Executor::new(self.common.clone(), profile, grants, launch)?);
        let finished =
            shell.run(SELF_TEST, SHELL_LIMITS.wall, &Files::new(), &mut Folder::default(), 1024).await?;
        ensure!(
            finished.ending == Ending::Exited(0),
            "the shell's self-test failed: {}",
            finished.into_text().trim()
        );
        Ok(shell)
    }

    pub fn shut_down(&self) {
        self.shell.get().iter().for_each(|shell| shell.0.shut_down());
    }
}

impl Shell {
    /// What does not work as usual on this host.
    pub fn shortcomings(&self) -> impl Iterator<Item = &'static str> {
        let profile = self.0.profile;
        let lacks = [
            (
                matches!(profile, Profile::Shell { may_signal: false, .. }),
                "`kill` and `timeout` send no signal",
            ),
            (matches!(profile, Profile::Shell { may_set_modes: false, .. }), "`touch` sets no time"),
        ];
        lacks.into_iter().filter_map(|(is_lacking, shortcoming)| is_lacking.then_some(shortcoming))
    }

    /// Runs `command` in a new bash, keeping `keep_bytes` from each end of its output. When this
    /// returns, none of its processes is left.
    pub async fn run(
        &self,
        command: &str,
        wall: std::time::Duration,
        files: &Files,
        folder: &mut Folder,
        keep_bytes: usize,
    ) -> Result<Finished, RunnerError> {
        let job = Job { source: command, files, priority: Priority::Tool, wall: Some(wall), keep_bytes };
        self.0.run(&job, folder).await
    }

    /// Runs `access` on the episode's workspace. The inner error is the agent's mistake.
    pub fn with_workspace<T>(
        &self,
        files: &Files,
        folder: &mut Folder,
        access: impl FnOnce(&Workspace) -> Result<T, FileError>,
    ) -> Result<Result<T, FileError>, RunnerError> {
        match access(&*self.0.workspace(files, folder)?) {
            Err(FileError::Io(error)) => Err(super::executor::runner_error(error)),
            outcome => Ok(outcome),
        }
    }
}
