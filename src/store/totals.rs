//! Keeps the running totals. They are brought up to date in batches, apart from the commit that a
//! reward waits for, and the `uncounted` table makes that safe against a crash.
//!
//! An ended episode is changed or deleted only after `uncount`.

use rusqlite::{Connection, TransactionBehavior};

use super::counter::Counter;
use super::{outbox, pruning};

const EPISODES_A_TRANSACTION: i64 = 2000;

/// Notes that an episode has ended, or has changed since.
pub fn mark_uncounted(connection: &Connection, episode: i64) -> rusqlite::Result<bool> {
    outbox::add(connection, episode)?;
    Ok(connection.prepare_cached("INSERT OR IGNORE INTO uncounted VALUES (?)")?.execute([episode])? > 0)
}

/// Counts one transaction's worth, and says whether there may be more.
pub fn count_some(connection: &mut Connection) -> rusqlite::Result<bool> {
    // Asked first, so that a reader does not wait for another program's lock when there is nothing to do.
    if !connection.prepare_cached("SELECT 1 FROM uncounted")?.exists([])? {
        return Ok(false);
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let episodes: Vec<i64> = transaction
        .prepare_cached("SELECT episode FROM uncounted ORDER BY episode LIMIT ?")?
        .query_map([EPISODES_A_TRANSACTION], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    transaction.prepare_cached("DELETE FROM uncounted WHERE episode <= ?")?.execute([episodes.last()])?;
    let mut counter = Counter::adding(&transaction);
    for &episode in &episodes {
        counter.count(episode)?;
        pruning::measure(&transaction, episode)?;
    }
    counter.finish()?;
    transaction.commit()?;
    Ok(episodes.len() as i64 == EPISODES_A_TRANSACTION)
}

/// Takes ended episodes out of the totals. They are counted again as they then are.
pub fn uncount(connection: &Connection, episodes: &[i64]) -> rusqlite::Result<()> {
    let mut counter = Counter::subtracting(connection);
    for &episode in episodes {
        if mark_uncounted(connection, episode)? {
            counter.count(episode)?;
        }
        pruning::forget(connection, episode)?;
    }
    counter.finish()
}
