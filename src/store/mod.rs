//! The episode log: one SQLite writer, and the queries that read it.

mod curves;
mod database;
mod episodes;
mod filter;
mod groups;
mod owner;
mod pruning;
mod readers;
mod records;
mod report;
mod snapshots;
mod stats;
mod totals;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::{oneshot, watch};

pub use curves::{Axis, Bucket, curve};
use database::Latest;
pub use database::{FILE_NAME, check_integrity, open_for_reading};
pub use episodes::{EpisodePage, EpisodeRow, StepRow, Transcript, list_episodes, transcript};
pub use filter::{EpisodeFilter, Moment};
pub use groups::{Group, latest_groups};
use owner::Runs;
pub use owner::read_drawn_token;
use readers::Readers;
use records::Record;
pub use records::{Entry, EpisodeStart, Step};
pub use report::{Cause, Cutoff, Report};
pub use snapshots::Snapshots;
pub use stats::{Tally, TaskStats, count_episodes, episodes_last_minute, recent_runs, tally, task_stats};
use writer::{Inbox, Writer};

use crate::episode::Ending;

/// The run of episodes played by hand, which stays out of the default figures.
pub const PLAYGROUND_RUN: &str = "playground";
/// With the call's own deadline, this stays inside the 60 s that clients wait.
const COMMIT_WAIT: Duration = Duration::from_secs(4);

pub struct Log {
    readers: Readers,
    drawn_token: String,
    runs: Runs,
    latest: Mutex<Latest>,
    inbox: Arc<Inbox>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Log {
    /// The caller must be the only writer to `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let inbox = Arc::new(Inbox::default());
        let (connection, latest) = database::open_for_writing(&path, &inbox.health)
            .with_context(|| format!("cannot open the log {}", path.display()))?;
        let drawn_token = owner::offer_token(&connection, &owner::draw_token())?;
        let runs = Runs::default();
        runs.load(&connection)?;
        let writer = Writer { connection, path: path.clone(), inbox: inbox.clone() };
        let writer = std::thread::Builder::new().name("log-writer".into()).spawn(|| writer.run())?;
        Ok(Self {
            readers: Readers::new(path),
            drawn_token,
            runs,
            latest: latest.into(),
            inbox,
            writer: Mutex::new(Some(writer)),
        })
    }

    /// The owner's token where the server was given none. It lasts as long as the log and its snapshots.
    pub fn drawn_token(&self) -> &str {
        &self.drawn_token
    }

    /// Notes who started a run, unless it has been started before, and says whether it is the owner's.
    /// It waits for no disk.
    pub fn start_run(&self, run: &str, is_owner: bool) -> bool {
        if self.runs.start(run, is_owner) {
            self.inbox.push_run(run, is_owner);
        }
        self.is_owners_run(run)
    }

    /// Whether the owner started this run. It waits for no disk.
    pub fn is_owners_run(&self, run: &str) -> bool {
        self.runs.is_owners(run)
    }

    pub fn begin(&self, mut start: EpisodeStart) -> Arc<Entry> {
        // Held until it is queued, so that ids, start times and the writer's order all agree.
        let mut latest = self.latest.lock();
        start.started_ms = start.started_ms.max(latest.started_ms);
        *latest = Latest { id: latest.id + 1, started_ms: start.started_ms };
        let entry = Arc::new(Entry::new(latest.id, start));
        self.inbox.push(entry.clone(), Record::Start);
        entry
    }

    pub fn step(&self, entry: &Arc<Entry>, step: Step) {
        self.inbox.push(entry.clone(), Record::Step(step));
    }

    /// Queues the ending at once. The future resolves when it is committed, or has been given up on:
    /// episodes go on without the log.
    pub fn end(
        &self,
        entry: &Arc<Entry>,
        ending: Ending,
        calls: u32,
        ended_ms: i64,
    ) -> impl Future<Output = ()> + use<> {
        let (settled, wait) = oneshot::channel();
        self.inbox.push(entry.clone(), Record::End { ending, calls, ended_ms, _settled: settled });
        wait_for_writer(wait)
    }

    /// Waits until all that was logged before can be read, and is in the totals.
    pub async fn catch_up(&self) {
        let (settled, wait) = oneshot::channel();
        self.inbox.add_reader(settled);
        wait_for_writer(wait).await;
    }

    /// Waits while the writer is far behind. Resets that outran it would crowd out other episodes' rows.
    pub async fn keep_pace(&self) {
        if self.inbox.is_behind() {
            self.catch_up().await;
        }
    }

    /// From now on, the oldest transcripts are pruned while all together hold more than this.
    pub fn limit_transcripts(&self, max_bytes: i64) {
        *self.inbox.max_transcript_bytes.lock() = Some(max_bytes);
    }

    /// Signalled whenever something has been written.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.inbox.changes.subscribe()
    }

    /// Runs queries on one snapshot, holding up neither the writer nor other readers.
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        self.readers.read(read)
    }

    /// How many episodes since the start are missing from the log, in whole or in part.
    pub fn missed_episodes(&self) -> u64 {
        self.inbox.health.missed.load(Ordering::Relaxed)
    }

    /// Where a damaged log was moved to since the start.
    pub fn set_aside(&self) -> Option<PathBuf> {
        self.inbox.health.set_aside.lock().clone()
    }

    /// Why the history may not last, for the dashboard.
    pub fn warning(&self) -> Option<String> {
        self.inbox.health.warning.lock().clone()
    }

    pub fn set_warning(&self, warning: Option<String>) {
        *self.inbox.health.warning.lock() = warning;
    }

    /// Writes all that is queued. Dropping the log does the same.
    pub fn close(&self) {
        self.readers.close();
        self.inbox.close();
        if let Some(writer) = self.writer.lock().take() {
            let _ = writer.join();
        }
    }
}

async fn wait_for_writer(settled: oneshot::Receiver<()>) {
    let _ = tokio::time::timeout(COMMIT_WAIT, settled).await;
}

impl Drop for Log {
    fn drop(&mut self) {
        self.close();
    }
}
