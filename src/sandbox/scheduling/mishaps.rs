//! Notices when the machine, and not the agent, has failed a call.

use std::time::{Duration, Instant};

use super::machine::LEAST_FREE_DISK;
pub use super::machine::Reading;

/// The kernel counts a kill before its victim is gone, and freeing a large process takes time.
const TIME_TO_DIE: Duration = Duration::from_secs(2);
const NO_SPACE: &[u8] = b"No space left on device";

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mishap {
    #[error("the machine ran out of memory during the call, and the kernel killed a process")]
    OutOfMemory,
    #[error("the disk under TMPDIR ran out of room during the call")]
    DiskFull,
}

/// What the machine went through while one call ran.
pub struct Mishaps {
    last: Reading,
    last_kill: Option<Instant>,
    /// The kernel does not say whom it killed, so any process that ends at that time may be the one.
    may_be_victim: bool,
    /// This covers only the times when the call ran, as a call that sleeps writes nothing.
    least_free_disk: u64,
}

impl Mishaps {
    pub fn new(at_start: Reading) -> Self {
        Self { last: at_start, last_kill: None, may_be_victim: false, least_free_disk: u64::MAX }
    }

    /// The call has not run since the last reading.
    pub fn note_rest(&mut self, now: Reading) {
        if now.oom_kills > self.last.oom_kills {
            self.last_kill = Some(Instant::now());
        }
        self.last = Reading { oom_kills: now.oom_kills.max(self.last.oom_kills), ..now };
    }

    pub fn note_work(&mut self, now: Reading, has_lost_a_process: bool) {
        self.least_free_disk = self.least_free_disk.min(self.last.free_disk).min(now.free_disk);
        self.note_rest(now);
        if has_lost_a_process && self.last_kill.is_some_and(|time| time.elapsed() < TIME_TO_DIE) {
            self.may_be_victim = true;
        }
    }

    /// `disk_limit` is what the call was entitled to write.
    pub fn found(&self, output: &[u8], disk_limit: u64) -> Option<Mishap> {
        if self.may_be_victim {
            return Some(Mishap::OutOfMemory);
        }
        // A large write can fail although the disk is never seen full. The message alone proves nothing, as
        // an agent can print it.
        let was_refused =
            self.least_free_disk < disk_limit && memchr::memmem::find(output, NO_SPACE).is_some();
        (self.least_free_disk < LEAST_FREE_DISK || was_refused).then_some(Mishap::DiskFull)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: u64 = 256 << 20;
    const SOUND: Reading = Reading { free_disk: 10 << 30, oom_kills: 7 };

    #[test]
    fn a_kill_spoils_only_a_call_that_loses_a_process_then() {
        let after_kill = Reading { oom_kills: 8, ..SOUND };
        let mut mishaps = Mishaps::new(SOUND);
        mishaps.note_work(SOUND, true);
        mishaps.note_work(after_kill, false);
        assert_eq!(mishaps.found(b"", LIMIT), None);
        mishaps.note_work(after_kill, true);
        assert_eq!(mishaps.found(b"", LIMIT), Some(Mishap::OutOfMemory));
    }

    #[test]
    fn a_disk_that_is_briefly_full_spoils_only_a_call_that_ran_then() {
        let full = Reading { free_disk: 0, ..SOUND };
        let (mut sleeper, mut writer) = (Mishaps::new(SOUND), Mishaps::new(SOUND));
        sleeper.note_rest(full);
        sleeper.note_rest(SOUND);
        sleeper.note_work(SOUND, true);
        writer.note_rest(full);
        writer.note_work(SOUND, false);
        assert_eq!([sleeper, writer].map(|call| call.found(b"", LIMIT)), [None, Some(Mishap::DiskFull)]);
    }

    #[test]
    fn the_message_counts_only_where_the_disk_was_short() {
        let mut mishaps = Mishaps::new(SOUND);
        mishaps.note_work(SOUND, false);
        assert_eq!(mishaps.found(NO_SPACE, LIMIT), None);
        mishaps.note_work(Reading { free_disk: LIMIT / 2, ..SOUND }, false);
        assert_eq!(
            [b"", NO_SPACE].map(|output| mishaps.found(output, LIMIT)),
            [None, Some(Mishap::DiskFull)]
        );
    }
}
