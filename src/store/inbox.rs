//! The queue between those who log and the writer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::sync::{oneshot, watch};

use super::records::Record;

/// How long steps gather before they are written. An ending never waits.
const LINGER: Duration = Duration::from_millis(50);
/// Past either, the disk is not keeping up, and episodes wait so that memory stays bounded.
const PACED_RECORDS: usize = 4096;
const PACED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Inbox {
    queue: Mutex<Queue>,
    arrival: Condvar,
    /// Whether the disk has refused the writer's last batch.
    is_blocked: AtomicBool,
    /// Signalled after every commit.
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
pub struct Queue {
    pub records: Vec<Record>,
    /// Each is dropped once the writer is done with the records, which lets a reward go out.
    pub rewards: Vec<oneshot::Sender<()>>,
    /// Each is dropped once all that came before it is written and counted.
    pub readers: Vec<oneshot::Sender<()>>,
    pub is_closed: bool,
    bytes: usize,
    is_urgent: bool,
}

impl Inbox {
    /// Gives the record back if the log is closed.
    pub fn push(&self, record: Record, reward: Option<oneshot::Sender<()>>) -> Option<Record> {
        let mut queue = self.queue.lock();
        let is_ending = reward.is_some();
        if queue.is_closed {
            return Some(record);
        }
        // Waking the writer for every step would cost more than the step.
        if is_ending || queue.records.is_empty() {
            self.arrival.notify_one();
        }
        queue.is_urgent |= is_ending;
        queue.bytes += record.bytes();
        queue.records.push(record);
        queue.rewards.extend(reward);
        None
    }

    pub fn is_behind(&self) -> bool {
        let queue = self.queue.lock();
        queue.records.len() > PACED_RECORDS || queue.bytes > PACED_BYTES || self.is_blocked()
    }

    pub fn is_blocked(&self) -> bool {
        self.is_blocked.load(Ordering::Relaxed)
    }

    pub fn set_blocked(&self, is_blocked: bool) {
        self.is_blocked.store(is_blocked, Ordering::Relaxed);
    }

    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.arrival.notify_one();
    }

    /// Has the writer bring the totals up to date, and then drop `reader`.
    pub fn add_reader(&self, reader: oneshot::Sender<()>) {
        let mut queue = self.queue.lock();
        if !queue.is_closed {
            queue.readers.push(reader);
            queue.is_urgent = true;
            self.arrival.notify_one();
        }
    }

    /// Waits for work, and says whether any came in time.
    pub fn wait(&self, limit: Option<Duration>) -> bool {
        let is_idle = |queue: &mut Queue| queue.records.is_empty() && !queue.is_urgent && !queue.is_closed;
        let mut queue = self.queue.lock();
        match limit {
            Some(limit) => drop(self.arrival.wait_while_for(&mut queue, is_idle, limit)),
            None => self.arrival.wait_while(&mut queue, is_idle),
        }
        !is_idle(&mut queue)
    }

    /// Takes all that is queued, after a moment for more steps to gather if it `may_linger`.
    pub fn take(&self, may_linger: bool) -> Queue {
        let mut queue = self.queue.lock();
        let can_wait = |queue: &mut Queue| may_linger && !queue.is_urgent && !queue.is_closed;
        self.arrival.wait_while_for(&mut queue, can_wait, LINGER);
        let emptied = Queue { is_closed: queue.is_closed, ..Queue::default() };
        std::mem::replace(&mut queue, emptied)
    }
}
