//! Solve rates.

use rusqlite::Connection;
use serde::Serialize;

/// A solve rate never mixes family versions, interfaces or splits, so a task may have several of these.
#[derive(Debug, Serialize)]
pub struct TaskStats {
    pub task_id: String,
    pub interface: String,
    pub family_version: u32,
    pub split: String,
    /// Those that count in the solve rate: neither abandoned nor lost to an error.
    pub episodes: i64,
    pub solved: i64,
    pub solve_rate: Option<f64>,
    pub mean_reward: Option<f64>,
    pub abandoned: i64,
    pub errors: i64,
}

pub fn task_stats(connection: &Connection, run: Option<&str>) -> rusqlite::Result<Vec<TaskStats>> {
    let mut query = connection.prepare(
        "SELECT task_id, interface, family_version, count(reward), sum(outcome = 'solved'), avg(reward),
                sum(outcome = 'abandoned'), sum(outcome = 'error'), split
         FROM episodes WHERE outcome IS NOT NULL AND (?1 IS NULL OR run = ?1)
         GROUP BY task_id, interface, family_version, split",
    )?;
    let rows = query.query_map([run], |row| {
        let (episodes, solved): (i64, i64) = (row.get(3)?, row.get(4)?);
        Ok(TaskStats {
            task_id: row.get(0)?,
            interface: row.get(1)?,
            family_version: row.get(2)?,
            split: row.get(8)?,
            episodes,
            solved,
            solve_rate: (episodes > 0).then(|| solved as f64 / episodes as f64),
            mean_reward: row.get(5)?,
            abandoned: row.get(6)?,
            errors: row.get(7)?,
        })
    })?;
    rows.collect()
}

pub fn count_episodes(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_one("SELECT count(*) FROM episodes", [], |row| row.get(0))
}
