//! Disk space that is kept back, so that the log can go on for a while when its disk fills up.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FallocateFlags, fallocate, statvfs};

use super::database::with_suffix;

const MOST_BYTES: u64 = 64 << 20;
/// It is spent a little at a time, as whatever filled the disk may take what is freed.
const PORTION_BYTES: u64 = 4 << 20;

/// Dropping it gives the space back.
pub struct Reserve {
    path: PathBuf,
    /// While the disk is full: how much was free after the last portion was spent.
    free_after_spending: Option<u64>,
}

impl Reserve {
    pub fn keep(log: &Path) -> Self {
        let reserve = Self { path: with_suffix(log, "-reserve"), free_after_spending: None };
        let _ = reserve.fill();
        reserve
    }

    /// Says whether there was any left.
    pub fn spend(&mut self) -> bool {
        let spend = |file: File| {
            let held = file.metadata()?.len();
            file.set_len(held.saturating_sub(PORTION_BYTES)).map(|()| held > 0)
        };
        let had_any = self.open().and_then(spend).unwrap_or(false);
        self.free_after_spending = Some(self.free_bytes());
        had_any
    }

    /// Takes the space again if someone has made room. Says whether the disk is still full.
    pub fn refill(&mut self) -> bool {
        if self.free_after_spending.is_some_and(|free| self.free_bytes() > free + PORTION_BYTES) {
            self.free_after_spending = None;
            let _ = self.fill();
        }
        self.free_after_spending.is_some()
    }

    /// It leaves at least half of a small disk.
    fn fill(&self) -> io::Result<()> {
        let file = self.open()?;
        let bytes = MOST_BYTES.min((file.metadata()?.len() + self.free_bytes()) / 2);
        Ok(fallocate(file, FallocateFlags::empty(), 0, bytes)?)
    }

    fn open(&self) -> io::Result<File> {
        File::options().append(true).create(true).open(&self.path)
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
