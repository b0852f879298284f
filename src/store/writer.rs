//! The one thread that writes the log, a batch of records to a transaction.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{oneshot, watch};

use super::database::{self, Health};
use super::records::{Entry, Record};
use super::{owner, pruning, totals};
use crate::sandbox::return_free_memory;

/// How long steps gather before they are written. An ending never waits.
const LINGER: Duration = Duration::from_millis(50);
/// Past this, the disk is not keeping up, and steps are dropped so that memory stays bounded.
const MAX_QUEUED_BYTES: usize = 256 << 20;
/// A backlog that is written well within the time that a reward waits for its row.
const PACED_RECORDS: usize = 4096;
const PACED_BYTES: usize = 16 << 20;
/// How far the totals may fall behind while nobody asks for them.
const COUNTING_INTERVAL: Duration = Duration::from_secs(1);
/// With no record for this long, no client is likely to be kept waiting by the allocator's lock.
const LULL: Duration = Duration::from_millis(500);

type Records = Vec<(Arc<Entry>, Record)>;

#[derive(Default)]
pub struct Inbox {
    queue: Mutex<Queue>,
    arrival: Condvar,
    pub health: Health,
    pub max_transcript_bytes: Mutex<Option<i64>>,
    /// Signalled after every commit.
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
struct Queue {
    batch: Records,
    /// New runs, each with whether the owner started it.
    runs: Vec<(String, bool)>,
    /// Each is dropped once all that came before it is written and counted.
    readers: Vec<oneshot::Sender<()>>,
    bytes: usize,
    is_urgent: bool,
    is_closed: bool,
}

impl Inbox {
    pub fn push(&self, entry: Arc<Entry>, record: Record) {
        let mut queue = self.queue.lock();
        let is_ending = matches!(record, Record::End { .. });
        if queue.is_closed || (queue.bytes > MAX_QUEUED_BYTES && !is_ending) {
            drop(queue);
            return self.count_missed([&*entry], &"it is closed or too far behind");
        }
        // Waking the writer for every step would cost more than the step.
        if is_ending || queue.batch.is_empty() {
            self.arrival.notify_one();
        }
        queue.is_urgent |= is_ending;
        queue.bytes += record.bytes();
        queue.batch.push((entry, record));
    }

    /// It is written with the next batch, which holds the run's first episode.
    pub fn push_run(&self, run: &str, is_owners: bool) {
        self.queue.lock().runs.push((run.to_owned(), is_owners));
    }

    pub fn is_behind(&self) -> bool {
        let queue = self.queue.lock();
        queue.batch.len() > PACED_RECORDS || queue.bytes > PACED_BYTES
    }

    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.arrival.notify_one();
    }

    pub fn add_reader(&self, reader: oneshot::Sender<()>) {
        let mut queue = self.queue.lock();
        if !queue.is_closed {
            queue.readers.push(reader);
            queue.is_urgent = true;
            self.arrival.notify_one();
        }
    }

    /// A writer that `has_other_work` waits for no first record.
    fn take(&self, has_other_work: bool) -> Queue {
        let mut queue = self.queue.lock();
        let can_wait = |queue: &mut Queue| !queue.is_urgent && !queue.is_closed;
        self.arrival
            .wait_while(&mut queue, |queue| queue.batch.is_empty() && !has_other_work && can_wait(queue));
        self.arrival.wait_while_for(&mut queue, can_wait, LINGER);
        let emptied = Queue { is_closed: queue.is_closed, ..Queue::default() };
        std::mem::replace(&mut queue, emptied)
    }

    /// Returns as soon as there is work.
    fn is_in_a_lull(&self) -> bool {
        let is_idle = |queue: &mut Queue| queue.batch.is_empty() && !queue.is_urgent && !queue.is_closed;
        self.arrival.wait_while_for(&mut self.queue.lock(), is_idle, LULL).timed_out()
    }

    fn count_missed<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>, cause: &dyn std::fmt::Display) {
        let newly =
            entries.into_iter().filter(|entry| !entry.missed.swap(true, Ordering::Relaxed)).count() as u64;
        if newly > 0 {
            let total = self.health.missed.fetch_add(newly, Ordering::Relaxed) + newly;
            tracing::error!("cannot write the log: {cause}; episodes missed so far: {total}");
        }
    }
}

pub struct Writer {
    pub connection: Connection,
    pub path: PathBuf,
    pub inbox: Arc<Inbox>,
}

impl Writer {
    pub fn run(mut self) {
        // A server that was killed may have left some.
        let (mut has_uncounted, mut counted_at) = (true, Instant::now());
        let (mut is_pruning, mut has_worked) = (false, false);
        loop {
            if has_worked && !is_pruning && self.inbox.is_in_a_lull() {
                return_free_memory();
                has_worked = false;
            }
            let Queue { batch, runs, readers, is_closed, .. } = self.inbox.take(is_pruning);
            if !batch.is_empty() || !runs.is_empty() {
                has_worked = true;
                has_uncounted |= batch.iter().any(|(_, record)| matches!(record, Record::End { .. }));
                if let Err(error) = self.attempt(|connection| write(connection, &runs, &batch)) {
                    self.inbox.count_missed(batch.iter().map(|(entry, _)| &**entry), &error);
                }
                self.inbox.changes.send_replace(());
            }
            // This lets the rewards go out.
            drop(batch);
            if has_uncounted && (!readers.is_empty() || is_closed || counted_at.elapsed() > COUNTING_INTERVAL)
            {
                let counted = self.attempt(totals::count_ended_episodes);
                has_uncounted =
                    counted.inspect_err(|error| tracing::warn!("cannot update the totals: {error}")).is_err();
                (counted_at, is_pruning) = (Instant::now(), true);
            }
            is_pruning = is_pruning && self.prune();
            if is_closed {
                return;
            }
        }
    }

    /// Says whether there was anything to prune, and so may be more.
    fn prune(&mut self) -> bool {
        let Some(max_bytes) = *self.inbox.max_transcript_bytes.lock() else {
            return false;
        };
        self.attempt(|connection| pruning::prune(connection, max_bytes))
            .inspect_err(|error| tracing::warn!("cannot prune the log: {error}"))
            .unwrap_or(false)
    }

    /// Does `work` on a file that is in place and sound, making a new one if need be.
    fn attempt<T>(&mut self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        // Rows written to a file that someone has deleted would vanish uncounted.
        if !self.path.exists()
            && let Ok((fresh, _)) = database::open_for_writing(&self.path, &self.inbox.health)
        {
            self.connection = fresh;
        }
        let result = work(&mut self.connection);
        if result.as_ref().is_err_and(database::is_damage)
            && let Ok((fresh, _)) = database::replace(&self.path, &self.inbox.health)
        {
            self.connection = fresh;
            return work(&mut self.connection);
        }
        result
    }
}

fn write(connection: &mut Connection, runs: &[(String, bool)], batch: &Records) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    runs.iter().try_for_each(|(run, is_owners)| owner::insert_run(&transaction, run, *is_owners))?;
    batch.iter().try_for_each(|(entry, record)| record.write(entry, &transaction))?;
    transaction.commit()
}
