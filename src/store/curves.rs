//! Solve rates along an axis. A curve keeps a bounded number of buckets, and widens them as it grows.

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::reader::{ReadError, Reader};

/// Only buckets with episodes count, so idle days cost no detail.
const MAX_BUCKETS: i64 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// When the episode ended, in milliseconds.
    Time,
    /// The trainer's step. Episodes without one are left out.
    Step,
}

impl Axis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Step => "step",
        }
    }
}

/// One series' episodes from `first` to `last`, both included.
#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    pub first: i64,
    pub last: i64,
    pub episodes: i64,
    pub solved: i64,
}

impl Reader {
    /// Gives a series' buckets in order along the axis. The series of one run and interface share their buckets' bounds.
    pub fn curve(&self, series: i64, axis: Axis) -> Result<Vec<Bucket>, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT bucket, iif(axis = 'time', time_shift, step_shift), episodes, solved
         FROM series JOIN scopes ON scopes.id = series.scope
         JOIN curves ON curves.scope = series.scope AND curves.series = series.id
         WHERE series.id = ? AND axis = ? ORDER BY bucket",
        )?;
        let buckets = query.query_map(params![series, axis.name()], |row| {
            let (bucket, shift, episodes, solved): (i64, u8, _, _) = row.try_into()?;
            Ok(Bucket { first: bucket << shift, last: ((bucket + 1) << shift) - 1, episodes, solved })
        })?;
        Ok(buckets.collect::<Result<_, _>>()?)
    }
}

pub(super) fn add(
    connection: &Connection,
    scope: i64,
    axis: Axis,
    bucket: i64,
    series: i64,
    is_solved: bool,
) -> rusqlite::Result<()> {
    let mut add = connection.prepare_cached(
        "INSERT INTO curves VALUES (?1, ?2, ?3, ?4, 1, ?5)
         ON CONFLICT DO UPDATE SET episodes = episodes + 1, solved = solved + ?5",
    )?;
    add.execute(params![scope, axis.name(), series, bucket, is_solved]).map(drop)
}

/// Doubles the buckets' width until few enough are left, and returns how many times.
pub(super) fn coarsen(connection: &Connection, scope: i64, axis: Axis) -> rusqlite::Result<u8> {
    let mut count = connection
        .prepare_cached("SELECT count(DISTINCT bucket >> ?3) FROM curves WHERE scope = ?1 AND axis = ?2")?;
    let mut shift = 0;
    while count.query_row(params![scope, axis.name(), shift], |row| row.get::<_, i64>(0))? > MAX_BUCKETS {
        shift += 1;
    }
    if shift > 0 {
        // The wider buckets wait under another axis, where they cannot collide with the old ones.
        connection.execute(
            "INSERT INTO curves SELECT scope, 'wider', series, bucket >> ?3, sum(episodes), sum(solved)
             FROM curves WHERE scope = ?1 AND axis = ?2 GROUP BY series, bucket >> ?3",
            params![scope, axis.name(), shift],
        )?;
        connection.execute("DELETE FROM curves WHERE scope = ? AND axis = ?", params![scope, axis.name()])?;
        connection.execute(
            "UPDATE curves SET axis = ?2 WHERE scope = ?1 AND axis = 'wider'",
            params![scope, axis.name()],
        )?;
    }
    Ok(shift)
}
