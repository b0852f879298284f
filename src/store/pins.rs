//! Pins each group of `-Lauto` to the task that its first reset got.

use rusqlite::{Connection, OptionalExtension, ToSql, params};
use serde::{Deserialize, Serialize};

use super::reader::{ReadError, Reader};

/// How long a reset keeps a group without a step open.
pub const OPEN_MS: i64 = 60_000;
const SAME_GROUP: &str =
    "run = ?1 AND auto_id = ?2 AND seed = ?3 AND label = ifnull(?4, '') AND step = ifnull(?5, -1)";

/// What the resets of one group of `-Lauto` share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoGroup {
    pub run: String,
    pub auto_id: String,
    pub seed: u64,
    pub label: Option<String>,
    pub step: Option<u32>,
}

impl AutoGroup {
    /// Runs `work` with the key's five parameters, and then `more`.
    fn with_values<T>(&self, more: &[&dyn ToSql], work: impl FnOnce(&[&dyn ToSql]) -> T) -> T {
        work(&[params![self.run, self.auto_id, self.seed.to_string(), self.label, self.step], more].concat())
    }
}

impl Reader {
    /// The task of a group with a step, whose pin never lapses.
    pub fn pinned_for_good(&self, group: &AutoGroup) -> Result<Option<String>, ReadError> {
        Ok(find(&self.connection, group, i64::MAX)?)
    }
}

/// The group's task, if the group was open at `open_at_ms` or has an open episode in this log.
fn find(log: &Connection, group: &AutoGroup, open_at_ms: i64) -> rusqlite::Result<Option<String>> {
    let mut query = log.prepare_cached(&format!(
        "SELECT task_id FROM pins WHERE {SAME_GROUP} AND (closes_ms >= ?6 OR EXISTS (
             SELECT 1 FROM groups INDEXED BY groups_by_key CROSS JOIN episodes INDEXED BY open_episodes
             WHERE groups.task_id = pins.task_id AND groups.seed = ?3 AND groups.run = ?1 AND groups.label IS ?4
             AND groups.step IS ?5 AND groups.auto_id = ?2 AND group_id = groups.id AND outcome IS NULL))"
    ))?;
    group.with_values(params![open_at_ms], |values| query.query_one(values, |row| row.get(0)).optional())
}

/// Joins a reset to its group's pin. Without one that was open at `open_at_ms`, it pins `proposed`, if any.
pub fn pin(
    log: &Connection,
    group: &AutoGroup,
    proposed: Option<&str>,
    now_ms: i64,
    open_at_ms: i64,
) -> rusqlite::Result<Option<String>> {
    let closes_ms = if group.step.is_some() { i64::MAX } else { now_ms + OPEN_MS };
    let task_id = find(log, group, open_at_ms)?.or(proposed.map(str::to_owned));
    if let Some(task_id) = &task_id {
        hold(log, group, task_id, closes_ms)?;
    }
    Ok(task_id)
}

/// Notes that the group plays `task_id` until `closes_ms`, unless a later time is known.
pub fn hold(log: &Connection, group: &AutoGroup, task_id: &str, closes_ms: i64) -> rusqlite::Result<()> {
    let mut upsert = log.prepare_cached(
        "INSERT INTO pins VALUES (?1, ?2, ?3, ifnull(?4, ''), ifnull(?5, -1), ?6, ?7)
         ON CONFLICT DO UPDATE SET task_id = ?6, closes_ms = ?7 WHERE ?7 > closes_ms",
    )?;
    group.with_values(params![task_id, closes_ms], |values| upsert.execute(values)).map(drop)
}

pub fn replace(log: &Connection, group: &AutoGroup, task_id: &str) -> rusqlite::Result<()> {
    let mut delete = log.prepare_cached(&format!("DELETE FROM pins WHERE {SAME_GROUP}"))?;
    group.with_values(&[], |values| delete.execute(values))?;
    hold(log, group, task_id, i64::MAX)
}

/// Has `target` hold the groups without a step that have an open episode in `source`. Returns how many there are.
pub fn hold_open_groups(source: &Connection, target: &Connection, now_ms: i64) -> rusqlite::Result<usize> {
    let sql = "SELECT DISTINCT run, auto_id, seed, ifnull(group_label, ''), -1, task_id, ?
               FROM episodes INDEXED BY open_episodes WHERE outcome IS NULL AND auto_id NOTNULL AND trainer_step IS NULL";
    copy(source, sql, params![now_ms + OPEN_MS], target)
}

pub fn merge(source: &Connection, target: &Connection) -> rusqlite::Result<()> {
    copy(source, "SELECT * FROM pins WHERE step = -1", &[], target).map(drop)
}

fn copy(
    source: &Connection,
    sql: &str,
    values: &[&dyn ToSql],
    target: &Connection,
) -> rusqlite::Result<usize> {
    let mut query = source.prepare_cached(sql)?;
    let (mut rows, mut count) = (query.query(values)?, 0);
    while let Some(row) = rows.next()? {
        let Ok(seed) = row.get_ref(2)?.as_str()?.parse() else { continue };
        let group =
            AutoGroup { run: row.get(0)?, auto_id: row.get(1)?, seed, label: row.get(3)?, step: None };
        hold(target, &group, row.get_ref(5)?.as_str()?, row.get(6)?)?;
        count += 1;
    }
    Ok(count)
}
