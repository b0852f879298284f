//! The Python that agent code runs on: a virtual environment that the sandbox's user can read.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::sandbox::policy::identity::Identity;

const DESCRIBE_PYTHON: &str = include_str!("../programs/describe_python.py");
const MANIFEST: &str = "runtime.json";
const OLDEST_VERSION: [u32; 3] = [3, 11, 0];
const INTERPRETER_NAMES: [&str; 5] = ["python3", "python3.14", "python3.13", "python3.12", "python3.11"];

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    pub version: [u32; 3],
    implementation: String,
    libraries: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Runtime {
    pub folder: PathBuf,
    pub interpreter: Interpreter,
}

impl Runtime {
    /// Not under root's home, which `nobody` cannot enter.
    pub fn default_folder() -> PathBuf {
        let own_cache = dirs::cache_dir().filter(|_| !rustix::process::geteuid().is_root());
        own_cache.unwrap_or_else(|| "/var/cache".into()).join("deskgym")
    }

    /// The runtime in `folder`, if it is whole and on the interpreter asked for.
    pub fn find(folder: &Path, python: Option<&Path>) -> Option<Self> {
        let interpreter: Interpreter = serde_json::from_slice(&fs::read(folder.join(MANIFEST)).ok()?).ok()?;
        let is_wanted = python
            .is_none_or(|python| python.canonicalize().is_ok_and(|real| real == interpreter.executable));
        let runtime = Self { folder: std::path::absolute(folder).ok()?, interpreter };
        (is_wanted && runtime.python().exists()).then_some(runtime)
    }

    /// Makes the runtime in `folder` unless it is there.
    pub fn set_up(folder: &Path, python: Option<&Path>) -> Result<Self> {
        if let Some(runtime) = Self::find(folder, python) {
            return Ok(runtime);
        }
        let identity = Identity::detect();
        let interpreter = choose_interpreter(python, identity)?;
        let _exclusive = lock(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
        if let Some(made_meanwhile) = Self::find(folder, python) {
            return Ok(made_meanwhile);
        }
        let runtime = Self { folder: std::path::absolute(folder)?, interpreter };
        tracing::info!(
            "making the runtime in {} from {}",
            folder.display(),
            runtime.interpreter.executable.display()
        );
        runtime.interpreter.make_environment(&runtime.environment())?;
        let_everyone_read(&runtime.environment())?;
        describe(&runtime.python(), identity).with_context(|| {
            format!("{} cannot use {}; choose another --runtime-dir", identity.describe(), folder.display())
        })?;
        fs::write(folder.join(MANIFEST), serde_json::to_vec_pretty(&runtime.interpreter)?)?;
        Ok(runtime)
    }

    pub fn python(&self) -> PathBuf {
        self.environment().join("bin/python")
    }

    pub fn version(&self) -> String {
        self.interpreter.version.map(|part| part.to_string()).join(".")
    }

    pub(in crate::sandbox) fn readable_folders(&self) -> Vec<PathBuf> {
        self.interpreter.libraries.iter().cloned().chain([self.environment()]).collect()
    }

    fn environment(&self) -> PathBuf {
        self.folder.join("venv")
    }
}

impl Interpreter {
    /// Without pip it needs no `ensurepip`, which Debian packages apart.
    pub(in crate::sandbox) fn make_environment(&self, folder: &Path) -> Result<()> {
        let arguments = ["-I", "-m", "venv", "--clear", "--without-pip"];
        output_of(Command::new(&self.executable).args(arguments).arg(folder)).map(drop)
    }
}

/// Undoes a strict umask.
pub(in crate::sandbox) fn let_everyone_read(folder: &Path) -> std::io::Result<()> {
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            let mode = if entry.metadata()?.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 };
            fs::set_permissions(entry.path(), Permissions::from_mode(mode))?;
        }
    }
    Ok(())
}

pub(in crate::sandbox) fn lock(folder: &Path) -> std::io::Result<File> {
    if !folder.exists() {
        fs::create_dir_all(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
    }
    let lock = File::create(folder.join("setup.lock"))?;
    lock.lock()?;
    Ok(lock)
}

fn choose_interpreter(python: Option<&Path>, identity: Identity) -> Result<Interpreter> {
    let user = identity.describe();
    if let Some(python) = python {
        return std::path::absolute(python)
            .map_err(Into::into)
            .and_then(|python| describe(&python, identity))
            .with_context(|| format!("{user} cannot use {}", python.display()));
    }
    candidate_interpreters().find_map(|path| describe(&path, identity).ok()).ok_or_else(|| {
        anyhow!("found no CPython 3.11 or later that {user} can run; install one, or name it with --python")
    })
}

/// The system's own comes first: one on PATH is often a shim or a project's, and may not last.
/// Beside the binary is the one that its wheel was installed for, whose environment need not be active.
pub(in crate::sandbox) fn candidate_interpreters() -> impl Iterator<Item = PathBuf> {
    let mut folders = Vec::from(["/usr/bin", "/usr/local/bin"].map(PathBuf::from));
    if let Ok(binary) = std::env::current_exe() {
        folders.extend(binary.parent().map(Path::to_owned));
    }
    folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    folders
        .into_iter()
        .flat_map(|folder| INTERPRETER_NAMES.map(|name| folder.join(name)))
        .filter(|path| path.exists())
}

/// Asks the interpreter about itself, as the sandbox's user, which also proves that user can run it.
fn describe(python: &Path, identity: Identity) -> Result<Interpreter> {
    let output = output_of(identity.command(python).args(["-I", "-S", "-c", DESCRIBE_PYTHON]))?;
    let interpreter: Interpreter = serde_json::from_slice(&output)?;
    ensure!(
        interpreter.implementation == "cpython" && interpreter.version >= OLDEST_VERSION,
        "it is not CPython 3.11 or later"
    );
    Ok(interpreter)
}

pub(in crate::sandbox) fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    if !output.status.success() {
        bail!(
            "{} failed: {}",
            command.get_program().display(),
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(output.stdout)
}
