//! The one thread that writes the log, a batch of records to a transaction.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rusqlite::{Connection, TransactionBehavior};

use super::database::{self, Health};
use super::records::{Entry, Record};

/// How long steps gather before they are written. An ending never waits.
const LINGER: Duration = Duration::from_millis(50);
/// Past this, the disk is not keeping up, and steps are dropped so that memory stays bounded.
const MAX_QUEUED_BYTES: usize = 256 << 20;

type Batch = Vec<(Arc<Entry>, Record)>;

#[derive(Default)]
pub struct Inbox {
    queue: Mutex<Queue>,
    arrival: Condvar,
    pub health: Health,
}

#[derive(Default)]
struct Queue {
    batch: Batch,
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

    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.arrival.notify_one();
    }

    /// `None` once closed and empty.
    fn next_batch(&self) -> Option<Batch> {
        let mut queue = self.queue.lock();
        self.arrival.wait_while(&mut queue, |queue| queue.batch.is_empty() && !queue.is_closed);
        self.arrival.wait_while_for(&mut queue, |queue| !queue.is_urgent && !queue.is_closed, LINGER);
        (queue.bytes, queue.is_urgent) = (0, false);
        Some(std::mem::take(&mut queue.batch)).filter(|batch| !batch.is_empty())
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

pub fn spawn(
    mut connection: Connection,
    path: PathBuf,
    inbox: Arc<Inbox>,
) -> std::io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name("log-writer".into()).spawn(move || {
        while let Some(batch) = inbox.next_batch() {
            // Rows written to a file that someone has deleted would vanish uncounted.
            if !path.exists()
                && let Ok((fresh, _)) = database::open_for_writing(&path, &inbox.health)
            {
                connection = fresh;
            }
            let mut written = write(&mut connection, &batch);
            if written.as_ref().is_err_and(database::is_damage)
                && let Ok((fresh, _)) = database::replace(&path, &inbox.health)
            {
                connection = fresh;
                written = write(&mut connection, &batch);
            }
            if let Err(error) = written {
                inbox.count_missed(batch.iter().map(|(entry, _)| &**entry), &error);
            }
        }
    })
}

fn write(connection: &mut Connection, batch: &Batch) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    batch.iter().try_for_each(|(entry, record)| record.write(entry, &transaction))?;
    transaction.commit()
}
