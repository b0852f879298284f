//! The thread for work that grows with the log: checking it, merging into it and copying it whole.
//!
//! A stop waits for none of that, but for a whole snapshot that the bucket needs and that ends in time.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::bucket::Bucket;
use super::database::{self, Failure};
use super::health::Topic;
use super::shared::Shared;
use super::whole::Need;
use super::{recovery, whole};

/// After a whole snapshot has failed, the next try waits this many times as long as it took.
const BACKOFF: u32 = 5;

pub struct Upkeep {
    shared: Arc<Shared>,
    bucket: Option<Bucket>,
    retry_at: Instant,
}

impl Upkeep {
    pub fn new(shared: Arc<Shared>, bucket: Option<Bucket>) -> Self {
        Self { shared, bucket, retry_at: Instant::now() }
    }

    pub fn run(mut self, interval: Duration) {
        loop {
            let is_last = self.shared.is_stopping();
            if !is_last {
                self.check_if_suspect();
                self.merge();
            }
            self.take_whole();
            if is_last {
                return;
            }
            self.shared.upkeep_bell.wait(interval);
        }
    }

    fn check_if_suspect(&self) {
        let shared = &self.shared;
        if !shared.health.is_suspect.load(Ordering::Relaxed) {
            return;
        }
        let check = || {
            let generation = shared.with_file(|file| Ok(file.generation))?;
            let checked =
                database::open_for_reading(&shared.path()).and_then(|log| database::check_integrity(&log));
            if checked.is_err_and(|error| Failure::of_sqlite(&error) == Failure::Damaged) {
                shared.with_file(|file| {
                    if file.generation == generation { shared.replace_damaged(file) } else { Ok(()) }
                })?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = check() {
            tracing::error!("cannot replace the damaged log: {error:#}");
        }
        shared.health.is_suspect.store(false, Ordering::Relaxed);
    }

    /// Snapshots come first: they are known to be sound, and what they hold need not be saved again.
    fn merge(&self) {
        if self.is_log_locked() {
            return;
        }
        let merged = match &self.bucket {
            Some(bucket) => recovery::merge_snapshots(&self.shared, bucket, |_| true),
            None => Ok(()),
        };
        let merged = merged.and(recovery::salvage_damaged(&self.shared));
        self.report(Topic::Merging, merged, missing_history);
    }

    fn take_whole(&mut self) {
        let Some(bucket) = &self.bucket else { return };
        let started = Instant::now();
        if started < self.retry_at || self.is_log_locked() {
            return;
        }
        let shared = &self.shared;
        let taken = whole::need(shared, bucket).and_then(|need| match need {
            Need::Urgent => whole::take(shared, bucket, &|| shared.is_overdue()),
            Need::Due if !shared.is_stopping() => whole::take(shared, bucket, &|| shared.is_stopping()),
            _ => Ok(()),
        });
        if taken.is_err() {
            self.retry_at = Instant::now() + started.elapsed() * BACKOFF;
        }
        self.report(Topic::Copying, taken, |error| bucket.warning(error));
    }

    fn is_log_locked(&self) -> bool {
        self.shared.with_file(|file| Ok(file.overflow.is_some())).unwrap_or(true)
    }

    fn report(&self, topic: Topic, result: Result<()>, word: impl Fn(&anyhow::Error) -> String) {
        let health = &self.shared.health;
        match result {
            Ok(()) => drop(health.clear(topic)),
            Err(error) if self.shared.is_stopping() || Failure::of(&error) == Failure::Locked => {}
            Err(error) => {
                // The next round checks. Waking this thread could spin on a snapshot that is at fault.
                if Failure::of(&error) == Failure::Damaged {
                    health.is_suspect.store(true, Ordering::Relaxed);
                }
                health.warn(topic, word(&error));
            }
        }
    }
}

pub fn missing_history(error: &anyhow::Error) -> String {
    format!("Some history is not in the log yet: {error:#}.")
}
