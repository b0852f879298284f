//! A parcel: episodes on their way from one log to another, as a small log of their own.
//!
//! A replica sends parcels to its hub, and `deskgym import` makes them of a file. Taking one twice changes nothing.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, ErrorCode, MAIN_DB};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::TempPath;

use super::merge::{Ids, Merged, merge_episode};
use super::numbering::Numbering;
use super::shared::Shared;
use super::{database, pins, pruning};

/// Past this, the rest goes in another parcel.
const FULL_BYTES: i64 = 4 << 20;
/// The most that a server takes. Only a single huge episode can make a parcel that large.
pub const MAX_PARCEL_BYTES: usize = 128 << 20;
/// Rewards wait for the same file, so one transaction merges for only this long.
const TURN: Duration = Duration::from_millis(50);

pub struct Parcel {
    pub bytes: Vec<u8>,
    pub episodes: usize,
    /// Whether more was waiting.
    pub is_full: bool,
    /// The number of its last episode, in the order that they were taken in.
    pub(super) last: i64,
    /// Of the log that it was packed from.
    pub(super) generation: u64,
}

/// What a log made of a parcel's episodes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    pub added: u64,
    pub known: u64,
    /// Those that had been deleted from the log, and stay so.
    pub deleted: u64,
    /// Tells this log from any other, and from one that has taken its place.
    pub log_id: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("this is no Deskgym log that can be read: {0:#}")]
pub struct Unreadable(anyhow::Error);

/// Packs the episodes that `query` lists as a number and an id, from after the number `after`. It is `None` if
/// there is nothing to tell.
pub(super) fn pack(
    source: &Connection,
    query: &str,
    after: i64,
    holds_levels: bool,
) -> Result<Option<Parcel>> {
    let mut query = source.prepare_cached(query)?;
    if !holds_levels && !query.exists([after])? {
        return Ok(None);
    }
    let mut packed = database::open_in_memory()?;
    let transaction = packed.transaction()?;
    let mut parcel = Parcel { bytes: Vec::new(), episodes: 0, is_full: false, last: after, generation: 0 };
    let mut numbering = Numbering::default();
    let mut rows = query.query([after])?;
    while !parcel.is_full
        && let Some(row) = rows.next()?
    {
        let merged = merge_episode(source, row.get(1)?, &transaction, &mut numbering, Ids::New)?;
        parcel.episodes += 1;
        parcel.last = row.get(0)?;
        let bytes = database::size(&transaction)?;
        parcel.is_full = bytes > FULL_BYTES;
        // It would otherwise hold up all later episodes for good.
        if let Merged::Changed(id) = merged
            && bytes > MAX_PARCEL_BYTES as i64 - FULL_BYTES
        {
            tracing::warn!("an episode of {} MiB is sent without its transcript", bytes >> 20);
            pruning::prune_episode(&transaction, id)?;
        }
    }
    if holds_levels {
        pins::hold_open_groups(source, &transaction, jiff::Timestamp::now().as_millisecond())?;
    }
    transaction.commit()?;
    if database::size(&packed)? > MAX_PARCEL_BYTES as i64 {
        packed.execute_batch("VACUUM")?;
    }
    parcel.bytes = packed.serialize(MAIN_DB)?.to_vec();
    Ok(Some(parcel))
}

/// Brings a parcel into the log. All of it is committed once this returns.
pub(super) fn unpack(shared: &Shared, bytes: &[u8]) -> Result<Receipt> {
    let source = database::open_bytes(bytes).map_err(Unreadable)?;
    let ids: Vec<i64> = source
        .prepare("SELECT id FROM episodes ORDER BY id")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let mut ids = ids.into_iter().peekable();
    // The drawn token lasts as long as the log and its snapshots.
    let digest = Sha256::digest(shared.drawn_token.get().map_or("", String::as_str));
    let mut receipt = Receipt {
        log_id: u32::from_be_bytes(std::array::from_fn(|index| digest[index])),
        ..Receipt::default()
    };
    while ids.peek().is_some() {
        shared.write(|log, numbering| {
            let deadline = Instant::now() + TURN;
            while Instant::now() < deadline
                && let Some(id) = ids.next()
            {
                match merge_episode(&source, id, log, numbering, Ids::New)? {
                    Merged::Changed(id) => {
                        numbering.mark_unsaved(log, id)?;
                        receipt.added += 1;
                    }
                    Merged::Unchanged => receipt.known += 1,
                    Merged::Deleted => receipt.deleted += 1,
                }
            }
            Ok(())
        })?;
    }
    shared.write(|log, _| pins::merge(&source, log))?;
    shared.runs.load(&source)?;
    if shared.unsaved.add(bytes.len()) {
        shared.saver_bell.ring();
    }
    shared.inbox.changes.send_replace(());
    Ok(receipt)
}

/// The episodes of a log or a snapshot of any format, a parcel at a time. The file is only read.
pub struct Import {
    copy: Connection,
    _file: TempPath,
    last: i64,
    pub episodes: i64,
}

impl Import {
    /// It works on a copy in `scratch_folder`, which it can migrate.
    pub fn open(path: &Path, scratch_folder: &Path) -> Result<Self> {
        let original = database::open_untouched(path)?;
        match database::is_log(&original) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                bail!("it is not a database; give a log or a snapshot, as an export cannot be imported")
            }
            is_log => ensure!(is_log?, "it is a SQLite file, but no Deskgym log"),
        }
        let file =
            tempfile::NamedTempFile::with_prefix_in("deskgym-import-", scratch_folder)?.into_temp_path();
        original.pragma_update(None, "synchronous", "OFF")?;
        original.execute("VACUUM INTO ?", [file.to_string_lossy()]).context("cannot make a working copy")?;
        let copy = database::open_scratch(&file)?;
        ensure!(database::has_all_tables(&copy)?, "it is a SQLite file, but no Deskgym log");
        Ok(Self { episodes: database::count_episodes(&copy)?, copy, _file: file, last: 0 })
    }

    pub fn next_parcel(&mut self) -> Result<Option<Parcel>> {
        let parcel =
            pack(&self.copy, "SELECT id, id FROM episodes WHERE id > ? ORDER BY id", self.last, false)?;
        if let Some(parcel) = &parcel {
            self.last = parcel.last;
        }
        Ok(parcel)
    }
}
