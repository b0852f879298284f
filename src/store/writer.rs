//! The thread that writes what is logged, a batch of records to a transaction.
//!
//! While another program has the log locked, records go to the overflow. A full disk is met from
//! the reserve. After that, records wait in memory and their rewards wait with them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::oneshot;

use super::database::Failure;
use super::file::LogFile;
use super::health::Topic;
use super::inbox::Queue;
use super::records::Record;
use super::reserve::Reserve;
use super::shared::Shared;
use super::{overflow, totals};
use crate::sandbox::return_free_memory;

const RECORDS_A_TRANSACTION: usize = 1024;
/// How far the totals may fall behind while nobody asks for them.
const COUNTING_INTERVAL: Duration = Duration::from_secs(1);
/// With no record for this long, no client is likely to be kept waiting by the allocator's lock.
const LULL: Duration = Duration::from_millis(500);
/// How often a locked log or a full disk is tried again.
const RETRY: Duration = Duration::from_millis(200);
/// At a stop, this long goes to emptying the overflow and to the totals. The next start does the rest.
const LAST_CHORES: Duration = Duration::from_millis(500);
const DISK_IS_FULL: &str =
    "The log's disk is nearly full. Make room: episodes will wait once the log has used up its reserve.";

pub struct Writer {
    shared: Arc<Shared>,
    /// Records that are not written yet.
    backlog: VecDeque<Record>,
    rewards: Vec<oneshot::Sender<()>>,
    reserve: Reserve,
    readers: Vec<oneshot::Sender<()>>,
    has_uncounted: bool,
    counted_at: Instant,
    is_pruning: bool,
    /// Whether there were records since memory was last given back.
    has_worked: bool,
}

/// What the writer has to do apart from new records.
#[derive(Clone, Copy, PartialEq)]
enum Chores {
    None,
    Pruning,
    /// The overflow or the totals, which readers wait for.
    Urgent,
    /// The log is locked, or its disk is full.
    Blocked,
}

impl Writer {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            reserve: Reserve::keep(&shared.path()),
            shared,
            backlog: VecDeque::new(),
            rewards: Vec::new(),
            readers: Vec::new(),
            // A server that was killed may have left some.
            has_uncounted: true,
            counted_at: Instant::now(),
            is_pruning: false,
            has_worked: false,
        }
    }

    pub fn run(mut self) {
        let mut chores = Chores::Urgent;
        loop {
            self.wait_for_work(chores);
            let Queue { records, rewards, readers, is_closed, .. } =
                self.shared.inbox.take(chores != Chores::Urgent);
            self.has_uncounted |= !rewards.is_empty() || !readers.is_empty();
            self.readers.extend(readers);
            self.rewards.extend(rewards);
            self.write(records);
            chores = self.do_chores(is_closed);
            if chores != Chores::Urgent {
                self.readers.clear();
            }
            if is_closed {
                self.shared.health.count_missed(&self.backlog, &"its disk is full or failing");
                let deadline = Instant::now() + LAST_CHORES;
                while chores == Chores::Urgent && Instant::now() < deadline {
                    chores = self.do_chores(true);
                }
                return;
            }
        }
    }

    fn wait_for_work(&mut self, chores: Chores) {
        let inbox = &self.shared.inbox;
        match chores {
            Chores::None if !inbox.wait(Some(LULL)) => {
                if std::mem::take(&mut self.has_worked) {
                    return_free_memory();
                }
                inbox.wait(None);
            }
            Chores::Blocked => drop(inbox.wait(Some(RETRY))),
            _ => {}
        }
    }

    /// Writes the backlog and then `records`, as far as the disk takes them.
    fn write(&mut self, records: Vec<Record>) {
        let was_blocked = !self.backlog.is_empty();
        self.has_worked |= !records.is_empty();
        self.backlog.extend(records);
        while !self.backlog.is_empty() {
            let count = self.backlog.len().min(RECORDS_A_TRANSACTION);
            let batch = Vec::from_iter(self.backlog.drain(..count));
            match self.commit(&batch) {
                Err(error) if Failure::of(&error) != Failure::Other => {
                    for record in batch.into_iter().rev() {
                        self.backlog.push_front(record);
                    }
                    self.shared.inbox.set_blocked(true);
                    let warning = format!("The log cannot be written: {error}. Episodes wait until it can.");
                    return self.shared.health.warn(Topic::Writing, warning);
                }
                Err(error) => self.shared.health.count_missed(&batch, &error),
                Ok(()) => self.has_uncounted |= was_blocked,
            }
            if self.shared.unsaved.add(batch.iter().map(Record::bytes).sum()) {
                self.shared.saver_bell.ring();
            }
            self.shared.inbox.set_blocked(false);
            self.shared.inbox.changes.send_replace(());
        }
        self.rewards.clear();
    }

    fn commit(&mut self, batch: &[Record]) -> Result<()> {
        let written = self.attempt(|file| {
            file.transact(|log, numbering| batch.iter().try_for_each(|record| record.write(log, numbering)))
        });
        if written.as_ref().is_err_and(|error| Failure::of(error) == Failure::Locked) {
            self.attempt(|file| overflow::write(file, batch))?;
            let warning = "Another program has locked the log. New episodes are saved beside it, and will show once it is free.";
            self.shared.health.warn(Topic::Writing, warning.into());
            return Ok(());
        }
        written
    }

    /// Does a short turn of the most pressing chore, and says what is left.
    fn do_chores(&mut self, is_closing: bool) -> Chores {
        if !self.backlog.is_empty() {
            return Chores::Blocked;
        }
        if self.shared.with_file(|file| Ok(file.overflow.is_some())).unwrap_or(false) {
            self.has_uncounted = true;
            let drained = self.attempt(overflow::drain);
            return if drained.is_ok() { Chores::Urgent } else { Chores::Blocked };
        }
        if self.shared.with_file(|file| Ok(!file.is_tidy)).unwrap_or(false) {
            self.has_uncounted = true;
            if self.attempt(LogFile::tidy).is_err() {
                return Chores::Blocked;
            }
        }
        self.reserve.refill();
        if self.reserve.is_disk_full() {
            self.shared.health.warn(Topic::Writing, DISK_IS_FULL.into());
        } else if self.shared.health.clear(Topic::Writing) && !is_closing {
            tracing::info!("the log is being written again");
            self.shared.inbox.changes.send_replace(());
            self.shared.upkeep_bell.ring();
        }
        let is_wanted =
            !self.readers.is_empty() || is_closing || self.counted_at.elapsed() > COUNTING_INTERVAL;
        if self.has_uncounted && is_wanted {
            match self.attempt(|file| totals::count_some(&mut file.connection)) {
                Ok(true) => return Chores::Urgent,
                Ok(false) => self.has_uncounted = false,
                Err(error) => tracing::warn!("cannot update the totals: {error}"),
            }
            self.counted_at = Instant::now();
            self.is_pruning = true;
        }
        if self.is_pruning {
            let shared = self.shared.clone();
            let pruned = self.attempt(|file| shared.pruner.prune_some(&mut file.connection));
            self.is_pruning =
                pruned.inspect_err(|error| tracing::warn!("cannot prune the log: {error}")).unwrap_or(false);
        }
        if self.is_pruning { Chores::Pruning } else { Chores::None }
    }

    /// Does `work`. If that fails for lack of room, it spends as much of the reserve as it takes.
    fn attempt<T, E: Into<anyhow::Error>>(
        &mut self,
        work: impl Fn(&mut LogFile) -> Result<T, E>,
    ) -> Result<T> {
        loop {
            match self.on_sound_file(&work) {
                Err(error) if Failure::of(&error) == Failure::Disk && self.reserve.spend() => {}
                result => return result,
            }
        }
    }

    /// Makes a new file if the last one is damaged or gone.
    fn on_sound_file<T, E: Into<anyhow::Error>>(
        &self,
        work: impl Fn(&mut LogFile) -> Result<T, E>,
    ) -> Result<T> {
        self.shared.with_file(|file| {
            // Rows written to a file that someone has deleted would vanish uncounted.
            if !file.path.exists() {
                self.shared.reopen(file)?;
            }
            match work(file).map_err(Into::into) {
                Err(error) if Failure::of(&error) == Failure::Damaged => {
                    self.shared.replace_damaged(file)?;
                    work(file).map_err(Into::into)
                }
                result => result,
            }
        })
    }
}
