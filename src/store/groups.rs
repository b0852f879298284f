//! Forms groups: the attempts that a trainer compares.
//!
//! Without a step, each episode keeps its group open from its reset until it has ended and a minute has passed.
//! A group is the episodes whose spans of time chain up, so the order in which they reach a log does not matter.

use std::sync::LazyLock;

use regex::Regex;
use rusqlite::{Connection, OptionalExtension, Row, ToSql, params};

use super::episode_start::EpisodeStart;
use super::numbering::Numbering;
use super::pins::{self, AutoGroup, OPEN_MS};
use super::totals;
use crate::task::Split;

const SAME_KEY: &str = "task_id = ? AND seed = ? AND run IS ? AND label IS ? AND step IS ? AND auto_id IS ?
    AND family_version = ? AND interface = ? AND native_tools = ?";

/// What decides an episode's group.
pub struct Member {
    task_id: String,
    seed: String,
    run: Option<String>,
    label: Option<String>,
    step: Option<u32>,
    auto_id: Option<String>,
    // No figure mixes these three, so neither does a group.
    family_version: u32,
    interface: String,
    native_tools: bool,
    split: String,
    episode_id: String,
    started_ms: i64,
    ended_ms: Option<i64>,
}

impl Member {
    pub fn of_start(start: &EpisodeStart) -> Self {
        Self {
            task_id: start.task_id.clone(),
            seed: start.seed.to_string(),
            run: start.run.clone(),
            label: start.group.clone(),
            step: start.trainer_step,
            auto_id: start.auto_id.clone(),
            family_version: start.family_version,
            interface: start.interface.to_owned(),
            native_tools: start.native_tools,
            split: Split::of(start.seed).name().to_owned(),
            episode_id: start.episode_id.clone(),
            started_ms: start.started_ms,
            ended_ms: None,
        }
    }

    /// `row` is of `episodes`.
    pub fn of_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            task_id: row.get("task_id")?,
            seed: row.get("seed")?,
            run: row.get("run")?,
            label: row.get("group_label")?,
            step: row.get("trainer_step")?,
            auto_id: row.get("auto_id")?,
            family_version: row.get("family_version")?,
            interface: row.get("interface")?,
            native_tools: row.get::<_, Option<bool>>("native_tools")? == Some(true),
            split: row.get("split")?,
            episode_id: row.get("episode_id")?,
            started_ms: row.get("started_ms")?,
            ended_ms: row.get("ended_ms")?,
        })
    }

    /// Returns the id of the episode's group. A new group takes the first of `wanted_ids` that is free.
    pub fn join(
        &self,
        wanted_ids: &[i64],
        log: &Connection,
        numbering: &mut Numbering,
    ) -> rusqlite::Result<i64> {
        self.hold_level(log)?;
        let touched = self.touched_groups(log)?;
        let Some((&first, others)) = touched.split_first() else {
            return self.begin_group(wanted_ids, log, numbering);
        };
        for &other in others {
            absorb(first, other, log)?;
        }
        let sql = "UPDATE groups SET started_ms = min(started_ms, ?2), closes_ms = max(closes_ms, ?3)
                   WHERE id = ?1 AND (started_ms > ?2 OR closes_ms < ?3)";
        log.prepare_cached(sql)?.execute([first, self.started_ms, self.closes_ms()])?;
        Ok(first)
    }

    /// Keeps the group of the episode `id` open until the episode's end.
    pub fn end(self, id: i64, ended_ms: i64, log: &Connection) -> rusqlite::Result<()> {
        if ended_ms <= self.closes_ms() {
            return Ok(());
        }
        let sql = "UPDATE groups SET closes_ms = max(closes_ms, ?) WHERE id = (SELECT group_id FROM episodes WHERE id = ?)";
        log.prepare_cached(sql)?.execute([ended_ms, id])?;
        Self { ended_ms: Some(ended_ms), ..self }.hold_level(log)
    }

    fn closes_ms(&self) -> i64 {
        if self.step.is_some() || self.is_of_screening() {
            return i64::MAX;
        }
        self.started_ms.saturating_add(OPEN_MS).max(self.ended_ms.unwrap_or(i64::MIN))
    }

    /// A screening plays one unchanging model, perhaps an attempt at a time, and may be resumed days later.
    fn is_of_screening(&self) -> bool {
        static EPISODE_ID: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("^[0-9a-f]{12}-[0-9]+(@[0-9a-f]+)?$").expect("the pattern is a valid constant")
        });
        self.label.as_ref().is_some_and(|label| label.starts_with("group-"))
            && EPISODE_ID.is_match(&self.episode_id)
    }

    fn key(&self) -> [&dyn ToSql; 9] {
        [
            &self.task_id,
            &self.seed,
            &self.run,
            &self.label,
            &self.step,
            &self.auto_id,
            &self.family_version,
            &self.interface,
            &self.native_tools,
        ]
    }

    /// The groups that were open at any time of the episode's span, lowest id first.
    fn touched_groups(&self, log: &Connection) -> rusqlite::Result<Vec<i64>> {
        let mut overlapping = log.prepare_cached(&format!(
            "SELECT id FROM groups INDEXED BY groups_by_key WHERE {SAME_KEY} AND closes_ms >= ? AND started_ms <= ?"
        ))?;
        let closes_ms = self.closes_ms();
        let span = params![self.started_ms, closes_ms];
        let mut ids: Vec<i64> = overlapping
            .query_map(&*[&self.key(), span].concat(), |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        if self.step.is_none() {
            let mut still_open = log.prepare_cached(&format!(
                "SELECT id FROM (SELECT id FROM groups INDEXED BY groups_by_key
                                 WHERE {SAME_KEY} AND closes_ms < ? ORDER BY closes_ms DESC LIMIT 1) AS latest
                 WHERE EXISTS (SELECT 1 FROM episodes INDEXED BY open_episodes
                               WHERE group_id = latest.id AND outcome IS NULL)"
            ))?;
            let values = [&self.key(), params![self.started_ms]].concat();
            ids.extend(still_open.query_one(&*values, |row| row.get::<_, i64>(0)).optional()?);
        }
        ids.sort_unstable();
        Ok(ids)
    }

    fn begin_group(
        &self,
        wanted_ids: &[i64],
        log: &Connection,
        numbering: &mut Numbering,
    ) -> rusqlite::Result<i64> {
        let id = free_id(wanted_ids, log, numbering)?;
        let mut insert = log.prepare_cached(
            "INSERT INTO groups (task_id, seed, run, label, step, auto_id, family_version, interface, native_tools,
                                 id, split, started_ms, closes_ms)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert
            .execute(&*[&self.key(), params![id, self.split, self.started_ms, self.closes_ms()]].concat())?;
        Ok(id)
    }

    /// A log that was restored from snapshots knows its groups' levels only from their episodes.
    fn hold_level(&self, log: &Connection) -> rusqlite::Result<()> {
        let (Some(run), Some(auto_id), Ok(seed)) = (&self.run, &self.auto_id, self.seed.parse()) else {
            return Ok(());
        };
        let group = AutoGroup {
            run: run.clone(),
            auto_id: auto_id.clone(),
            seed,
            label: self.label.clone(),
            step: self.step,
        };
        pins::hold(log, &group, &self.task_id, self.closes_ms())
    }
}

fn free_id(wanted_ids: &[i64], log: &Connection, numbering: &mut Numbering) -> rusqlite::Result<i64> {
    for &id in wanted_ids {
        if !log.prepare_cached("SELECT 1 FROM groups WHERE id = ?")?.exists([id])? {
            numbering.pass_id(id);
            return Ok(id);
        }
    }
    Ok(numbering.next_id())
}

/// Makes one group of two, once an episode that came late shows that the earlier was still open.
fn absorb(kept: i64, gone: i64, log: &Connection) -> rusqlite::Result<()> {
    let mut query = log.prepare_cached("SELECT id FROM episodes WHERE group_id = ? AND outcome NOTNULL")?;
    let ended: Vec<i64> = query.query_map([gone], |row| row.get(0))?.collect::<Result<_, _>>()?;
    totals::uncount(log, &ended)?;
    log.prepare_cached("UPDATE episodes SET group_id = ? WHERE group_id = ?")?.execute([kept, gone])?;
    let sql = "UPDATE groups SET started_ms = min(groups.started_ms, gone.started_ms),
                                 closes_ms = max(groups.closes_ms, gone.closes_ms)
               FROM groups AS gone WHERE groups.id = ? AND gone.id = ?";
    log.prepare_cached(sql)?.execute([kept, gone])?;
    log.prepare_cached("DELETE FROM groups WHERE id = ?")?.execute([gone]).map(drop)
}
