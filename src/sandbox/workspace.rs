//! The folders that agent code runs in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use uuid::Uuid;

use super::limits::LIMITS;
use crate::task::Files;

const ROOT_PREFIX: &str = "deskgym-workspaces-";

/// One server's folder of workspaces. Others may pass through it but not list it, so a workspace's
/// random name is needed to find it.
pub struct Workspaces {
    root: PathBuf,
    /// Tells a later server that this folder is in use.
    _lock: File,
    janitor: mpsc::Sender<PathBuf>,
}

impl Workspaces {
    pub fn create() -> io::Result<Self> {
        let parent = std::env::temp_dir().canonicalize()?;
        // It gets its name only once locked, or another server starting now would clear it.
        let unnamed = tempfile::tempdir_in(&parent)?.keep();
        let lock = File::open(&unnamed)?;
        lock.lock()?;
        lock.set_permissions(Permissions::from_mode(0o711))?;
        let root = parent.join(format!("{ROOT_PREFIX}{}", random_name()));
        fs::rename(unnamed, &root)?;

        let (janitor, discarded) = mpsc::channel::<PathBuf>();
        std::thread::Builder::new().name("janitor".into()).spawn(move || {
            clear_after_dead_servers(&parent);
            discarded.iter().for_each(|path| remove_or_warn(&path));
        })?;
        Ok(Self { root, _lock: lock, janitor })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A new workspace that holds `files`, read-only.
    pub fn make(&self, files: &Files) -> io::Result<Workspace> {
        let path = self.root.join(random_name());
        fs::create_dir(&path)?;
        let mut workspace = Workspace { path, task_files: BTreeMap::new(), janitor: self.janitor.clone() };
        for (name, text) in files {
            let mut file = File::create_new(workspace.path.join(name))?;
            file.write_all(text.as_bytes())?;
            file.set_permissions(Permissions::from_mode(0o444))?;
            workspace.task_files.insert(name.into(), Stamp::of(&file.metadata()?));
        }
        // Open to the sandbox's user, who may be another; sticky, so that user cannot delete our files.
        fs::set_permissions(&workspace.path, Permissions::from_mode(0o1777))?;
        Ok(workspace)
    }

    /// Call it once no child is left. Dropping does the same.
    pub fn remove_all(&self) {
        // Moving the root away first keeps the janitor from working in it at the same time.
        let doomed = self.root.with_file_name(format!("{ROOT_PREFIX}{}", random_name()));
        if fs::rename(&self.root, &doomed).is_ok() {
            remove_or_warn(&doomed);
        }
    }
}

impl Drop for Workspaces {
    fn drop(&mut self) {
        self.remove_all();
    }
}

/// Removed when dropped.
pub struct Workspace {
    path: PathBuf,
    task_files: BTreeMap<OsString, Stamp>,
    janitor: mpsc::Sender<PathBuf>,
}

/// Changes when a file is replaced, even by one that reuses its inode.
#[derive(PartialEq)]
struct Stamp([i128; 4]);

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self([
            metadata.ino().into(),
            metadata.len().into(),
            metadata.ctime().into(),
            metadata.ctime_nsec().into(),
        ])
    }
}

impl Workspace {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A sandbox that runs as the files' owner cannot write to them, but can delete or replace them.
    pub fn has_its_task_files(&self) -> bool {
        self.task_files.iter().all(|(name, stamp)| {
            fs::symlink_metadata(self.path.join(name)).is_ok_and(|metadata| Stamp::of(&metadata) == *stamp)
        })
    }

    /// What cannot be measured, such as a folder made unreadable, counts as too much.
    pub fn is_over_quota(&self) -> bool {
        let mut bytes = 0;
        for (count, entry) in walkdir::WalkDir::new(&self.path).into_iter().enumerate() {
            match entry
                .and_then(|entry| entry.metadata())
                .map_err(|error| error.io_error().map(io::Error::kind))
            {
                Ok(metadata) if metadata.is_file() => bytes += metadata.len(),
                Err(Some(io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidFilename)) => return true,
                _ => {}
            }
            if count > LIMITS.workspace_entries || bytes > LIMITS.workspace_bytes {
                return true;
            }
        }
        false
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = self.janitor.send(std::mem::take(&mut self.path));
    }
}

fn random_name() -> String {
    Uuid::new_v4().simple().to_string()
}

fn clear_after_dead_servers(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(ROOT_PREFIX)
            && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user);
        if is_ours
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            remove_or_warn(&entry.path());
        }
    }
}

fn remove_or_warn(root: &Path) {
    if let Err(error) = remove_tree(root)
        && root.exists()
    {
        tracing::warn!("cannot remove {}: {error}", root.display());
    }
}

/// Unlike `remove_dir_all`, copes with folders that deny their owner and with any depth: it lifts
/// each folder to the top before emptying it.
fn remove_tree(root: &Path) -> io::Result<()> {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()? {
            let removed = if entry.file_type()?.is_dir() {
                let lifted = root.join(random_name());
                fs::set_permissions(entry.path(), Permissions::from_mode(0o700))
                    .and_then(|()| fs::rename(entry.path(), &lifted))
                    .map(|()| pending.push(lifted))
            } else {
                fs::remove_file(entry.path())
            };
            removed
                .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        }
        if folder != root {
            fs::remove_dir(folder)?;
        }
    }
    fs::remove_dir(root)
}
