//! Who agent code runs as.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use rustix::fs::Mode;
use rustix::process::{Gid, Uid, geteuid, setsid, umask};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use serde::Serialize;

const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    /// The server is root, and switches.
    Nobody,
    /// The server is root but cannot switch, so the sandbox keeps uid 0 without its powers.
    RootWithoutCapabilities,
    /// The server is an ordinary user.
    ServerUser,
}

impl Identity {
    pub fn detect() -> Self {
        if !geteuid().is_root() {
            Self::ServerUser
        } else if can_clean_up_after_others() && can_become_nobody() {
            Self::Nobody
        } else {
            Self::RootWithoutCapabilities
        }
    }

    pub fn uid(self) -> u32 {
        if self == Self::Nobody { NOBODY } else { geteuid().as_raw() }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Nobody => "nobody",
            Self::RootWithoutCapabilities => "root without capabilities",
            Self::ServerUser => "the server's user",
        }
    }

    /// A command that starts as this user, with no capability, variable or terminal of ours.
    #[allow(unsafe_code)]
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir("/");
        if self == Self::Nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        let shed_privileges = || {
            setsid()?;
            umask(Mode::from_raw_mode(0o022));
            // Without this, uid 0 would regain its capabilities at exec.
            thread::set_no_new_privs(true)?;
            let none = CapabilitySet::empty();
            Ok(thread::set_capabilities(
                None,
                CapabilitySets { effective: none, permitted: none, inheritable: none },
            )?)
        };
        // SAFETY: the closure makes only system calls, so it takes no lock that the fork left held.
        unsafe { command.pre_exec(shed_privileges) };
        command
    }
}

/// Runs `read` so that it may look into a call's processes. Root in a container lacks the capability for
/// that, and has to pass for their user.
#[allow(unsafe_code)]
pub fn as_sandbox_user<T>(read: impl FnOnce() -> T) -> T {
    static MUST_SWITCH: LazyLock<bool> =
        LazyLock::new(|| Identity::detect() == Identity::Nobody && !holds(CapabilitySet::SYS_PTRACE));
    if !*MUST_SWITCH {
        return read();
    }
    // SAFETY: both calls take and return only numbers, and change only the calling thread.
    let switch = |user, group| unsafe { (libc::setfsuid(user) as u32, libc::setfsgid(group) as u32) };
    let (user, group) = switch(NOBODY, NOBODY);
    let result = read();
    switch(user, group);
    result
}

fn can_clean_up_after_others() -> bool {
    holds(CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER | CapabilitySet::CHOWN | CapabilitySet::KILL)
}

fn holds(needed: CapabilitySet) -> bool {
    thread::capabilities(None).is_ok_and(|held| held.effective.contains(needed))
}

/// Tries the switch on a throwaway thread, as capabilities do not tell whether the uid is mapped.
fn can_become_nobody() -> bool {
    let switch = || {
        thread::set_thread_groups(&[])?;
        thread::set_thread_gid(Gid::from_raw(NOBODY))?;
        thread::set_thread_uid(Uid::from_raw(NOBODY))
    };
    std::thread::spawn(switch).join().is_ok_and(|switched| switched.is_ok())
}
