//! Deletes episodes for good. Their uids stay, so that no other copy brings them back.

use anyhow::{Result, ensure};
use rusqlite::{Connection, OptionalExtension};

use super::shared::Shared;
use super::{database, totals};

/// Rewards wait for the same file, so one transaction deletes only this many.
const EPISODES_A_TRANSACTION: i64 = 500;

/// Deletes the episodes that the run has now, and returns how many. Every transaction leaves the totals true.
pub fn delete_run(shared: &Shared, run: &str) -> Result<usize> {
    let last: Option<i64> = shared.write(|log, _| {
        log.query_one("SELECT max(id) FROM episodes WHERE run = ?", [run], |row| row.get(0))
    })?;
    let mut deleted = 0;
    loop {
        ensure!(!shared.is_stopping(), "the server is stopping");
        let count = shared.write(|log, _| {
            let mut query =
                log.prepare_cached("SELECT id FROM episodes WHERE run = ? AND id <= ? ORDER BY id LIMIT ?")?;
            let ids: Vec<i64> = query
                .query_map((run, last, EPISODES_A_TRANSACTION), |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            delete_episodes(log, &ids)?;
            // Only a whole snapshot tells of deletions.
            log.execute("UPDATE log SET needs_whole_snapshot = needs_whole_snapshot + ?", [!ids.is_empty()])?;
            Ok(ids.len())
        })?;
        if count == 0 {
            break;
        }
        deleted += count;
    }
    shared.write(|log, _| {
        log.execute("DELETE FROM pins WHERE run = ?", [run])?;
        log.execute("DELETE FROM rounds WHERE run = ?", [run])
    })?;
    shared.upkeep_bell.ring();
    shared.pruner.load(&database::open_for_reading(&shared.path())?)?;
    shared.inbox.changes.send_replace(());
    Ok(deleted)
}

/// Deletes from `target` some of what was deleted in `source`, after the row `after`. Returns the last row that it
/// reached, or `None` if there was none left.
pub fn merge_some(source: &Connection, after: i64, target: &Connection) -> rusqlite::Result<Option<i64>> {
    let mut query = source
        .prepare_cached("SELECT rowid, uid FROM deleted_episodes WHERE rowid > ? ORDER BY rowid LIMIT ?")?;
    let (mut last, mut ids) = (None, Vec::new());
    for row in query.query_map([after, EPISODES_A_TRANSACTION], |row| row.try_into())? {
        let (rowid, uid): (i64, String) = row?;
        target.prepare_cached("INSERT OR IGNORE INTO deleted_episodes VALUES (?)")?.execute([&uid])?;
        let mut find = target.prepare_cached("SELECT id FROM episodes WHERE uid = ?")?;
        ids.extend(find.query_one([&uid], |row| row.get::<_, i64>(0)).optional()?);
        last = Some(rowid);
    }
    delete_episodes(target, &ids)?;
    Ok(last)
}

fn delete_episodes(log: &Connection, ids: &[i64]) -> rusqlite::Result<()> {
    let mut ended = Vec::new();
    for &id in ids {
        if log.prepare_cached("SELECT 1 FROM episodes WHERE id = ? AND outcome NOTNULL")?.exists([id])? {
            ended.push(id);
        }
    }
    totals::uncount(log, &ended)?;
    for id in ids {
        for sql in [
            "INSERT OR IGNORE INTO deleted_episodes SELECT uid FROM episodes WHERE id = ?",
            "DELETE FROM groups WHERE id = (SELECT group_id FROM episodes WHERE id = ?1)
             AND NOT EXISTS (SELECT 1 FROM episodes WHERE group_id = groups.id AND id != ?1)",
            "DELETE FROM episodes WHERE id = ?",
            "DELETE FROM steps WHERE episode = ?",
            "DELETE FROM reviews WHERE episode = ?",
            "DELETE FROM uncounted WHERE episode = ?",
            "DELETE FROM outbox WHERE episode = ?",
            "DELETE FROM strangers_episodes WHERE episode = ?",
        ] {
            log.prepare_cached(sql)?.execute([id])?;
        }
    }
    Ok(())
}
