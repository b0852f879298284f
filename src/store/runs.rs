//! Lists the runs.

use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::PLAYGROUND_RUN;
use super::reader::{ReadError, Reader};
use super::stats::ALL_RUNS;

/// A run is recent if it played within this time of the log's latest episode.
const RECENT_MS: i64 = 24 * 3_600_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRow {
    pub name: String,
    /// Those that have ended, with or without a reward.
    pub episodes: i64,
    pub interfaces: Vec<String>,
    /// When its latest episode started.
    pub last_played_at: Timestamp,
}

impl Reader {
    /// Every run, the one that began last first. Unlike the last played, that order holds still.
    pub fn runs(&self) -> Result<Vec<RunRow>, ReadError> {
        // Until a server has migrated a log, only its episodes tell.
        let source = if self.is_migrated()? {
            "scopes"
        } else {
            "(SELECT min(id) AS id, run, interface, count(outcome) AS episodes, max(started_ms) AS last_ms
              FROM episodes GROUP BY run, interface)"
        };
        let mut query = self.connection.prepare_cached(&format!(
            "SELECT run, sum(episodes), group_concat(interface ORDER BY interface), max(last_ms) FROM {source}
             WHERE run != ? GROUP BY run ORDER BY min(id) DESC"
        ))?;
        let runs = query.query_map([ALL_RUNS], |row| {
            Ok(RunRow {
                name: row.get(0)?,
                episodes: row.get(1)?,
                interfaces: row.get_ref(2)?.as_str()?.split(',').map(str::to_owned).collect(),
                last_played_at: Timestamp::from_millisecond(row.get(3)?).unwrap_or_default(),
            })
        })?;
        Ok(runs.collect::<Result<_, _>>()?)
    }

    /// Of the recent runs that played `task_id`, or any task, the one with the most episodes. It is `None` where the
    /// episodes without a run are more, and as recent.
    pub fn busiest_recent_run(&self, task_id: Option<&str>) -> Result<Option<String>, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT run, sum(episodes), min(max(last_ms), unixepoch() * 1000 + 1000) FROM scopes
             WHERE run NOT IN (?1, ?2) AND (?3 IS NULL OR EXISTS (SELECT 1 FROM series WHERE scope = scopes.id AND task_id = ?3))
             GROUP BY run ORDER BY min(id)",
        )?;
        let mut runs: Vec<(Option<String>, i64, i64)> = query
            .query_map(params![ALL_RUNS, PLAYGROUND_RUN, task_id], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let mut latest = self.connection.prepare_cached("SELECT max(started_ms) FROM episodes WHERE id = (SELECT max(id) FROM episodes WHERE run IS NULL)")?;
        if let Some(last_ms) = latest.query_one([], |row| row.get(0))? {
            runs.insert(0, (None, self.count_episodes_by_run()?.without_run, last_ms));
        }
        let newest = runs.iter().map(|&(_, _, last_ms)| last_ms).max().unwrap_or(0);
        runs.retain(|&(_, _, last_ms)| last_ms >= newest - RECENT_MS);
        Ok(runs.into_iter().max_by_key(|&(_, episodes, _)| episodes).and_then(|(run, ..)| run))
    }

    /// Counts the ended episodes outside the playground.
    pub fn count_episodes_by_run(&self) -> Result<RunCounts, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT ifnull(sum(episodes) FILTER (WHERE run = ?1), 0), ifnull(sum(episodes) FILTER (WHERE run != ?1), 0)
             FROM scopes WHERE run != ?2",
        )?;
        let (all, in_runs): (i64, i64) = query.query_one([ALL_RUNS, PLAYGROUND_RUN], |row| row.try_into())?;
        Ok(RunCounts { in_runs, without_run: all - in_runs })
    }
}

pub struct RunCounts {
    pub in_runs: i64,
    pub without_run: i64,
}
