//! Gives the episodes of a log from before format 5 their groups and totals. A kill loses only one transaction's work.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use super::file::LogFile;
use super::groups::Member;
use super::numbering::Numbering;
use super::reader::Reader;
use super::{database, totals};

const EPISODES_A_TRANSACTION: i64 = 10_000;
const MESSAGE_INTERVAL: Duration = Duration::from_secs(2);
/// In KiB. The work is all over the indexes, and nothing else needs the memory yet.
const CACHE: i64 = 128 << 10;

pub fn finish(file: &mut LogFile) -> Result<()> {
    let log = &file.connection;
    let Some(mut last) = log.query_one("SELECT last_id FROM regrouping", [], |row| row.get(0)).optional()?
    else {
        return Ok(());
    };
    let usual_cache: i64 = log.pragma_query_value(None, "cache_size", |row| row.get(0))?;
    log.pragma_update(None, "cache_size", -CACHE)?;
    let newest: i64 = log.query_one("SELECT ifnull(max(id), 1) FROM episodes", [], |row| row.get(0))?;

    let mut progress = Progress::new("regrouping its episodes", newest);
    while let Some(reached) = file.transact(|log, numbering| regroup_some(log, last, numbering))? {
        last = reached;
        progress.show(last);
    }
    let mut progress = Progress::new("counting its episodes", newest);
    while totals::count_some(&mut file.connection)? {
        let next: Option<i64> =
            file.connection.query_one("SELECT min(episode) FROM uncounted", [], |row| row.get(0))?;
        progress.show(next.unwrap_or(newest));
    }
    file.connection.execute("DELETE FROM regrouping", [])?;
    file.connection.pragma_update(None, "cache_size", usual_cache)?;
    tracing::info!("the log is migrated");
    Ok(())
}

/// Returns the last id that it reached, or `None` if there was none left.
fn regroup_some(log: &Connection, after: i64, numbering: &mut Numbering) -> rusqlite::Result<Option<i64>> {
    let mut query = log.prepare_cached("SELECT * FROM episodes WHERE id > ? ORDER BY id LIMIT ?")?;
    let episodes: Vec<(i64, Member)> = query
        .query_map([after, EPISODES_A_TRANSACTION], |row| Ok((row.get("id")?, Member::of_row(row)?)))?
        .collect::<Result<_, _>>()?;
    for (id, member) in &episodes {
        let group = member.join(&[*id], log, numbering)?;
        log.prepare_cached("UPDATE episodes SET group_id = ?1 WHERE id = ?2 AND group_id != ?1")?
            .execute([group, *id])?;
    }
    let Some(&(last, _)) = episodes.last() else { return Ok(None) };
    log.execute("UPDATE regrouping SET last_id = ?", [last])?;
    Ok(Some(last))
}

impl Reader {
    /// The group that each of a run's episodes will have, by its id. It is empty once the log is migrated.
    pub fn groups_after_migration(&self, run: &str) -> Result<HashMap<i64, i64>> {
        let mut groups = HashMap::new();
        if self.is_migrated()? {
            return Ok(groups);
        }
        database::ensure_columns(&self.connection)?;
        let (scratch, mut numbering) = (database::open_in_memory()?, Numbering::default());
        let mut query =
            self.connection.prepare("SELECT * FROM episodes WHERE run = ? ORDER BY started_ms")?;
        for episode in query.query_map([run], |row| Ok((row.get("id")?, Member::of_row(row)?)))? {
            let (id, member) = episode?;
            groups.insert(id, member.join(&[id], &scratch, &mut numbering)?);
        }
        Ok(groups)
    }
}

struct Progress {
    work: &'static str,
    newest: i64,
    shown_at: Option<Instant>,
}

impl Progress {
    fn new(work: &'static str, newest: i64) -> Self {
        Self { work, newest, shown_at: None }
    }

    fn show(&mut self, reached: i64) {
        if self.shown_at.is_none_or(|time| time.elapsed() > MESSAGE_INTERVAL) {
            tracing::info!("migrating the log: {}, {}%", self.work, 100 * reached / self.newest);
            self.shown_at = Some(Instant::now());
        }
    }
}
