//! Measures a workspace, which a call may be changing meanwhile.
//!
//! Where agent code runs as the server's user, a mode can keep the server out. A slip such as `chmod -R 644` must cost the
//! agent neither its work nor its reward, so the owner gets back the right to read.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{Mode, OFlags, openat};

use crate::sandbox::policy::limits::{Limits, MAX_DEPTH};

const OWNER_READS: u32 = 0o400;
const OWNER_ENTERS: u32 = 0o100;
/// For one look at one entry. Only a call that keeps locking a folder on purpose uses them up.
const MAX_UNLOCKS: usize = 8;

/// The size of the files and `bytes` more, or `None` if that is over the limits. What cannot be measured is too much.
pub(super) fn within(root: &Path, limits: &Limits, mut bytes: u64) -> Option<u64> {
    let (mut pending, mut count) = (vec![(root.to_owned(), 0)], 0);
    while let Some((folder, depth)) = pending.pop() {
        let entries = look(root, &folder, || fs::read_dir(&folder)).ok()?;
        for entry in entries.into_iter().flatten().flatten() {
            count += 1;
            if count > limits.workspace_entries || depth == MAX_DEPTH {
                return None;
            }
            let path = entry.path();
            let Some(metadata) = look(root, &folder, || path.symlink_metadata()).ok()? else { continue };
            if metadata.is_dir() {
                pending.push((path, depth + 1));
            } else if metadata.is_file() {
                bytes = bytes.saturating_add(metadata.len());
                if metadata.mode() & OWNER_READS == 0 {
                    let _ = unlock(root, &path);
                }
            }
        }
    }
    (bytes <= limits.workspace_bytes).then_some(bytes)
}

/// Unlocks `folder` if `attempt` needs that. Gives `None` for what has gone meanwhile, and an error for what stays hidden.
fn look<T>(root: &Path, folder: &Path, attempt: impl Fn() -> io::Result<T>) -> io::Result<Option<T>> {
    for _ in 0..=MAX_UNLOCKS {
        match attempt() {
            Ok(found) => return Ok(Some(found)),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => drop(unlock(root, folder)),
            Err(error) if error.kind() == ErrorKind::InvalidFilename => return Err(error),
            Err(_) => return Ok(None),
        }
    }
    Err(ErrorKind::PermissionDenied.into())
}

/// Lets the owner read `path`, and enter each folder on the way from `root`. It follows no link.
fn unlock(root: &Path, path: &Path) -> io::Result<()> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut reached = File::open(root)?;
    for name in path.strip_prefix(root).map_err(io::Error::other)? {
        reached = openat(&reached, name, flags, Mode::empty())?.into();
        let metadata = reached.metadata()?;
        let needed = match metadata {
            _ if metadata.is_dir() => OWNER_READS | OWNER_ENTERS,
            _ if metadata.is_file() => OWNER_READS,
            _ => break,
        };
        // Root's rights reach further than the agent's, and need no help.
        if metadata.mode() & needed != needed && metadata.uid() == rustix::process::geteuid().as_raw() {
            // This path goes on meaning what was opened, even if the call puts a link in its place.
            let pinned = format!("/proc/self/fd/{}", reached.as_raw_fd());
            fs::set_permissions(pinned, Permissions::from_mode(metadata.mode() | needed))?;
        }
    }
    Ok(())
}
