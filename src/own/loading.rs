//! Finds the tasks in `--tasks-dir`, and adds them to the catalog.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::{StreamExt, stream};
use tokio::sync::OnceCell;

use super::naming::{DESK, check_name, name_of};
use super::python::Shared;
use super::{dataset, harbor, python};
use crate::desks::Catalog;
use crate::sandbox::{Sandbox, blocking, cores};
use crate::task::{Task, TaskRef};

/// A file or folder that is not served.
#[derive(Debug, thiserror::Error)]
#[error("the {} {name:?} is refused: {cause:#}", kind.name())]
pub struct Refusal {
    kind: Kind,
    pub name: String,
    pub cause: anyhow::Error,
}

impl Refusal {
    /// Whether `selector` would have chosen one of its tasks: by its desk, its family or an id.
    pub fn is_named_by(&self, selector: &str) -> bool {
        let selector = TaskRef::parse(selector).task_id.to_lowercase();
        let desk = if self.kind == Kind::Harbor { harbor::DESK } else { DESK };
        let family = self.kind.family_name(Path::new(&self.name)).to_lowercase();
        let level = selector.strip_prefix(&family).and_then(|rest| rest.strip_prefix("-l"));
        selector == desk || selector == family || level.is_some_and(|level| level.parse::<u8>().is_ok())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Harbor,
    Python,
    Dataset,
}

impl Kind {
    /// `None` for a helper, a hidden file or anything else that is no task.
    fn of(path: &Path) -> Option<Self> {
        if harbor::is_task_folder(path) {
            return Some(Self::Harbor);
        }
        // Spreadsheets and editors leave locks and backups that begin with these.
        if !path.is_file() || name_of(path).starts_with(['_', '.', '~']) {
            return None;
        }
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "py" => Some(Self::Python),
            "jsonl" | "csv" | "tsv" => Some(Self::Dataset),
            // These are meant as datasets, so they are refused aloud and not passed over.
            "xlsx" | "xls" | "ods" | "parquet" => Some(Self::Dataset),
            _ => None,
        }
    }

    fn family_name(self, path: &Path) -> String {
        match self {
            Self::Harbor => name_of(path),
            Self::Python | Self::Dataset => name_of(&path.with_extension("")),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Harbor => "task folder",
            Self::Python => "family",
            Self::Dataset => "dataset",
        }
    }
}

/// Adds the tasks in `folder`, or `folder` itself if it is a Harbor task. One that is refused stops no other.
pub async fn load(folder: &Path, catalog: &mut Catalog, sandbox: &Sandbox) -> Result<Vec<Refusal>> {
    let found = find(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    ensure!(
        !found.is_empty(),
        "{} holds no task folder, family or dataset: nothing has a task.toml or ends in .py, .jsonl or .csv",
        folder.display()
    );
    let shared = OnceCell::new();
    let reading = found.iter().map(|(kind, path)| read(*kind, path, &shared, sandbox));
    let results: Vec<_> = stream::iter(reading).buffered(cores()).collect().await;
    let mut refusals = Vec::new();
    for ((kind, path), tasks) in found.iter().zip(results) {
        if let Err(cause) = tasks.and_then(|tasks| Ok(catalog.add(tasks)?)) {
            refusals.push(Refusal { kind: *kind, name: name_of(path), cause });
        }
    }
    Ok(refusals)
}

fn find(folder: &Path) -> std::io::Result<Vec<(Kind, PathBuf)>> {
    if harbor::is_task_folder(folder) {
        return Ok(vec![(Kind::Harbor, folder.canonicalize()?)]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        found.extend(Kind::of(&path).map(|kind| (kind, path)));
    }
    // Each desk's tasks stay together.
    found.sort_by_cached_key(|(kind, path)| (*kind == Kind::Harbor, path.clone()));
    Ok(found)
}

async fn read(
    kind: Kind,
    path: &Path,
    shared: &OnceCell<Result<Shared>>,
    sandbox: &Sandbox,
) -> Result<Vec<Task>> {
    let name = kind.family_name(path);
    check_name(&name)?;
    let lacks_landlock = sandbox.isolation.is_some_and(|isolation| isolation.landlock_abi.is_none());
    let secrets = if kind == Kind::Harbor { "tests and solution" } else { "answers" };
    ensure!(!lacks_landlock, "this host has no Landlock, so agent code could read its {secrets}");
    match kind {
        Kind::Harbor => Ok(vec![harbor::read(&name, path, sandbox).await?]),
        Kind::Python => {
            let folder = path.parent().unwrap_or(path);
            let shared = shared.get_or_init(|| Shared::read(folder, sandbox)).await;
            python::read(&name, path, shared.as_ref().map_err(|error| anyhow!("{error:#}"))?, sandbox).await
        }
        Kind::Dataset => {
            let path = path.to_owned();
            Ok(vec![blocking(move || dataset::read(&name, &path)).await??])
        }
    }
}
