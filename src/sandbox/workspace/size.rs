//! Measures a workspace, which a call may be changing meanwhile.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use walkdir::WalkDir;

use crate::sandbox::policy::limits::{Limits, MAX_DEPTH};

const OWNER_MAY_LOOK: u32 = 0o500;

/// A folder's mode keeps the server out. That happens only where agent code runs as the server's user.
struct Locked;

/// The size of the files and `bytes` more, or `None` if that is over the limits. What cannot be measured is too much.
pub(super) fn within(root: &Path, limits: &Limits, bytes: u64) -> Option<u64> {
    measure(root, limits, bytes).unwrap_or_else(|Locked| {
        // A slip such as `chmod -R 644` must not cost the agent its work.
        let mut entries_left = limits.workspace_entries;
        let _ = unlock(root, 0, &mut entries_left);
        measure(root, limits, bytes).unwrap_or(None)
    })
}

fn measure(root: &Path, limits: &Limits, mut bytes: u64) -> Result<Option<u64>, Locked> {
    for (count, entry) in WalkDir::new(root).into_iter().enumerate() {
        if entry.as_ref().is_ok_and(|entry| entry.depth() > MAX_DEPTH) {
            return Ok(None);
        }
        match entry.and_then(|entry| entry.metadata()).map_err(|error| error.io_error().map(io::Error::kind))
        {
            Ok(metadata) if metadata.is_file() => bytes += metadata.len(),
            Err(Some(io::ErrorKind::PermissionDenied)) => return Err(Locked),
            Err(Some(io::ErrorKind::InvalidFilename)) => return Ok(None),
            _ => {}
        }
        if count > limits.workspace_entries || bytes > limits.workspace_bytes {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// Lets the owner list and enter `path` and the folders below it. It fails for a link or a file.
fn unlock(path: &Path, depth: usize, entries_left: &mut usize) -> io::Result<()> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    // This goes on meaning the folder, even if the call puts a link in its place.
    let pinned = format!("/proc/self/fd/{}", folder.as_raw_fd());
    let mode = folder.metadata()?.mode();
    if mode & OWNER_MAY_LOOK != OWNER_MAY_LOOK {
        fs::set_permissions(&pinned, Permissions::from_mode(mode | OWNER_MAY_LOOK))?;
    }
    for entry in fs::read_dir(&pinned)? {
        if depth == MAX_DEPTH || *entries_left == 0 {
            break;
        }
        *entries_left -= 1;
        let _ = unlock(&entry?.path(), depth + 1, entries_left);
    }
    Ok(())
}
