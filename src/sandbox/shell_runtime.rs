//! What the shell adds to the runtime: a virtual environment with packages, and the helper programs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, set_parent_process_death_signal};
use sha2::{Digest, Sha256};

use super::runtime::{Runtime, candidate_interpreters, let_everyone_read, lock, output_of};

const PACKAGES: &str = include_str!("shell-packages.txt");
const FIND_PIP: &str = include_str!("programs/find_pip.py");
const OFFLINE_PIP: &str = include_str!("programs/offline_pip.py");
const PROGRAMS: [(&str, &[u8]); 3] = [
    ("preload.so", include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"))),
    ("python", include_bytes!(concat!(env!("OUT_DIR"), "/python_shim"))),
    ("pip", b"#!/bin/sh\nexec python -m pip \"$@\"\n"),
];
const ENVIRONMENT: [(&str, &str); 10] = [
    ("HOME", "/tmp"),
    ("TMPDIR", "/tmp"),
    ("SHELL", "/bin/bash"),
    // So that the two streams interleave, and a stopped script's lines survive.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONNOUSERSITE", "1"),
    // What the preload tells older Pythons.
    ("PYTHON_CPU_COUNT", "2"),
    // A library's threads do not survive a fork.
    ("OPENBLAS_NUM_THREADS", "1"),
    ("OMP_NUM_THREADS", "1"),
    ("MPLBACKEND", "Agg"),
];

#[derive(Clone, Debug)]
pub struct ShellRuntime {
    folder: PathBuf,
    base: Runtime,
}

impl ShellRuntime {
    pub fn of(base: &Runtime) -> Self {
        let folder = base.folder.join("shell");
        Self { folder: folder.canonicalize().unwrap_or(folder), base: base.clone() }
    }

    pub fn is_ready(&self) -> bool {
        self.has_packages() && self.programs().exists()
    }

    /// Makes whatever is missing. With `shows_progress`, pip writes to our standard error.
    pub fn set_up(&self, shows_progress: bool) -> Result<()> {
        if self.is_ready() {
            return Ok(());
        }
        let shown = self.folder.display().to_string();
        ensure!(
            !shown.contains([' ', ':', '\n']),
            "the shell cannot use {shown}; choose a --runtime-dir without spaces or colons"
        );
        let _exclusive = lock(&self.folder).with_context(|| format!("cannot write to {shown}"))?;
        if !self.has_packages() {
            tracing::info!("installing the shell's Python packages in {shown}");
            self.install_packages(shows_progress)?;
        }
        if !self.programs().exists() {
            self.write_programs()?;
        }
        Ok(())
    }

    pub fn python(&self) -> PathBuf {
        self.folder.join("venv/bin/python")
    }

    pub(super) fn readable_paths(&self) -> Vec<PathBuf> {
        let own = [self.folder.join("venv"), self.programs(), self.base.interpreter.executable.clone()];
        self.base.readable_folders().into_iter().chain(own).collect()
    }

    /// Those that `deskgym setup` made.
    pub(super) fn own_folders(&self) -> [PathBuf; 2] {
        [&self.folder, &self.base.folder]
            .map(|folder| folder.canonicalize().unwrap_or_else(|_| folder.clone()))
    }

    pub(super) fn environment(&self) -> Vec<(&'static str, String)> {
        let (folder, programs) = (self.folder.display(), self.programs());
        let paths = [
            ("PATH", format!("{}:{folder}/venv/bin:/usr/bin:/bin", programs.display())),
            ("LD_PRELOAD", format!("{}/preload.so", programs.display())),
        ];
        ENVIRONMENT.into_iter().map(|(name, value)| (name, value.to_owned())).chain(paths).collect()
    }

    /// Named by their contents, so that an upgrade never changes them under a running server.
    fn programs(&self) -> PathBuf {
        let contents = PROGRAMS.iter().map(|(_, bytes)| *bytes).chain([OFFLINE_PIP.as_bytes()]);
        let hash = contents.fold(Sha256::new(), Digest::chain_update).finalize();
        let name = hash[..6].iter().fold(0_u64, |name, &byte| name << 8 | u64::from(byte));
        self.folder.join(format!("programs-{name:012x}"))
    }

    /// Written last, so it also says that the installation finished.
    fn stamp(&self) -> (PathBuf, String) {
        let python = self.base.interpreter.executable.display();
        (self.folder.join("venv/installed.txt"), format!("# {python}\n{PACKAGES}"))
    }

    fn has_packages(&self) -> bool {
        let (path, wanted) = self.stamp();
        fs::read_to_string(path).is_ok_and(|found| found == wanted)
    }

    fn install_packages(&self, shows_progress: bool) -> Result<()> {
        let (pip, environment) = (self.find_pip()?, self.folder.join("venv"));
        self.base.interpreter.make_environment(&environment)?;
        let mut install = Command::new(self.python());
        install.arg("-I").arg(pip).args(["install", "--no-deps", "--only-binary", ":all:", "--no-input"]);
        install.args(["--disable-pip-version-check", "--no-warn-script-location", "--no-user"]);
        install.args(PACKAGES.lines().filter(|line| !line.starts_with('#')));
        if shows_progress {
            install.stdout(std::io::stderr());
        }
        end_with_us(&mut install);
        output_of(&mut install).context("cannot install the shell's Python packages")?;
        self.write_offline_pip()?;
        let_everyone_read(&environment)?;
        let (path, stamp) = self.stamp();
        write_readable(&path, stamp.as_bytes(), 0o644)
    }

    /// Any interpreter's will do, which helps where a distribution packages pip apart.
    fn find_pip(&self) -> Result<PathBuf> {
        let mut interpreters =
            [self.base.interpreter.executable.clone()].into_iter().chain(candidate_interpreters());
        let found =
            interpreters.find_map(|python| output_of(Command::new(python).args(["-I", "-c", FIND_PIP])).ok());
        let path = found
            .context("found no Python with pip or ensurepip; on Debian or Ubuntu, install python3-venv")?;
        Ok(String::from_utf8(path)?.into())
    }

    fn write_offline_pip(&self) -> Result<()> {
        let [major, minor, _] = self.base.interpreter.version;
        let path = self.folder.join(format!("venv/lib/python{major}.{minor}/site-packages/pip.py"));
        write_readable(&path, OFFLINE_PIP.as_bytes(), 0o644)
    }

    fn write_programs(&self) -> Result<()> {
        self.write_offline_pip()?;
        let unnamed = tempfile::tempdir_in(&self.folder)?;
        for (name, bytes) in PROGRAMS {
            write_readable(&unnamed.path().join(name), bytes, 0o755)?;
        }
        let [major, minor, _] = self.base.interpreter.version;
        for (target, name) in
            [("python", "python3"), ("python", &format!("python{major}.{minor}")), ("pip", "pip3")]
        {
            symlink(target, unnamed.path().join(name))?;
        }
        let_everyone_read(unnamed.path())?;
        Ok(fs::rename(unnamed.keep(), self.programs())?)
    }
}

fn write_readable(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    fs::write(path, bytes)?;
    Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
}

/// A server that stops during the installation must leave no process.
#[allow(unsafe_code)]
fn end_with_us(command: &mut Command) {
    // SAFETY: the closure makes one system call, so it takes no lock that the fork left held.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}
