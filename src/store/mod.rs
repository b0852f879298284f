//! The episode log: its writer, its snapshots, and the queries that read it.

mod bucket;
mod conduct;
mod counter;
mod curves;
mod damage;
mod database;
mod deletion;
mod ended;
mod episode_start;
mod episodes;
pub mod export;
mod file;
mod file_system;
mod filter;
mod filter_values;
mod groups;
mod health;
mod inbox;
mod matches;
mod merge;
mod numbering;
mod outbox;
mod overflow;
mod owner;
mod pages;
mod parcel;
mod pins;
mod pruning;
mod reader;
mod reader_pool;
mod records;
mod recovery;
mod regrouping;
mod report;
mod reserve;
mod results;
mod reviews;
mod rounds;
mod runs;
mod same_answer;
mod saver;
mod shared;
mod start;
mod stats;
mod totals;
mod unsaved;
mod upkeep;
mod whole;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

pub use curves::{Axis, Bucket};
pub use database::FILE_NAME;
pub use episode_start::EpisodeStart;
pub use episodes::{Attempts, EpisodePage, EpisodeRow, StepRow, Transcript};
pub use file_system::check_file_system;
pub use filter::EpisodeFilter;
pub use filter_values::{Moment, Named, Stage, Version, Within};
use health::Topic;
pub use matches::Matches;
pub use owner::read_drawn_token;
pub use parcel::{Import, MAX_PARCEL_BYTES, Parcel, Receipt, Unreadable};
pub use pins::{AutoGroup, OPEN_MS};
pub use reader::{ReadError, Reader};
use reader_pool::ReaderPool;
use records::Record;
pub use records::{LoggedEpisode, SERVER_STOPPED, Step};
pub use report::{Cause, Cutoff, ModelReport};
pub use results::{Group, SeedResult};
pub use reviews::{FileRow, ReviewRow};
pub use rounds::Round;
pub use runs::{RunCounts, RunRow};
use saver::Saver;
use shared::Shared;
pub use stats::{Tally, TaskStats};
use upkeep::Upkeep;
use writer::Writer;

use crate::episode::Ending;

/// The run of episodes played by hand, which stays out of the default figures.
pub const PLAYGROUND_RUN: &str = "playground";
/// The scripted agent's default run, and the `episode_id` of its episodes in any run.
pub const SCRIPTED_RUN: &str = "scripted";
/// In a filter, this stands for all episodes but the playground's. No run may take the name.
pub const EVERY_RUN: &str = "*";
/// The run of `deskgym arena check`.
pub const ARENA_CHECK_RUN: &str = "arena-check";
/// How long a reader waits for the writer, and a reset for the snapshots.
const PATIENCE: Duration = Duration::from_secs(4);
/// How long a log that is closed without a deadline may take.
const CLOSING_TIME: Duration = Duration::from_secs(5);
/// At a stop, a whole snapshot that the bucket needs may take this much.
const LAST_WHOLE_TIME: Duration = Duration::from_secs(2);
/// In this time, upkeep that is not inside SQLite can remove its unfinished files.
const CANCELLING_TIME: Duration = Duration::from_millis(300);
const PACING_POLL: Duration = Duration::from_millis(20);

/// Resolves, always with an error, once the writer is done with an ending.
pub type Committed = oneshot::Receiver<()>;

/// How much of the log is kept, and where its snapshots are.
pub struct History {
    /// The oldest transcripts are pruned while all together hold more than this.
    pub max_transcript_bytes: Option<i64>,
    pub snapshot_folder: Option<PathBuf>,
    pub snapshot_interval: Duration,
    /// Whether the episodes are sent to a hub. None is then pruned before the hub has it.
    pub is_replica: bool,
}

impl Default for History {
    fn default() -> Self {
        Self {
            max_transcript_bytes: None,
            snapshot_folder: None,
            snapshot_interval: Duration::from_secs(10),
            is_replica: false,
        }
    }
}

pub struct Log {
    shared: Arc<Shared>,
    readers: ReaderPool,
    origin: u128,
    begun: AtomicU64,
    /// `None` once the log has closed.
    threads: Mutex<Option<Threads>>,
}

struct Threads {
    writer: JoinHandle<()>,
    upkeep: JoinHandle<()>,
    saver: Option<JoinHandle<()>>,
}

impl Log {
    /// Opens a log that is neither pruned nor copied. The caller must be the only writer to `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_with(folder, &History::default())
    }

    pub fn open_with(folder: &Path, history: &History) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let origin = rand::random();
        let bucket = history.snapshot_folder.clone().map(|folder| bucket::Bucket { folder });
        let mut shared = start::open(folder, bucket.as_ref(), origin)
            .with_context(|| format!("cannot open the log {}", path.display()))?;
        shared.pruner.max_bytes = history.max_transcript_bytes;
        if shared.with_file(|file| Ok(outbox::is_replica(&file.connection)?))? != history.is_replica {
            shared.write(|log, _| outbox::start_afresh(log, history.is_replica))?;
        }
        let shared = Arc::new(shared);

        let interval = history.snapshot_interval;
        let named = |name: &str| std::thread::Builder::new().name(name.into());
        let writer = Writer::new(shared.clone());
        let upkeep = Upkeep::new(shared.clone(), bucket.clone());
        let mut threads = Threads {
            writer: named("log-writer").spawn(|| writer.run())?,
            upkeep: named("log-upkeep").spawn(move || upkeep.run(interval))?,
            saver: None,
        };
        if let Some(bucket) = bucket {
            let saver = Saver::new(shared.clone(), bucket);
            threads.saver = Some(named("log-saver").spawn(move || saver.run(interval))?);
        }
        let threads = Mutex::new(Some(threads));
        Ok(Self { shared, readers: ReaderPool::new(path), origin, begun: AtomicU64::new(0), threads })
    }

    /// The owner's token where the server was given none. It lasts as long as the log and its snapshots.
    pub fn drawn_token(&self) -> &str {
        self.shared.drawn_token.get_or_init(owner::draw_token)
    }

    /// Notes who started a run, unless it has been started before, and says whether it is the owner's.
    /// It waits for no disk.
    pub fn start_run(&self, run: &str, is_owner: bool) -> bool {
        if self.shared.runs.start(run, is_owner) {
            self.push(Record::Run { name: run.to_owned(), is_owners: is_owner }, None);
        }
        self.is_owners_run(run)
    }

    /// Whether the owner started this run. It waits for no disk.
    pub fn is_owners_run(&self, run: &str) -> bool {
        self.shared.runs.is_owners(run)
    }

    pub fn begin(&self, start: EpisodeStart) -> Arc<LoggedEpisode> {
        let uid = numbering::uid(self.origin, self.begun.fetch_add(1, Ordering::Relaxed));
        let episode = Arc::new(LoggedEpisode::new(uid, start));
        self.push(Record::Start(episode.clone()), None);
        episode
    }

    pub fn step(&self, episode: &Arc<LoggedEpisode>, step: Step) {
        episode.note_report(step.report.as_deref());
        self.push(Record::Step(episode.clone(), step), None);
    }

    /// Queues the ending at once. The reward must wait for what this returns.
    pub fn end(&self, episode: &Arc<LoggedEpisode>, ending: Ending, calls: u32, ended_ms: i64) -> Committed {
        let (settled, wait) = oneshot::channel();
        self.push(
            Record::End { episode: episode.clone(), ending: ending.into(), calls, ended_ms },
            Some(settled),
        );
        wait
    }

    fn push(&self, record: Record, reward: Option<oneshot::Sender<()>>) {
        if let Some(refused) = self.shared.inbox.push(record, reward) {
            self.shared.health.count_missed([&refused], &"it is closed");
        }
    }

    /// Waits until all that was logged before can be read, and is in the totals.
    pub async fn catch_up(&self) {
        let (settled, wait) = oneshot::channel();
        self.shared.inbox.add_reader(settled);
        let _ = tokio::time::timeout(PATIENCE, wait).await;
    }

    /// Whether its disk refuses it, so that episodes wait.
    pub fn is_blocked(&self) -> bool {
        self.shared.inbox.is_blocked()
    }

    /// Whether rows may be waiting for its lock or its disk.
    pub fn is_behind(&self) -> bool {
        self.shared.health.has_warning(Topic::Writing)
    }

    /// Waits while the writer is far behind, or its disk refuses it.
    pub async fn wait_for_room(&self) {
        if self.shared.inbox.is_behind() {
            let _ = self.changes().wait_for(|()| !self.shared.inbox.is_behind()).await;
        }
    }

    /// Makes a reset wait for the snapshots. Resets that outran them would leave more than a stop can save.
    pub async fn keep_pace(&self) {
        self.wait_for_room().await;
        let deadline = Instant::now() + PATIENCE;
        while self.shared.unsaved.is_far_behind() && Instant::now() < deadline {
            tokio::time::sleep(PACING_POLL).await;
        }
    }

    /// Signalled whenever something has been written.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.inbox.changes.subscribe()
    }

    /// Runs queries on one snapshot, holding up neither the writer nor other readers.
    pub fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T, ReadError>) -> Result<T, ReadError> {
        self.readers.read(read).inspect_err(|error| {
            if error.is_damage() {
                self.shared.suspect_damage();
            }
        })
    }

    /// Deletes a run's episodes, and returns how many. It blocks, as do the next six.
    pub fn delete_run(&self, run: &str) -> Result<usize> {
        deletion::delete_run(&self.shared, run)
    }

    /// The task that a group of `-Lauto` plays. If it has none that was open at `open_at_ms`, it gets `proposed`.
    pub fn pin(&self, group: &AutoGroup, proposed: Option<&str>, open_at_ms: i64) -> Result<Option<String>> {
        let now_ms = jiff::Timestamp::now().as_millisecond();
        self.shared.write(|log, _| pins::pin(log, group, proposed, now_ms, open_at_ms))
    }

    /// Gives a group with a step the task that the hub has for it, in place of any other.
    pub fn repin(&self, group: &AutoGroup, task_id: &str) -> Result<()> {
        self.shared.write(|log, _| pins::replace(log, group, task_id))
    }

    /// Keeps `answer` as the round's, unless it has one, and returns the one that it then has.
    pub fn first_answer(&self, round: &Round, answer: String) -> Result<String> {
        self.shared.write(|log, _| rounds::first_answer(log, round, answer))
    }

    /// Commits the episodes of a parcel. A fault of the parcel's own is an `Unreadable`.
    pub fn take_parcel(&self, bytes: &[u8]) -> Result<Receipt> {
        parcel::unpack(&self.shared, bytes)
    }

    /// The oldest episodes that the hub lacks. One that `holds_levels` also keeps open the hub's groups of `-Lauto`
    /// that have an open episode here, and is made even without episodes.
    pub fn next_parcel(&self, holds_levels: bool) -> Result<Option<Parcel>> {
        let generation = self.shared.with_file(|file| Ok(file.generation))?;
        let log = database::open_for_reading(&self.shared.path())?;
        // A new file has taken the place of a damaged one.
        if !outbox::is_replica(&log)? {
            self.shared.write(|log, _| outbox::start_afresh(log, true))?;
        }
        let reading = log.unchecked_transaction()?;
        let unsent = "SELECT change, episode FROM outbox WHERE change > ? ORDER BY change";
        Ok(parcel::pack(&reading, unsent, 0, holds_levels)?.map(|parcel| Parcel { generation, ..parcel }))
    }

    /// Notes that the hub has taken a parcel, and says whether more is waiting.
    pub fn note_sent(&self, parcel: &Parcel, receipt: &Receipt) -> Result<bool> {
        self.shared.with_file(|file| {
            if file.generation != parcel.generation {
                return Ok(true);
            }
            Ok(file.transact(|log, _| outbox::note_sent(log, parcel.last, receipt.log_id))? || parcel.is_full)
        })
    }

    /// How many episodes since the start the log has given up on, in whole or in part.
    pub fn missed_episodes(&self) -> u64 {
        self.shared.health.missed.load(Ordering::Relaxed)
    }

    /// Where a damaged log was moved to since the start.
    pub fn set_aside(&self) -> Option<PathBuf> {
        self.shared.health.set_aside.lock().clone()
    }

    /// The dashboard's warning, if the history is not whole or may not last.
    pub fn warning(&self) -> Option<String> {
        self.shared.health.warning()
    }

    /// Adds a warning that stays.
    pub fn warn(&self, warning: &str) {
        self.shared.health.warn(Topic::Setup, warning.to_owned());
    }

    /// Sets or clears the warning that the hub is not taking episodes.
    pub fn warn_of_hub(&self, warning: Option<String>) {
        match warning {
            Some(warning) => self.shared.health.warn(Topic::Reporting, warning),
            None if self.shared.health.clear(Topic::Reporting) => {
                tracing::info!("the hub takes episodes again")
            }
            None => {}
        }
    }

    /// Says how many transcripts have been pruned, if any have.
    pub fn pruning_notice(&self) -> Option<String> {
        self.shared.pruner.notice()
    }

    /// Writes all that is queued, and takes a last snapshot. Dropping the log does the same.
    pub fn close(&self) {
        self.close_by(Instant::now() + CLOSING_TIME);
    }

    /// The last snapshot is given up only at `deadline`.
    pub fn close_by(&self, deadline: Instant) {
        let Some(Threads { writer, upkeep, saver }) = self.threads.lock().take() else { return };
        let shared = &self.shared;
        let started = Instant::now();
        self.readers.close();
        shared.inbox.close();
        let _ = writer.join();
        shared.is_stopping.store(true, Ordering::Release);
        shared.saver_bell.ring();
        shared.upkeep_bell.ring();
        let is_whole_needed = saver.is_some()
            && shared.with_file(|file| Ok(whole::has_untracked_changes(&file.connection)?)).unwrap_or(false);
        if is_whole_needed && !ends_by(&upkeep, started + LAST_WHOLE_TIME) {
            tracing::warn!(
                "the first whole snapshot did not end in time; keep the data folder until one has"
            );
        }
        shared.is_overdue.store(true, Ordering::Relaxed);
        if saver.is_some_and(|saver| !ends_by(&saver, deadline)) {
            tracing::error!("the last snapshot did not end in time; the log in the data folder is whole");
        }
        ends_by(&upkeep, Instant::now() + CANCELLING_TIME);
        *shared.file.lock() = None;
        let _ = std::fs::remove_dir_all(shared::scratch_folder(&shared.folder));
    }
}

/// A thread that hangs on a stalled bucket must not hold up the server's exit.
fn ends_by(thread: &JoinHandle<()>, deadline: Instant) -> bool {
    while !thread.is_finished() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(2));
    }
    thread.is_finished()
}

impl Drop for Log {
    fn drop(&mut self) {
        self.close();
    }
}
