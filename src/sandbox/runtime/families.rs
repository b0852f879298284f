//! The packages of users' own families. They lie apart from the shell's, where agent code cannot read them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::base::{Runtime, let_everyone_read, lock, output_of};
use super::pip::{name_by_contents, pip_install};

/// Installs what the file `requirements` lists, unless that has been done, and returns the packages' folder.
pub fn install_family_packages(base: &Runtime, requirements: &Path, shows_progress: bool) -> Result<PathBuf> {
    let wanted = fs::read(requirements)?;
    let python = base.interpreter.executable.as_os_str().as_encoded_bytes();
    let parent = base.folder.join("families");
    let folder = parent.join(name_by_contents("packages", [python, &wanted]));
    if folder.exists() {
        return Ok(folder);
    }
    let _exclusive = lock(&parent).with_context(|| format!("cannot write to {}", parent.display()))?;
    if !folder.exists() {
        tracing::info!("installing the packages of {}", requirements.display());
        let unnamed = tempfile::tempdir_in(&parent)?;
        let requirements = std::path::absolute(requirements)?;
        let mut install = pip_install(&base.python(), base, shows_progress)?;
        install.arg("--target").arg(unnamed.path()).arg("--requirement").arg(&requirements);
        // The file may name a wheel or a project by a path from its own folder.
        output_of(install.current_dir(requirements.parent().unwrap_or(&parent)))?;
        let_everyone_read(unnamed.path())?;
        fs::rename(unnamed.keep(), &folder)?;
    }
    Ok(folder)
}
