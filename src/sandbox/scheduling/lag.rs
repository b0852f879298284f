//! Tells a call's programs how long load has held them up, so that their clocks and timeouts leave that out.
//! `programs/preload/clock.c` is their end.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

/// The charged time is measured, and may be this much too low. Allowing for that keeps an idle server's clocks real.
const SLACK: Duration = Duration::from_millis(100);
const SLACK_PART: u32 = 20;

/// One number of nanoseconds, which each of the call's processes maps. A call that writes it misleads only itself.
pub struct Lag {
    file: File,
    told: Duration,
}

impl Lag {
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create("lag", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        file.set_len(size_of::<u64>() as u64)?;
        // Or the call could fill it with memory that no limit sees.
        fcntl_add_seals(&file, SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL)?;
        Ok(Self { file, told: Duration::ZERO })
    }

    pub fn update(&mut self, elapsed: Duration, charged: Duration) {
        let lag = elapsed.saturating_sub(charged + charged / SLACK_PART + SLACK);
        if lag > self.told && self.file.write_all_at(&(lag.as_nanos() as u64).to_ne_bytes(), 0).is_ok() {
            self.told = lag;
        }
    }
}

impl AsFd for Lag {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
