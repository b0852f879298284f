//! Harbor task folders: the user's own are served, and ours are written out.

pub mod dockerfile;
pub mod export;
mod folder;
mod manifest;
pub mod scripts;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use folder::DESK;

use crate::desks::Catalog;
use crate::sandbox::Sandbox;

const MANIFEST: &str = "task.toml";
const INSTRUCTION: &str = "instruction.md";

/// A folder that is not served.
#[derive(Debug, thiserror::Error)]
#[error("the task folder {name:?} is refused: {cause:#}")]
pub struct Refusal {
    pub name: String,
    pub cause: anyhow::Error,
}

/// Adds each task folder in `folder`, or `folder` itself if it is one.
pub async fn load(folder: &Path, catalog: &mut Catalog, sandbox: &Sandbox) -> Result<Vec<Refusal>> {
    let shown = folder.display();
    let is_task = |path: &Path| [MANIFEST, INSTRUCTION].iter().any(|name| path.join(name).exists());
    let mut paths = vec![folder.canonicalize().with_context(|| format!("cannot read {shown}"))?];
    if !is_task(folder) {
        paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        paths.retain(|path| is_task(path));
        paths.sort();
    }
    ensure!(!paths.is_empty(), "{shown} holds no task folder: none has a {MANIFEST}");
    let lacks_landlock = sandbox.isolation.is_some_and(|isolation| isolation.landlock_abi.is_none());
    let mut refusals = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let task = if lacks_landlock {
            Err(anyhow::anyhow!("this host has no Landlock, so agent code could read its tests and solution"))
        } else {
            folder::read(&name, &path, sandbox).await
        };
        if let Err(cause) = task.and_then(|task| Ok(catalog.add(task)?)) {
            refusals.push(Refusal { name, cause });
        }
    }
    Ok(refusals)
}

/// Text as an editor on any system saves it.
fn plain_text(bytes: &[u8]) -> Result<String> {
    Ok(str::from_utf8(bytes)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
