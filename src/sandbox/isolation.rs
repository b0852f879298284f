//! What the sandbox enforces on this machine, as found by trying to get out of it.

use std::fmt;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::calls::executor::Executor;
use super::calls::job::{Folder, Job};
use super::policy::identity::Identity;
use super::scheduling::turns::Priority;
use super::workspace::contents::Files;

const SELF_TEST: &str = include_str!("programs/self_test.py");

/// What to do on a kernel without Landlock or seccomp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum IsolationMode {
    /// Refuse tasks that run code.
    Strict,
    /// Apply whatever the kernel has. Only for a disposable container.
    BestEffort,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Isolation {
    /// `None` when agent code could read a file outside its workspace.
    pub landlock_abi: Option<u8>,
    pub seccomp: bool,
    pub user: Identity,
}

#[derive(Deserialize)]
struct Findings {
    files_confined: bool,
    calls_filtered: bool,
}

impl Isolation {
    pub(super) async fn measure(executor: &Executor, user: Identity) -> Result<Self> {
        let neighbour = executor.common.workspaces.make(&Files::from([("canary".into(), String::new())]))?;
        let files = Files::from([(
            "canary-path".into(),
            neighbour.working_folder().join("canary").display().to_string(),
        )]);
        let job = Job::new(SELF_TEST, &files, Priority::Grading, 1024);
        let output = executor.run(&job, &mut Folder::default()).await?.into_text();
        let Ok(findings) = serde_json::from_str::<Findings>(&output) else {
            let complaint = output.lines().last().unwrap_or_default();
            bail!("the self-test failed ({complaint}); {} must be able to enter TMPDIR", user.describe());
        };
        let landlock_abi = Some(executor.grants.abi()).filter(|&abi| abi > 0 && findings.files_confined);
        Ok(Self { landlock_abi, seccomp: findings.calls_filtered, user })
    }

    /// The mechanisms that are not in force.
    pub fn missing(&self) -> Option<&'static str> {
        match (self.landlock_abi, self.seccomp) {
            (Some(_), true) => None,
            (Some(_), false) => Some("seccomp"),
            (None, true) => Some("Landlock"),
            (None, false) => Some("Landlock and seccomp"),
        }
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let landlock = self.landlock_abi.map_or("no Landlock".into(), |abi| format!("Landlock ABI {abi}"));
        let seccomp = if self.seccomp { "seccomp" } else { "no seccomp" };
        write!(formatter, "{landlock}, {seccomp}, as {}", self.user.describe())
    }
}
