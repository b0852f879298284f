//! Reads the results of groups and of instances, which all learning signal rests on.

use rusqlite::{Params, Row, params};

use super::Within;
use super::reader::{ReadError, Reader};
use crate::task::Split;

const COLUMNS: &str = "id, task_id, seed, episodes, solved, lowest_reward != highest_reward, step,
    EXISTS (SELECT 1 FROM episodes INDEXED BY open_episodes WHERE group_id = groups.id AND outcome IS NULL)";

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub id: i64,
    pub task_id: String,
    pub seed: u64,
    /// Those that have a reward.
    pub episodes: i64,
    pub solved: i64,
    pub is_mixed: bool,
    pub step: Option<u32>,
    /// Whether one of its episodes is open in this log.
    pub is_open: bool,
}

/// The episodes with a reward that a series has of one seed.
#[derive(Clone, Copy, Debug)]
pub struct SeedResult {
    pub seed: u64,
    pub episodes: i64,
    pub solved: i64,
}

impl From<Group> for SeedResult {
    fn from(Group { seed, episodes, solved, .. }: Group) -> Self {
        Self { seed, episodes, solved }
    }
}

impl Reader {
    /// A series' latest groups that have at least two rewards, newest first.
    pub fn latest_groups(
        &self,
        series: i64,
        is_of_all_runs: bool,
        limit: u32,
    ) -> Result<Vec<Group>, ReadError> {
        let column = if is_of_all_runs { "series_of_all" } else { "series" };
        let rest = format!("episodes > 1 AND {column} = ? ORDER BY started_ms DESC, id DESC LIMIT ?");
        self.groups(&rest, params![series, limit])
    }

    /// A run's latest groups of one `-Lauto` id that have a reward and are not held out, newest first.
    pub fn latest_auto_groups(
        &self,
        run: &str,
        auto_id: &str,
        interface: &str,
        limit: u32,
    ) -> Result<Vec<Group>, ReadError> {
        let rest = "episodes > 0 AND run = ? AND auto_id = ? AND interface = ? AND split = ?
                    ORDER BY started_ms DESC, id DESC LIMIT ?";
        self.groups(rest, params![run, auto_id, interface, Split::Train.name(), limit])
    }

    /// The first and the last third of a series' groups, by step and then by time, and at most `limit` of each.
    /// Over all runs, they are those of the episodes that have no run.
    pub fn early_and_late_groups(&self, series: i64, limit: u32) -> Result<[Vec<Group>; 2], ReadError> {
        let mut count = self.connection.prepare_cached(
            "SELECT count(*) / 3 FROM (SELECT 1 FROM groups WHERE episodes > 0 AND series = ? LIMIT ?)",
        )?;
        let third: i64 = count.query_one(params![series, 3 * limit], |row| row.get(0))?;
        let from = |end: &str| {
            let rest = format!(
                "episodes > 0 AND series = ? ORDER BY step {end}, started_ms {end}, id {end} LIMIT ?"
            );
            self.groups(&rest, [series, third])
        };
        Ok([from("ASC")?, from("DESC")?])
    }

    /// As `seed_results`, of these steps alone. A seed may come several times.
    pub fn seed_results_within(&self, series: i64, steps: Within<u32>) -> Result<Vec<SeedResult>, ReadError> {
        let groups = self.groups(
            "episodes > 0 AND series = ? AND step BETWEEN ? AND ?",
            params![series, steps.first, steps.last],
        )?;
        Ok(groups.into_iter().map(SeedResult::from).collect())
    }

    pub fn seed_results(&self, series: i64) -> Result<Vec<SeedResult>, ReadError> {
        let mut query = self
            .connection
            .prepare_cached("SELECT seed, episodes, solved FROM instances WHERE series = ?")?;
        let results = query.query_map([series], |row| {
            Ok(SeedResult {
                seed: row.get::<_, i64>(0)?.cast_unsigned(),
                episodes: row.get(1)?,
                solved: row.get(2)?,
            })
        })?;
        Ok(results.collect::<Result<_, _>>()?)
    }

    fn groups(&self, rest: &str, values: impl Params) -> Result<Vec<Group>, ReadError> {
        let mut query =
            self.connection.prepare_cached(&format!("SELECT {COLUMNS} FROM groups WHERE {rest}"))?;
        Ok(query.query_map(values, group_of)?.collect::<Result<_, _>>()?)
    }
}

fn group_of(row: &Row) -> rusqlite::Result<Group> {
    Ok(Group {
        id: row.get(0)?,
        task_id: row.get(1)?,
        seed: row.get_ref(2)?.as_str()?.parse().unwrap_or(0),
        episodes: row.get(3)?,
        solved: row.get(4)?,
        is_mixed: row.get(5)?,
        step: row.get(6)?,
        is_open: row.get(7)?,
    })
}
