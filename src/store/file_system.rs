//! Keeps the log off network file systems, where SQLite's WAL is not safe: it needs memory and locks
//! that everyone who opens the file shares.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, bail};
use rustix::fs::{major, minor};

/// As the kernel names them, with or without `fuse.` in front. `9p` and `virtiofs` are not among them, as
/// sandboxed containers show a local disk by way of those.
const NETWORK_FILE_SYSTEMS: [&str; 22] = [
    "afs",
    "beegfs",
    "blobfuse",
    "blobfuse2",
    "ceph",
    "ceph-fuse",
    "cifs",
    "gcsfuse",
    "gfs2",
    "glusterfs",
    "gpfs",
    "juicefs",
    "lustre",
    "nfs",
    "nfs4",
    "ocfs2",
    "panfs",
    "rclone",
    "s3fs",
    "smb3",
    "sshfs",
    "wekafs",
];

/// Refuses a data folder, which need not exist yet, that is on a network file system.
pub fn check_file_system(folder: &Path) -> Result<()> {
    let folder = std::path::absolute(folder)?;
    let Some(nearest) = folder.ancestors().find_map(|path| path.metadata().ok()) else { return Ok(()) };
    let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let device = format!("{}:{}", major(nearest.dev()), minor(nearest.dev()));
    if let Some(kind) = network_file_system(&String::from_utf8_lossy(&mounts), &device) {
        bail!(
            "{0} is on a network file system ({kind}), where the log is not safe. Give --data-dir a folder on a \
             local disk, and keep the history with --snapshot-dir {0}/snapshots. To go on with a log that is \
             there, first copy the files in {0} to the local folder",
            folder.display()
        );
    }
    Ok(())
}

fn network_file_system<'a>(mountinfo: &'a str, device: &str) -> Option<&'a str> {
    let mount = mountinfo.lines().find(|line| line.split(' ').nth(2) == Some(device))?;
    let kind = mount.split_once(" - ")?.1.split(' ').next()?;
    NETWORK_FILE_SYSTEMS.contains(&kind.trim_start_matches("fuse.")).then_some(kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_known_by_its_mount() {
        let mounts = "\
            22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n\
            40 22 0:45 / /home rw shared:7 master:2 - nfs4 files:/home rw,vers=4.2\n\
            41 22 0:4 / /a\\040-\\040nfs rw - tmpfs nfs rw\n\
            42 22 2445:806 / /scratch rw - lustre 192.0.2.1@tcp:/scratch rw\n\
            43 22 0:50 / /mnt rw - fuse.sshfs me@files: rw\n\
            44 22 0:51 / /merged rw - fuse.fuse-overlayfs fuse-overlayfs rw\n";
        let found = ["8:1", "0:45", "0:4", "2445:806", "0:50", "0:51", "0:5"]
            .map(|device| network_file_system(mounts, device));
        assert_eq!(found, [None, Some("nfs4"), None, Some("lustre"), Some("fuse.sshfs"), None, None]);
    }
}
