//! Groups: the attempts that a trainer compares.

use rusqlite::{Connection, OptionalExtension, params};

use super::PLAYGROUND_RUN;
use super::records::Entry;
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

/// The group that a new episode belongs to, made if need be.
pub(super) fn join(Entry { id, start, .. }: &Entry, connection: &Connection) -> rusqlite::Result<i64> {
    let seed = start.seed.to_string();
    let key = params![start.task_id, seed, start.run, start.group, start.family_version, start.interface];
    let mut latest = connection.prepare_cached(
        "SELECT id, started_ms FROM groups INDEXED BY groups_by_instance
         WHERE task_id = ? AND seed = ? AND run IS ? AND label IS ? AND family_version = ? AND interface = ?
         ORDER BY id DESC LIMIT 1",
    )?;
    if let Some((group, first_ms)) = latest.query_row(key, |row| <(i64, i64)>::try_from(row)).optional()?
        && (start.group.is_some() || start.started_ms - first_ms <= UNLABELLED_WINDOW_MS)
    {
        return Ok(group);
    }
    let mut insert = connection.prepare_cached(
        "INSERT INTO groups (task_id, seed, run, label, family_version, interface, id, split, started_ms)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    insert.execute(&*[key, params![id, Split::of(start.seed).name(), start.started_ms]].concat())?;
    Ok(*id)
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

/// The newest of the groups that `stats` counts.
pub fn latest_groups(
    connection: &Connection,
    run: Option<&str>,
    stats: &TaskStats,
    limit: u32,
) -> rusqlite::Result<Vec<Group>> {
    let (index, comparison) = if run.is_some() { ("run", "=") } else { ("task", "IS NOT") };
    let mut query = connection.prepare_cached(&format!(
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
        |row| row.try_into().map(|(id, episodes, solved, is_mixed)| Group { id, episodes, solved, is_mixed }),
    )?;
    groups.collect()
}
