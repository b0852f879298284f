//! Deletes the oldest transcripts past a size. An episode's row, the last line of its flag and its part
//! in the totals stay.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

/// Rewards wait for the same writer, so one transaction deletes only this much.
const EPISODES_A_TRANSACTION: usize = 500;
const BYTES_A_TRANSACTION: i64 = 8 << 20;
/// Pruning that has begun goes on for as long as episodes do, so its message is rare.
const MESSAGE_INTERVAL: Duration = Duration::from_secs(3600);
const KEPT_FLAG_CHARS: usize = 200;
const OF_ALL: &str = "transcripts";
const OF_STRANGERS: &str = "strangers_episodes CROSS JOIN transcripts USING (episode)";

#[derive(Default)]
pub struct Pruner {
    pub max_bytes: Option<i64>,
    /// How many episodes in the log have lost their transcripts.
    pruned: AtomicI64,
    announced_at: Mutex<Option<Instant>>,
}

impl Pruner {
    pub fn load(&self, connection: &Connection) -> rusqlite::Result<()> {
        let pruned =
            connection.query_one("SELECT count(*) FROM episodes WHERE pruned", [], |row| row.get(0))?;
        self.pruned.store(pruned, Ordering::Relaxed);
        Ok(())
    }

    pub fn notice(&self) -> Option<String> {
        let pruned = self.pruned.load(Ordering::Relaxed);
        let mib = self.max_bytes.filter(|_| pruned > 0)? >> 20;
        Some(format!(
            "The oldest transcripts are pruned past {mib} MiB, {pruned} so far. Their episodes and all figures stay. \
             To keep more, export them or raise --max-transcripts-mib."
        ))
    }

    /// Prunes one transaction's worth, and says whether there was any.
    pub fn prune_some(&self, connection: &mut Connection) -> rusqlite::Result<bool> {
        let Some(max_bytes) = self.max_bytes else { return Ok(false) };
        let count = prune(connection, max_bytes)?;
        if count == 0 {
            return Ok(false);
        }
        self.pruned.fetch_add(count as i64, Ordering::Relaxed);
        let mut announced_at = self.announced_at.lock();
        if announced_at.is_none_or(|time| time.elapsed() > MESSAGE_INTERVAL)
            && let Some(notice) = self.notice()
        {
            tracing::warn!("{notice}");
            *announced_at = Some(Instant::now());
        }
        Ok(true)
    }
}

/// Measures an episode's transcript, flag and review, in the transaction that counts it. The totals read the
/// steps, so none may be pruned before that.
pub fn measure(connection: &Connection, episode: i64) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT OR IGNORE INTO transcripts
         SELECT id, ifnull(octet_length(flag), 0) + (
             SELECT ifnull(sum(ifnull(octet_length(action), 0) + ifnull(octet_length(observation), 0)
                               + ifnull(octet_length(error), 0) + ifnull(octet_length(report), 0)), 0)
             FROM steps WHERE episode = id) + ifnull((
             SELECT ifnull(octet_length(expected), 0) + ifnull(octet_length(explanation), 0) + octet_length(files)
                    + octet_length(contents)
             FROM reviews WHERE episode = id), 0)
         FROM episodes WHERE id = ? AND NOT pruned RETURNING bytes",
    )?;
    add_to_total(connection, insert.query_one([episode], |row| row.get(0)).optional()?.unwrap_or(0))
}

/// Undoes `measure`.
pub fn forget(connection: &Connection, episode: i64) -> rusqlite::Result<()> {
    let mut delete =
        connection.prepare_cached("DELETE FROM transcripts WHERE episode = ? RETURNING -bytes")?;
    add_to_total(connection, delete.query_one([episode], |row| row.get(0)).optional()?.unwrap_or(0))
}

/// Returns how many transcripts it deleted.
fn prune(connection: &mut Connection, max_bytes: i64) -> rusqlite::Result<usize> {
    let (total, of_strangers): (i64, i64) = connection
        .prepare_cached("SELECT bytes, strangers_bytes FROM transcripts_total")?
        .query_one([], |row| row.try_into())?;
    if total <= max_bytes {
        return Ok(0);
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let wanted_bytes = (total - max_bytes).min(BYTES_A_TRANSACTION);
    // Whoever holds more than half gives way, so strangers can never take the owner's half.
    let past_their_share = of_strangers - max_bytes / 2;
    let oldest = if past_their_share > 0 {
        oldest(&transaction, OF_STRANGERS, wanted_bytes.min(past_their_share))?
    } else {
        oldest(&transaction, OF_ALL, wanted_bytes)?
    };
    for &(episode, _) in &oldest {
        prune_episode(&transaction, episode)?;
    }
    add_to_total(&transaction, -oldest.iter().map(|(_, bytes)| bytes).sum::<i64>())?;
    transaction.commit()?;
    Ok(oldest.len())
}

pub fn prune_episode(connection: &Connection, episode: i64) -> rusqlite::Result<()> {
    shorten_flag(connection, episode)?;
    for sql in [
        "UPDATE episodes SET pruned = true, pruned_mistakes = (
             SELECT nullif(json_group_array(mistake), '[]') FROM steps WHERE episode = id AND mistake NOTNULL)
         WHERE id = ?",
        "DELETE FROM steps WHERE episode = ?",
        "DELETE FROM reviews WHERE episode = ?",
        "DELETE FROM transcripts WHERE episode = ?",
        "DELETE FROM strangers_episodes WHERE episode = ?",
    ] {
        connection.prepare_cached(sql)?.execute([episode])?;
    }
    Ok(())
}

/// Keeps the last line of a traceback, which names the exception.
fn shorten_flag(connection: &Connection, episode: i64) -> rusqlite::Result<()> {
    let mut query = connection.prepare_cached("SELECT flag FROM episodes WHERE id = ? AND flag NOTNULL")?;
    let Some(flag) = query.query_one([episode], |row| row.get::<_, String>(0)).optional()? else {
        return Ok(());
    };
    let last_line = flag.trim_end().lines().next_back().unwrap_or_default();
    let kept: String = last_line.chars().take(KEPT_FLAG_CHARS).collect();
    connection
        .prepare_cached("UPDATE episodes SET flag = ? WHERE id = ?")?
        .execute(params![kept, episode])?;
    Ok(())
}

/// The episodes, with their sizes, that it takes to free `wanted_bytes`. A replica keeps what its hub lacks.
fn oldest(connection: &Connection, tables: &str, mut wanted_bytes: i64) -> rusqlite::Result<Vec<(i64, i64)>> {
    let mut query = connection.prepare_cached(&format!(
        "SELECT episode, bytes FROM {tables}
         WHERE episode < ifnull((SELECT min(episode) FROM outbox), 1 << 62) ORDER BY episode"
    ))?;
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
