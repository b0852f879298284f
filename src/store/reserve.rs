//! Disk space that is kept back, so that the log can go on for a while when its disk fills up.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{FallocateFlags, fallocate, statvfs};

use super::database::with_suffix;

const MOST_BYTES: u64 = 64 << 20;
/// The reserve is spent a little at a time, as whatever filled the disk may take what is freed.
const PORTION_BYTES: u64 = 4 << 20;
/// Spending a portion never leaves this much room, so someone else must have made it.
const ROOMY_BYTES: u64 = 2 * PORTION_BYTES;
/// A quota can refuse space that the disk shows as free, and asking for it is not cheap.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(10);

/// Dropping it gives the space back.
pub struct Reserve {
    path: PathBuf,
    is_disk_full: bool,
    may_grow_at: Instant,
}

impl Reserve {
    pub fn keep(log: &Path) -> Self {
        let mut reserve =
            Self { path: with_suffix(log, "-reserve"), is_disk_full: false, may_grow_at: Instant::now() };
        reserve.refill();
        reserve
    }

    /// Frees a portion after a write has failed, and says whether that could help.
    ///
    /// SQLite's error does not tell: a full disk, a quota and a failing disk can give the same one.
    pub fn spend(&mut self) -> bool {
        if !self.lacks_room(PORTION_BYTES) {
            return false;
        }
        self.is_disk_full = true;
        let held = self.held_bytes();
        held > 0 && self.shrink_to(held.saturating_sub(PORTION_BYTES)).is_ok()
    }

    /// Takes back as much space as there is now room for, and leaves at least half of a small disk.
    pub fn refill(&mut self) {
        if self.is_disk_full && (self.free_bytes() < ROOMY_BYTES || self.lacks_room(ROOMY_BYTES)) {
            return;
        }
        self.is_disk_full = false;
        let held = self.held_bytes();
        if held >= MOST_BYTES || Instant::now() < self.may_grow_at {
            return;
        }
        let wanted = MOST_BYTES.min((held + self.free_bytes()) / 2);
        if wanted > held && self.grow_to(wanted).is_err() {
            // A refusal can leave a part allocated.
            let _ = self.shrink_to(held);
            self.may_grow_at = Instant::now() + PAUSE_AFTER_REFUSAL;
        }
    }

    /// Whether the log has run out of room, and nobody has made any since.
    pub fn is_disk_full(&self) -> bool {
        self.is_disk_full
    }

    /// Asks for the space and gives it back, as the disk's count of free bytes leaves out quotas.
    fn lacks_room(&self, bytes: u64) -> bool {
        let held = self.held_bytes();
        let grown = self.grow_to(held + bytes);
        let _ = self.shrink_to(held);
        grown.is_err_and(|error| matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
    }

    fn grow_to(&self, bytes: u64) -> io::Result<()> {
        Ok(fallocate(self.open()?, FallocateFlags::empty(), 0, bytes)?)
    }

    fn shrink_to(&self, bytes: u64) -> io::Result<()> {
        self.open()?.set_len(bytes)
    }

    fn open(&self) -> io::Result<File> {
        File::options().append(true).create(true).open(&self.path)
    }

    fn held_bytes(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    fn free_bytes(&self) -> u64 {
        let disk = self.path.parent().and_then(|folder| statvfs(folder).ok());
        disk.map_or(0, |disk| disk.f_bavail * disk.f_frsize)
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
