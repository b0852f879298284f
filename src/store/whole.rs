//! Snapshots of the whole log. They keep a restore quick, and let older snapshots be deleted.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::bucket::{Bucket, Kind, Listing, Name};
use super::shared::{Shared, scratch_file};
use super::{database, recovery};

/// A file of changes counts as at least this much, which bounds how many of them a restore reads.
const MIN_CHANGES_BYTES: u64 = 4 << 20;
/// A smaller log counts as this much, or it would be copied at every turn.
const MIN_WHOLE_BYTES: u64 = 64 << 20;
/// A file is deleted once this many whole snapshots hold it, as a bucket may lose one of them.
const HOLDERS: i64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    None,
    /// The changes since the last one outweigh it. So over time, it costs no more than they did.
    Due,
    /// The bucket may lack some of the log.
    Urgent,
}

/// Whether the log has changes that no snapshot of changes will hold.
pub fn has_untracked_changes(log: &Connection) -> rusqlite::Result<bool> {
    log.query_one("SELECT needs_whole_snapshot FROM log", [], |row| row.get(0))
}

pub fn need(shared: &Shared, bucket: &Bucket) -> Result<Need> {
    let log = database::open_for_reading(&shared.path())?;
    let merged = recovery::merged_files(&log)?;
    let Listing { mut snapshots, last_torn, .. } = bucket.list()?;
    snapshots.retain(|name| merged.contains(&name.to_string()));
    let Some(whole) = snapshots.iter().rfind(|name| name.kind == Kind::Whole) else {
        return Ok(Need::Urgent);
    };
    if has_untracked_changes(&log)? || last_torn >= Some(whole.number) {
        return Ok(Need::Urgent);
    }
    let since = snapshots.iter().filter(|name| name.kind == Kind::Changes && name.number >= whole.number);
    let changed: u64 = since.map(|name| name.size.max(MIN_CHANGES_BYTES)).sum();
    Ok(if changed >= whole.size.max(MIN_WHOLE_BYTES) { Need::Due } else { Need::None })
}

/// Safe while the log is being written.
pub fn take(shared: &Shared, bucket: &Bucket, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
    let upload = bucket.begin_upload()?;
    let generation = shared.with_file(|file| Ok(file.generation))?;
    let local = scratch_file(&shared.folder)?;
    let log = database::open_for_reading(&shared.path())?;
    // The copy inherits this. A long fsync could hold up the server's exit.
    log.pragma_update(None, "synchronous", "OFF")?;
    log.execute("VACUUM INTO ?", [local.to_string_lossy()])?;
    drop(log);
    ensure!(!is_cancelled(), "the server is stopping");
    let copy = database::open_scratch(&local)?;
    database::check_integrity(&copy)?;
    let held = recovery::merged_files(&copy)?;
    let untracked: i64 = copy.query_one("SELECT needs_whole_snapshot FROM log", [], |row| row.get(0))?;
    note_whole(&copy, &held, untracked)?;
    copy.execute("DELETE FROM unsaved", [])?;
    drop(copy);
    let name = upload.finish(Kind::Whole, File::open(&local)?, is_cancelled)?;

    let outdated = shared.with_file(|file| {
        ensure!(file.generation == generation, "the log was replaced meanwhile");
        file.transact(|log, _| {
            note_whole(log, &held, untracked)?;
            recovery::note_merged(log, &name.to_string())?;
            let mut query = log.prepare("SELECT name FROM merged_files WHERE later_wholes >= ?")?;
            query.query_map([HOLDERS], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()
        })
    })?;
    delete_outdated(shared, bucket, &outdated, name)
}

/// Notes that a new whole snapshot holds all of the log, with the files in `held` and so many `untracked` changes.
/// A run that was deleted while it was being taken still calls for another.
fn note_whole(log: &Connection, held: &HashSet<String>, untracked: i64) -> rusqlite::Result<()> {
    log.execute(
        "UPDATE merged_files SET later_wholes = later_wholes + 1 WHERE name IN (SELECT value FROM json_each(?))",
        [serde_json::json!(held).to_string()],
    )?;
    log.execute("UPDATE log SET needs_whole_snapshot = max(needs_whole_snapshot - ?, 0)", [untracked])
        .map(drop)
}

/// Only files that were merged into the log are ever deleted, so another server's are safe.
fn delete_outdated(shared: &Shared, bucket: &Bucket, outdated: &[String], newest: Name) -> Result<()> {
    let mut deleted = Vec::new();
    for name in outdated.iter().filter_map(|name| Name::parse(name)).take_while(|_| !shared.is_stopping()) {
        match fs::remove_file(bucket.path(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            _ => deleted.push(name.to_string()),
        }
    }
    // A server that is still writing one of these fails, and tries again.
    for (_, path) in bucket.list()?.parts.iter().filter(|(number, _)| *number < newest.number) {
        let _ = fs::remove_file(path);
    }
    shared.with_file(|file| {
        let sql = "DELETE FROM merged_files WHERE name IN (SELECT value FROM json_each(?))";
        file.transact(|log, _| log.execute(sql, [serde_json::json!(deleted).to_string()]).map(drop))
    })
}
