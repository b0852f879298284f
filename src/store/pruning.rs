//! Deletes the oldest transcripts past a size. An episode's row and its part in the totals stay.

use rusqlite::{Connection, TransactionBehavior};

/// Rewards wait for the same writer, so one transaction deletes only this much.
const EPISODES_A_TRANSACTION: usize = 500;
const BYTES_A_TRANSACTION: i64 = 8 << 20;

/// Measures the transcripts of the uncounted episodes up to `last`, in the transaction that counts them.
/// The totals read the steps, so none may be pruned before that.
pub fn measure(connection: &Connection, last: i64) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO transcripts
         SELECT uncounted.episode, (
             SELECT ifnull(sum(ifnull(octet_length(action), 0) + ifnull(octet_length(observation), 0)
                               + ifnull(octet_length(error), 0) + ifnull(octet_length(report), 0)), 0)
             FROM steps WHERE steps.episode = uncounted.episode)
         FROM uncounted WHERE uncounted.episode <= ? RETURNING bytes",
    )?;
    let bytes = insert.query_map([last], |row| row.get::<_, i64>(0))?.sum::<rusqlite::Result<_>>()?;
    add_to_total(connection, bytes)
}

/// Prunes one transaction's worth, and says whether there was any.
pub fn prune(connection: &mut Connection, max_bytes: i64) -> rusqlite::Result<bool> {
    let total: i64 =
        connection.prepare_cached("SELECT bytes FROM transcripts_total")?.query_one([], |row| row.get(0))?;
    if total <= max_bytes {
        return Ok(false);
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let oldest = oldest(&transaction, (total - max_bytes).min(BYTES_A_TRANSACTION))?;
    for &(episode, _) in &oldest {
        for sql in [
            "DELETE FROM steps WHERE episode = ?",
            "DELETE FROM transcripts WHERE episode = ?",
            "UPDATE episodes SET pruned = true WHERE id = ?",
        ] {
            transaction.prepare_cached(sql)?.execute([episode])?;
        }
    }
    add_to_total(&transaction, -oldest.iter().map(|(_, bytes)| bytes).sum::<i64>())?;
    transaction.commit()?;
    Ok(!oldest.is_empty())
}

/// The episodes, with their sizes, that it takes to free `wanted_bytes`.
fn oldest(connection: &Connection, mut wanted_bytes: i64) -> rusqlite::Result<Vec<(i64, i64)>> {
    let mut query = connection.prepare_cached("SELECT episode, bytes FROM transcripts ORDER BY episode")?;
    let (mut rows, mut oldest) = (query.query([])?, Vec::new());
    while wanted_bytes > 0
        && oldest.len() < EPISODES_A_TRANSACTION
        && let Some(row) = rows.next()?
    {
        let (episode, bytes): (i64, i64) = row.try_into()?;
        wanted_bytes -= bytes;
        oldest.push((episode, bytes));
    }
    Ok(oldest)
}

fn add_to_total(connection: &Connection, bytes: i64) -> rusqlite::Result<()> {
    connection.prepare_cached("UPDATE transcripts_total SET bytes = bytes + ?")?.execute([bytes]).map(drop)
}
