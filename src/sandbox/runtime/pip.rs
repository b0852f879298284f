//! Installs packages with whichever pip the host has.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, Signal, set_parent_process_death_signal, setrlimit};
use sha2::{Digest, Sha256};

use super::base::{Runtime, candidate_interpreters, output_of};

const FIND_PIP: &str = include_str!("../programs/find_pip.py");

/// `pip install` for `python`, which is built on `base`. With `shows_progress`, pip writes to our standard error.
pub fn pip_install(python: &Path, base: &Runtime, shows_progress: bool) -> Result<Command> {
    let mut install = Command::new(python);
    install.arg("-I").arg(find_pip(base)?).args(["install", "--no-input", "--no-user"]);
    install.args(["--disable-pip-version-check", "--no-warn-script-location"]);
    if shows_progress {
        install.stdout(std::io::stderr());
    }
    end_with_us(&mut install);
    Ok(install)
}

/// A folder's name that follows from its contents, so that an upgrade never changes it under a running server.
pub fn name_by_contents<'a>(kind: &str, contents: impl IntoIterator<Item = &'a [u8]>) -> String {
    let hash = contents.into_iter().fold(Sha256::new(), Digest::chain_update).finalize();
    format!("{kind}-{}", hex::encode(&hash[..6]))
}

/// Any interpreter's will do, which helps where a distribution packages pip apart.
fn find_pip(base: &Runtime) -> Result<PathBuf> {
    let mut interpreters = [base.interpreter.executable.clone()].into_iter().chain(candidate_interpreters());
    // Not `-I`, which would hide a pip that was installed with `--user`. `-c` imports from the working folder.
    let found = interpreters.find_map(|python| {
        output_of(Command::new(python).args(["-E", "-c", FIND_PIP]).current_dir("/")).ok()
    });
    let path =
        found.context("found no Python with pip or ensurepip; on Debian or Ubuntu, install python3-venv")?;
    Ok(String::from_utf8(path)?.into())
}

/// pip can go back through old versions for hours. Time that it waits for a download does not count.
#[allow(unsafe_code)]
pub fn limit_cpu(command: &mut Command, seconds: u64) {
    let limit = Rlimit { current: Some(seconds), maximum: Some(seconds) };
    // SAFETY: the closure makes one system call, so it takes no lock that the fork left held.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Cpu, limit)?)) };
}

/// A server that stops during the installation must leave no process.
#[allow(unsafe_code)]
fn end_with_us(command: &mut Command) {
    // SAFETY: the closure makes one system call, so it takes no lock that the fork left held.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}
