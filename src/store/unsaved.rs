//! Roughly how much has been logged since the last snapshot began. It is kept small, for a stop to save.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// With this much, a snapshot does not wait for its time.
const DUE_BYTES: usize = 4 << 20;
/// A round that lasts longer hangs on its bucket, and episodes go on without it.
const HANGING: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Unsaved {
    bytes: AtomicUsize,
    round_began: Mutex<Option<Instant>>,
}

impl Unsaved {
    /// Says whether a snapshot is due.
    pub fn add(&self, bytes: usize) -> bool {
        self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > DUE_BYTES
    }

    pub fn begin_round(&self) {
        self.bytes.store(0, Ordering::Relaxed);
        *self.round_began.lock() = Some(Instant::now());
    }

    pub fn end_round(&self) {
        *self.round_began.lock() = None;
    }

    /// Whether the next snapshot is due before the one under way has ended.
    pub fn is_far_behind(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) > DUE_BYTES
            && self.round_began.lock().is_some_and(|began| began.elapsed() < HANGING)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_round_that_is_slow_and_does_not_hang_holds_up_resets() {
        let unsaved = Unsaved::default();
        assert!(unsaved.add(DUE_BYTES + 1) && !unsaved.is_far_behind());
        unsaved.begin_round();
        assert!(!unsaved.add(DUE_BYTES) && !unsaved.is_far_behind());
        assert!(unsaved.add(1) && unsaved.is_far_behind());
        *unsaved.round_began.lock() = Some(Instant::now() - HANGING);
        assert!(!unsaved.is_far_behind());
    }
}
