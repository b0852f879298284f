//! The folders that agent code runs in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use super::contents::{Files, Root};
use super::links::{APP, SCRATCH};
use super::roots::{ensure_folder, remove};
use super::size;
use super::trees::{give_to, list_work, random_name, remove_tree, write_nodes, write_tree};
use crate::sandbox::policy::identity::Identity;
use crate::sandbox::policy::limits::Limits;
use crate::sandbox::runtime::base::let_everyone_read;

const ROOT_PREFIX: &str = "deskgym-workspaces-";
/// The folder of a workspace that holds its file system, if it has one.
const FILE_SYSTEM: &str = "root";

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

    fn make_empty(&self, is_for_shell: bool, owner: Option<u32>) -> io::Result<Workspace> {
        let path = self.root.join(random_name());
        fs::create_dir(&path)?;
        Ok(Workspace {
            path,
            is_for_shell,
            file_system: None,
            owner,
            task_files: BTreeMap::new(),
            janitor: self.janitor.clone(),
        })
    }

    /// A new workspace that is wholly the agent's: the file system that `files` are, or else two folders, of which
    /// the first holds them.
    pub fn make_for_shell(&self, files: &Files, identity: Identity) -> io::Result<Workspace> {
        let mut workspace = self.make_empty(true, (identity == Identity::Nobody).then(|| identity.uid()))?;
        workspace.file_system = files.root.clone();
        fs::set_permissions(&workspace.path, Permissions::from_mode(0o711))?;
        for folder in workspace.folders() {
            fs::create_dir(&folder)?;
            workspace.hand_over(&File::open(folder)?, 0o755)?;
        }
        if !files.is_empty() {
            workspace.fill(files)?;
        }
        Ok(workspace)
    }

    /// A new workspace that holds `tree`, for code that may only read.
    pub fn make_tree(&self, tree: &Files) -> io::Result<Workspace> {
        let workspace = self.make_empty(false, None)?;
        write_tree(&workspace.path, tree)?;
        let_everyone_read(&workspace.path)?;
        Ok(workspace)
    }

    /// A new workspace that holds `files`, read-only.
    pub fn make(&self, files: &Files) -> io::Result<Workspace> {
        let mut workspace = self.make_empty(false, None)?;
        for (name, node) in files.iter() {
            for folder in Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty())
            {
                let folder = workspace.path.join(folder);
                fs::create_dir_all(&folder)?;
                fs::set_permissions(folder, Permissions::from_mode(0o1777))?;
            }
            let Some(bytes) = node.bytes() else { continue };
            let mut file = File::create_new(workspace.path.join(name))?;
            file.write_all(bytes)?;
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
    is_for_shell: bool,
    file_system: Option<Root>,
    /// The sandbox's user, where that is not the server's.
    pub(in crate::sandbox) owner: Option<u32>,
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
    /// What `/` stands for, as far as it has aliases.
    pub(in crate::sandbox) fn top(&self) -> PathBuf {
        if self.file_system.is_some() { self.path.join(FILE_SYSTEM) } else { self.path.clone() }
    }

    pub(in crate::sandbox) fn file_system(&self) -> Option<&Root> {
        self.file_system.as_ref()
    }

    /// What the absolute path `alias` stands for.
    pub(in crate::sandbox) fn real_path(&self, alias: &str) -> PathBuf {
        self.top().join(&alias[1..])
    }

    pub fn working_folder(&self) -> PathBuf {
        match &self.file_system {
            Some(root) => {
                // The agent can put a link to anywhere in its place.
                let folder = self.real_path(&root.workdir).canonicalize();
                folder
                    .ok()
                    .filter(|folder| folder.starts_with(self.top()) && folder.is_dir())
                    .unwrap_or_else(|| self.top())
            }
            None if self.is_for_shell => self.real_path(APP),
            None => self.path.clone(),
        }
    }

    pub(in crate::sandbox) fn scratch_folder(&self) -> PathBuf {
        self.real_path(SCRATCH)
    }

    /// The names of the agent's plain files, as the instance's files are named.
    pub fn list_work(&self) -> Vec<String> {
        let Some(root) = &self.file_system else { return list_work(&self.working_folder()) };
        let mut names = Vec::from_iter(list_work(&self.top()).iter().map(|inside| root.name_of(inside)));
        names.sort_by_key(|name| name.starts_with(SCRATCH));
        names
    }

    /// Gives a shell its first files, before any sandbox has had the workspace.
    pub(in crate::sandbox) fn fill(&self, files: &Files) -> io::Result<()> {
        if let Some(root) = &self.file_system {
            return root.write(&self.top(), files, self.owner);
        }
        let folder = self.real_path(APP);
        write_tree(&folder, files)?;
        let_everyone_read(&folder)?;
        give_to(self.owner, &folder)
    }

    /// Puts `tree` at `alias` in its file system, whatever a sandbox has left there or on the way.
    pub(in crate::sandbox) fn replace_folder(&self, alias: &str, tree: &Files) -> io::Result<()> {
        let (mut folder, last) = (self.top(), self.real_path(alias));
        for name in Path::new(&alias[1..]) {
            folder.push(name);
            if folder == last {
                remove(&folder)?;
            }
            ensure_folder(&folder, self.owner)?;
        }
        write_nodes(tree, None, |name| Some(folder.join(name)))?;
        give_to(self.owner, &folder)
    }

    /// Gives what the server made to the sandbox's user, whatever the server's umask.
    pub(in crate::sandbox) fn hand_over(&self, file: &File, mode: u32) -> io::Result<()> {
        file.set_permissions(Permissions::from_mode(mode))?;
        self.owner.map_or(Ok(()), |owner| fchown(file, Some(owner), Some(owner)))
    }

    /// Those that agent code may write in, the working folder first.
    pub fn folders(&self) -> Vec<PathBuf> {
        if self.file_system.is_some() {
            return vec![self.top()];
        }
        [self.working_folder()].into_iter().chain(self.is_for_shell.then(|| self.scratch_folder())).collect()
    }

    /// A shell's folders are named as their aliases are.
    pub fn hide_path(&self, text: &str) -> String {
        text.replace(&*self.top().to_string_lossy(), if self.is_for_shell { "" } else { "." })
    }

    /// Undoes what would keep the next call from starting, and says whether that worked.
    pub fn make_usable(&self) -> bool {
        if self.is_for_shell {
            let open_up = |folder| fs::set_permissions(folder, Permissions::from_mode(0o755)).is_ok();
            return self.folders().into_iter().all(open_up);
        }
        // A sandbox that runs as the files' owner cannot write to them, but can delete or replace them.
        self.task_files.iter().all(|(name, stamp)| {
            fs::symlink_metadata(self.path.join(name)).is_ok_and(|metadata| Stamp::of(&metadata) == *stamp)
        })
    }

    /// The size of its files and `bytes` more, or `None` if that is over the limits.
    pub fn size_within(&self, limits: &Limits, bytes: u64) -> Option<u64> {
        size::within(&self.path, limits, bytes)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = self.janitor.send(std::mem::take(&mut self.path));
    }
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
