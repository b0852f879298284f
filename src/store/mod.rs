//! The episode log: one SQLite writer, and the queries that read it.

mod database;
mod episodes;
mod records;
mod stats;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::oneshot;

pub use database::{FILE_NAME, check_integrity, open_for_reading};
pub use episodes::{EpisodeFilter, EpisodePage, EpisodeRow, StepRow, Transcript, list_episodes, transcript};
use records::Record;
pub use records::{Entry, EpisodeStart, Step};
pub use stats::{TaskStats, count_episodes, task_stats};
use writer::Inbox;

use crate::episode::Ending;

/// With the call's own deadline, this stays inside the 60 s that clients wait.
const COMMIT_WAIT: Duration = Duration::from_secs(4);

pub struct Log {
    path: PathBuf,
    next_id: AtomicI64,
    inbox: Arc<Inbox>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Log {
    /// The caller must be the only writer to `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let inbox = Arc::new(Inbox::default());
        let (connection, last_id) = database::open_for_writing(&path, &inbox.health)
            .with_context(|| format!("cannot open the log {}", path.display()))?;
        let writer = writer::spawn(connection, path.clone(), inbox.clone())?;
        Ok(Self { path, next_id: AtomicI64::new(last_id + 1), inbox, writer: Mutex::new(Some(writer)) })
    }

    pub fn begin(&self, start: EpisodeStart) -> Arc<Entry> {
        let entry = Arc::new(Entry::new(self.next_id.fetch_add(1, Ordering::Relaxed), start));
        self.inbox.push(entry.clone(), Record::Start);
        entry
    }

    pub fn step(&self, entry: &Arc<Entry>, step: Step) {
        self.inbox.push(entry.clone(), Record::Step(step));
    }

    /// Queues the ending at once. The future resolves when it is committed, or has been given up on:
    /// episodes go on without the log.
    pub fn end(&self, entry: &Arc<Entry>, ending: Ending, calls: u32) -> impl Future<Output = ()> + use<> {
        let (settled, wait) = oneshot::channel::<()>();
        let ended_ms = jiff::Timestamp::now().as_millisecond();
        self.inbox.push(entry.clone(), Record::End { ending, calls, ended_ms, _settled: settled });
        async move {
            let _ = tokio::time::timeout(COMMIT_WAIT, wait).await;
        }
    }

    /// A connection of the caller's own, which blocks neither the writer nor other readers.
    pub fn reader(&self) -> rusqlite::Result<Connection> {
        open_for_reading(&self.path)
    }

    /// How many episodes since the start are missing from the log, in whole or in part.
    pub fn missed_episodes(&self) -> u64 {
        self.inbox.health.missed.load(Ordering::Relaxed)
    }

    /// Where a damaged log was moved to since the start.
    pub fn set_aside(&self) -> Option<PathBuf> {
        self.inbox.health.set_aside.lock().clone()
    }

    /// Writes all that is queued. Dropping the log does the same.
    pub fn close(&self) {
        self.inbox.close();
        if let Some(writer) = self.writer.lock().take() {
            let _ = writer.join();
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.close();
    }
}
