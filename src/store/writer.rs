//! The thread that writes what is logged, a batch of records to a transaction.
//!
//! While another program has the log locked, records go to the overflow. While the disk refuses them,
//! they wait in memory.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::fs::{FallocateFlags, fallocate};
use tokio::sync::oneshot;

use super::database::{Failure, with_suffix};
use super::file::LogFile;
use super::health::Topic;
use super::inbox::{MAX_QUEUED_BYTES, Queue};
use super::records::Record;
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
/// Disk space that is kept back, and spent at a stop on the records that a full disk refused.
const RESERVE_BYTES: u64 = 16 << 20;

pub struct Writer {
    shared: Arc<Shared>,
    /// Records that are not written yet.
    backlog: VecDeque<Record>,
    backlog_bytes: usize,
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
            shared,
            backlog: VecDeque::new(),
            backlog_bytes: 0,
            readers: Vec::new(),
            // A server that was killed may have left some.
            has_uncounted: true,
            counted_at: Instant::now(),
            is_pruning: false,
            has_worked: false,
        }
    }

    pub fn run(mut self) {
        self.keep_reserve();
        let mut chores = Chores::Urgent;
        loop {
            self.wait_for_work(chores);
            let Queue { records, rewards, readers, is_closed, .. } =
                self.shared.inbox.take(chores != Chores::Urgent);
            if is_closed {
                let _ = fs::remove_file(self.reserve());
            }
            self.has_uncounted |= !rewards.is_empty() || !readers.is_empty();
            self.readers.extend(readers);
            self.write(records, is_closed);
            drop(rewards);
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

    fn reserve(&self) -> PathBuf {
        with_suffix(&self.shared.path(), "-reserve")
    }

    /// A disk that has no room for it now is asked again once it has been full and is no longer.
    fn keep_reserve(&self) {
        if let Ok(file) = File::options().append(true).create(true).open(self.reserve()) {
            let _ = fallocate(file, FallocateFlags::empty(), 0, RESERVE_BYTES);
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
    fn write(&mut self, records: Vec<Record>, is_last_chance: bool) {
        let is_disk_failing = !self.backlog.is_empty();
        self.has_worked |= !records.is_empty();
        for record in records {
            // Rewards matter most, so they get twice the room.
            let room = if record.is_step() { MAX_QUEUED_BYTES } else { 2 * MAX_QUEUED_BYTES };
            if is_disk_failing && self.backlog_bytes > room {
                self.shared.health.count_missed([&record], &"too much waits for its disk");
            } else {
                self.backlog_bytes += record.bytes();
                self.backlog.push_back(record);
            }
        }
        if is_disk_failing && is_last_chance {
            self.backlog.make_contiguous().sort_by_key(Record::is_step);
        }
        while !self.backlog.is_empty() {
            let count = self.backlog.len().min(RECORDS_A_TRANSACTION);
            let batch = Vec::from_iter(self.backlog.drain(..count));
            match self.commit(&batch) {
                Err(error) if Failure::of(&error) != Failure::Other => {
                    batch.into_iter().rev().for_each(|record| self.backlog.push_front(record));
                    let warning =
                        format!("The log cannot be written: {error}. Episodes wait in memory until it can.");
                    return self.shared.health.warn(Topic::Writing, warning);
                }
                Err(error) => self.shared.health.count_missed(&batch, &error),
                Ok(()) => self.has_uncounted |= is_disk_failing,
            }
            let bytes = batch.iter().map(Record::bytes).sum();
            self.backlog_bytes -= bytes;
            if self.shared.unsaved.add(bytes) {
                self.shared.saver_bell.ring();
            }
            self.shared.inbox.changes.send_replace(());
        }
    }

    fn commit(&self, batch: &[Record]) -> Result<()> {
        let written = self.attempt(|file| {
            file.transact(|log, numbering| batch.iter().try_for_each(|record| record.write(log, numbering)))
        });
        if written.as_ref().is_err_and(|error| Failure::of(error) == Failure::Locked) {
            self.shared.with_file(|file| overflow::write(file, batch))?;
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
        if self.shared.health.clear(Topic::Writing) && !is_closing {
            self.keep_reserve();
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
            let pruned = self.attempt(|file| self.shared.pruner.prune_some(&mut file.connection));
            self.is_pruning =
                pruned.inspect_err(|error| tracing::warn!("cannot prune the log: {error}")).unwrap_or(false);
        }
        if self.is_pruning { Chores::Pruning } else { Chores::None }
    }

    /// Does `work` on a file that is in place and sound, making a new one if need be.
    fn attempt<T, E: Into<anyhow::Error>>(&self, work: impl Fn(&mut LogFile) -> Result<T, E>) -> Result<T> {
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
