//! Whole folders: read into memory, written out and copied.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, lchown, symlink};
use std::path::Path;

use anyhow::{Context, ensure};
use walkdir::WalkDir;

use super::contents::{Files, Node};
use crate::sandbox::policy::limits::{MAX_DEPTH, SHELL_LIMITS};

/// Refuses more than would fill half a workspace. Follow links only in a folder that no sandbox wrote.
pub fn read_tree(root: &Path, follows_links: bool) -> anyhow::Result<Files> {
    let max_bytes = SHELL_LIMITS.workspace_bytes / 2;
    let max_entries = SHELL_LIMITS.workspace_entries / 2;
    let mut tree = Files::new();
    let mut bytes = 0;
    let entries = WalkDir::new(root).min_depth(1).follow_links(follows_links).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != "__pycache__") {
        let entry = entry?;
        let (path, metadata) = (entry.path(), entry.metadata()?);
        bytes += if metadata.is_file() { metadata.len() } else { 0 };
        ensure!(
            bytes <= max_bytes && tree.len() < max_entries && entry.depth() <= MAX_DEPTH / 2,
            "it holds over {} MiB or {max_entries} files, or folders over {} deep",
            max_bytes >> 20,
            MAX_DEPTH / 2
        );
        let text = |path: &Path| path.to_str().map(str::to_owned).context("a file's name is not UTF-8");
        let node = match metadata {
            _ if metadata.is_dir() => Node::Folder,
            _ if metadata.is_symlink() => {
                let target = path.read_link()?;
                match target.strip_prefix(root) {
                    Ok(inside) => Node::AbsoluteLink(text(inside)?),
                    Err(_) => Node::Link(text(&target)?),
                }
            }
            _ if !metadata.is_file() => continue,
            _ if metadata.permissions().mode() & 0o100 == 0 => Node::File(fs::read(path)?),
            _ => Node::Program(fs::read(path)?),
        };
        tree.insert(text(path.strip_prefix(root)?)?, node);
    }
    Ok(tree)
}

pub fn write_tree(root: &Path, tree: &Files) -> io::Result<()> {
    fs::create_dir_all(root)?;
    for (name, node) in tree.iter() {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        match node {
            Node::File(bytes) => fs::write(&path, bytes)?,
            Node::Program(bytes) => {
                fs::write(&path, bytes)?;
                fs::set_permissions(&path, Permissions::from_mode(0o755))?;
            }
            Node::Folder => fs::create_dir_all(&path)?,
            Node::Link(target) => symlink(target, &path)?,
            Node::AbsoluteLink(target) => symlink(root.join(target), &path)?,
        }
    }
    Ok(())
}

/// Copies an agent's folder into an empty one. A link is kept only if it leads to something in the folder,
/// or to a path that `is_public`: any other could come to mean a file of the tests.
pub fn copy_work(from: &Path, to: &Path, is_public: impl Fn(&Path) -> bool) -> io::Result<()> {
    let copy = |entry: walkdir::DirEntry| {
        let (path, kind) = (entry.path(), entry.file_type());
        let moved = |path: &Path| path.strip_prefix(from).map(|inside| to.join(inside));
        let copy = moved(path).map_err(io::Error::other)?;
        if kind.is_dir() {
            fs::create_dir(copy)
        } else if kind.is_file() {
            let (mut original, mut copy) = (File::open(path)?, File::create_new(copy)?);
            let metadata = original.metadata()?;
            io::copy(&mut original, &mut copy)?;
            copy.set_modified(metadata.modified()?)?;
            copy.set_permissions(Permissions::from_mode(metadata.permissions().mode() & 0o777))
        } else if kind.is_symlink()
            && let Ok(target) = path.canonicalize()
            && let Some(target) = moved(&target).ok().or(is_public(&target).then_some(target))
        {
            symlink(target, copy)
        } else {
            Ok(())
        }
    };
    for entry in WalkDir::new(from).min_depth(1) {
        // An agent can make a file unreadable, or its path too long, and must not get an error by that.
        match entry.map_err(io::Error::from).and_then(copy) {
            Err(error)
                if !matches!(
                    error.kind(),
                    io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidFilename
                ) =>
            {
                return Err(error);
            }
            _ => {}
        }
    }
    Ok(())
}

/// The paths of an agent's plain files, those nearest the top first, without what its tools keep for themselves.
pub fn list_work(root: &Path) -> Vec<String> {
    const CACHES: [&str; 6] =
        ["__pycache__", ".pytest_cache", ".ipynb_checkpoints", ".git", ".venv", "node_modules"];
    let entries = WalkDir::new(root).min_depth(1).follow_root_links(false).into_iter();
    let entries = entries.filter_entry(|entry| !CACHES.iter().any(|name| entry.file_name() == *name));
    let mut paths = Vec::new();
    for entry in entries.take(SHELL_LIMITS.workspace_entries).flatten() {
        if entry.file_type().is_file()
            && let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str)
        {
            paths.push((entry.depth(), path.to_owned()));
        }
    }
    paths.sort();
    paths.into_iter().map(|(_, path)| path).collect()
}

/// Call it only on a folder that no sandbox has had yet.
pub fn give_to(owner: Option<u32>, root: &Path) -> io::Result<()> {
    for entry in WalkDir::new(root).into_iter().filter(|_| owner.is_some()) {
        lchown(entry?.path(), owner, owner)?;
    }
    Ok(())
}
