//! The thread that takes snapshots of what has changed. Their cost does not grow with the log.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, MAIN_DB, OptionalExtension};

use super::bucket::{Bucket, Kind};
use super::database::{self, Failure};
use super::health::Topic;
use super::merge::{Ids, merge_episode};
use super::numbering::Numbering;
use super::shared::Shared;
use super::{owner, recovery};

/// Past this, the rest goes in another file.
const FILE_BYTES: i64 = 8 << 20;
/// The least time between tries at a bucket that fails.
const PAUSE: Duration = Duration::from_millis(500);
/// At a stop, there is no later round to make up for one that fails.
const LAST_TRIES: u32 = 3;

pub struct Saver {
    shared: Arc<Shared>,
    bucket: Bucket,
    /// The last change that is in the bucket, of the log and of its overflow.
    saved_of_log: i64,
    saved_of_overflow: i64,
    /// The uids that were new in the last file. The next repeats them, as a bucket may lose a write
    /// some time after accepting it.
    previous: Vec<String>,
}

/// A snapshot in the making.
struct Changes<'a> {
    connection: &'a Connection,
    numbering: Numbering,
    uids: Vec<String>,
}

impl Saver {
    pub fn new(shared: Arc<Shared>, bucket: Bucket) -> Self {
        Self { shared, bucket, saved_of_log: 0, saved_of_overflow: 0, previous: Vec::new() }
    }

    /// Returns after a round that began once the log was closing.
    pub fn run(mut self, interval: Duration) {
        let mut last_tries = 0;
        loop {
            let is_last = self.shared.is_stopping();
            self.shared.unsaved.begin_round();
            let saved = self.save_all();
            self.shared.unsaved.end_round();
            if let Err(error) = saved {
                if Failure::of(&error) == Failure::Damaged {
                    self.shared.suspect_damage();
                }
                self.shared.health.warn(Topic::Saving, self.bucket.warning(&error));
                last_tries += u32::from(is_last);
                if last_tries == LAST_TRIES {
                    return;
                }
                std::thread::sleep(PAUSE);
            } else if is_last {
                return;
            } else {
                self.shared.health.clear(Topic::Saving);
            }
            if !is_last {
                self.shared.saver_bell.wait(interval);
            }
        }
    }

    fn save_all(&mut self) -> Result<()> {
        while self.save_one()? {}
        Ok(())
    }

    /// Says whether the file was full, so that there may be more to save.
    fn save_one(&mut self) -> Result<bool> {
        let (generation, has_overflow) =
            self.shared.with_file(|file| Ok((file.generation, file.overflow.is_some())))?;
        let log = database::open_for_reading(&self.shared.path())?;
        if !has_overflow
            && !log.prepare("SELECT 1 FROM unsaved WHERE change > ?")?.exists([self.saved_of_log])?
        {
            return Ok(false);
        }
        // The disk may be full, or busy with a whole snapshot.
        let mut connection = database::open_in_memory()?;
        let transaction = connection.transaction()?;
        let mut changes =
            Changes { connection: &transaction, numbering: Numbering::default(), uids: Vec::new() };
        // First, as episodes only move from the overflow to the log.
        let saved_of_overflow = self.shared.with_file(|file| match &file.overflow {
            Some(overflow) => Ok(changes.add_unsaved(overflow, self.saved_of_overflow)?),
            None => Ok(self.saved_of_overflow),
        })?;
        let from_overflow = changes.uids.clone();
        let reading = log.unchecked_transaction()?;
        let saved_of_log = changes.add_unsaved(&reading, self.saved_of_log)?;
        let is_full = changes.is_full()?;
        // An episode that ended in the overflow may have begun in the log.
        changes.add_by_uid(&reading, from_overflow.iter().chain(&self.previous))?;
        drop(reading);
        let uids = changes.uids;
        if uids.is_empty() {
            return Ok(false);
        }
        if let Some(token) = self.shared.drawn_token.get() {
            owner::offer_token(&transaction, token)?;
        }
        transaction.commit()?;
        let bytes = connection.serialize(MAIN_DB)?;
        let name = self.bucket.begin_upload()?.finish(Kind::Changes, &bytes[..], &|| false)?;
        self.saved_of_log = saved_of_log;
        self.saved_of_overflow = saved_of_overflow;
        self.previous = uids;

        // If this fails, episodes are at worst saved or merged twice.
        let _ = self.shared.with_file(|file| {
            let is_all_in_log = from_overflow.is_empty() && file.generation == generation;
            file.transact(|log, _| {
                if is_all_in_log {
                    recovery::note_merged(log, &name.to_string())?;
                }
                log.execute("DELETE FROM unsaved WHERE change <= ?", [saved_of_log])
            })
        });
        Ok(is_full)
    }
}

impl Changes<'_> {
    /// Adds the episodes that changed after the change `saved`, and returns the last change that it took.
    fn add_unsaved(&mut self, source: &Connection, mut saved: i64) -> rusqlite::Result<i64> {
        let mut query = source.prepare_cached(
            "SELECT change, id, uid FROM unsaved CROSS JOIN episodes ON id = episode WHERE change > ? ORDER BY change",
        )?;
        let mut rows = query.query([saved])?;
        while !self.is_full()?
            && let Some(row) = rows.next()?
        {
            let (change, id, uid) = row.try_into()?;
            merge_episode(source, id, self.connection, &mut self.numbering, Ids::Kept)?;
            self.uids.push(uid);
            saved = change;
        }
        Ok(saved)
    }

    fn add_by_uid<'u>(
        &mut self,
        log: &Connection,
        uids: impl Iterator<Item = &'u String>,
    ) -> rusqlite::Result<()> {
        let mut query = log.prepare_cached("SELECT id FROM episodes WHERE uid = ?")?;
        for uid in uids {
            if let Some(id) = query.query_one([uid], |row| row.get(0)).optional()? {
                merge_episode(log, id, self.connection, &mut self.numbering, Ids::Kept)?;
            }
        }
        Ok(())
    }

    fn is_full(&self) -> rusqlite::Result<bool> {
        Ok(database::size(self.connection)? > FILE_BYTES)
    }
}
