//! Groups: the attempts that a trainer compares.

use rusqlite::types::Value;
use rusqlite::{Connection, ToSql, params};

use super::PLAYGROUND_RUN;
use super::episode_start::EpisodeStart;
use super::numbering::Numbering;
use super::reader::{ReadError, Reader};
use super::stats::TaskStats;
use crate::task::Split;

/// How long after its first reset an unlabelled group takes more.
const UNLABELLED_WINDOW_MS: i64 = 60_000;

#[derive(Debug)]
pub struct Group {
    pub id: i64,
    pub episodes: i64,
    pub solved: i64,
    pub is_mixed: bool,
}

/// What the episodes of a group share.
struct Key<'a> {
    /// The task, seed, run, label, family version and interface.
    columns: &'a [&'a dyn ToSql],
    is_labelled: bool,
    started_ms: i64,
}

impl Key<'_> {
    /// The window lies on both sides, as episodes need not come in the order of their times.
    fn find(&self, connection: &Connection) -> rusqlite::Result<Option<i64>> {
        let window = if self.is_labelled { i64::MAX } else { UNLABELLED_WINDOW_MS };
        let times = [self.started_ms.saturating_sub(window), self.started_ms.saturating_add(window)];
        let mut query = connection.prepare_cached(
            "SELECT max(id) FROM groups INDEXED BY groups_by_instance
             WHERE task_id = ? AND seed = ? AND run IS ? AND label IS ? AND family_version = ? AND interface = ?
             AND started_ms BETWEEN ? AND ?",
        )?;
        query.query_one(&*[self.columns, params![times[0], times[1]]].concat(), |row| row.get(0))
    }

    fn insert(&self, id: i64, split: &str, connection: &Connection) -> rusqlite::Result<i64> {
        let mut insert = connection.prepare_cached(
            "INSERT INTO groups (task_id, seed, run, label, family_version, interface, id, split, started_ms)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(&*[self.columns, params![id, split, self.started_ms]].concat())?;
        Ok(id)
    }
}

/// The group that a new episode belongs to, made if need be.
pub(super) fn join(start: &EpisodeStart, id: i64, connection: &Connection) -> rusqlite::Result<i64> {
    let seed = start.seed.to_string();
    let columns = params![start.task_id, seed, start.run, start.group, start.family_version, start.interface];
    let key = Key { columns, is_labelled: start.group.is_some(), started_ms: start.started_ms };
    match key.find(connection)? {
        Some(group) => Ok(group),
        None => key.insert(id, Split::of(start.seed).name(), connection),
    }
}

/// The group in `target` for an episode of `source`. A new one keeps its start and, if that is free, its id.
pub(super) fn join_as_in(
    source: &Connection,
    source_id: i64,
    target_id: i64,
    target: &Connection,
    numbering: &mut Numbering,
) -> rusqlite::Result<i64> {
    let mut query = source.prepare_cached(
        "SELECT task_id, seed, run, group_label, family_version, interface, split, group_id,
                ifnull((SELECT started_ms FROM groups WHERE groups.id = group_id), started_ms)
         FROM episodes WHERE id = ?",
    )?;
    type Found = (Value, Value, Value, Value, Value, Value, String, i64, i64);
    let (task_id, seed, run, label, version, interface, split, wanted, started_ms): Found =
        query.query_one([source_id], |row| row.try_into())?;
    let columns = params![task_id, seed, run, label, version, interface];
    let key = Key { columns, is_labelled: label != Value::Null, started_ms };
    if let Some(group) = key.find(target)? {
        return Ok(group);
    }
    for id in [wanted, target_id] {
        if !target.prepare_cached("SELECT 1 FROM groups WHERE id = ?")?.exists([id])? {
            numbering.pass_id(id);
            return key.insert(id, &split, target);
        }
    }
    key.insert(numbering.next_id(), &split, target)
}

/// Adds a reward to a group. Returns whether that gave it a second reward, and whether it made it mixed.
pub(super) fn add_reward(
    group: i64,
    reward: f64,
    is_solved: bool,
    connection: &Connection,
) -> rusqlite::Result<(bool, bool)> {
    let mut read = connection.prepare_cached(
        "SELECT episodes = 1, ifnull(lowest_reward = highest_reward AND lowest_reward != ?, false)
         FROM groups WHERE id = ?",
    )?;
    let changes = read.query_row(params![reward, group], |row| row.try_into())?;
    let mut update = connection.prepare_cached(
        "UPDATE groups SET episodes = episodes + 1, solved = solved + ?2,
             lowest_reward = min(ifnull(lowest_reward, ?1), ?1), highest_reward = max(ifnull(highest_reward, ?1), ?1)
         WHERE id = ?3",
    )?;
    update.execute(params![reward, is_solved, group])?;
    Ok(changes)
}

impl Reader {
    /// The newest of the groups that `stats` counts.
    pub fn latest_groups(
        &self,
        run: Option<&str>,
        stats: &TaskStats,
        limit: u32,
    ) -> Result<Vec<Group>, ReadError> {
        let (index, comparison) = if run.is_some() { ("run", "=") } else { ("task", "IS NOT") };
        let mut query = self.connection.prepare_cached(&format!(
        "SELECT id, episodes, solved, lowest_reward != highest_reward FROM groups INDEXED BY compared_groups_by_{index}
         WHERE episodes > 1 AND task_id = ? AND split = ? AND family_version = ? AND interface = ?
         AND run {comparison} ? ORDER BY id DESC LIMIT ?"
    ))?;
        let groups = query.query_map(
            params![
                stats.task_id,
                stats.split.name(),
                stats.family_version,
                stats.interface,
                run.unwrap_or(PLAYGROUND_RUN),
                limit
            ],
            |row| {
                row.try_into().map(|(id, episodes, solved, is_mixed)| Group {
                    id,
                    episodes,
                    solved,
                    is_mixed,
                })
            },
        )?;
        Ok(groups.collect::<Result<_, _>>()?)
    }
}
