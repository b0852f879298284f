//! Solve rates along an axis. A curve keeps a bounded number of buckets, and widens them as it grows.

use std::collections::BTreeMap;

use rusqlite::{Connection, params};
use serde::Serialize;

use super::reader::{ReadError, Reader};
use crate::episode::Rule;

/// Only buckets with episodes count, so idle days cost no detail.
const MAX_BUCKETS: i64 = 48;
/// The parts of a bucket, beside one for each rule of conduct.
pub(super) const WHOLE: &str = "";
pub(super) const AUTO: &str = "auto";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// When the episode started, in milliseconds.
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

/// One series' episodes that have a reward, from `first` to `last`, both included.
#[derive(Clone, Debug, Default)]
pub struct Bucket {
    pub first: i64,
    pub last: i64,
    pub episodes: i64,
    pub solved: i64,
    /// Those whose level the server chose.
    pub auto: i64,
    pub conduct: BTreeMap<Rule, i64>,
}

/// The key of a row of `curves`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub scope: i64,
    pub axis: Axis,
    pub series: i64,
    pub bucket: i64,
    pub part: &'static str,
}

impl Reader {
    /// Gives a series' buckets in order along the axis. The series of one run and interface share their buckets' bounds.
    pub fn curve(&self, series: i64, axis: Axis) -> Result<Vec<Bucket>, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT bucket, iif(axis = 'time', time_shift, step_shift), part, curves.episodes, solved
             FROM series JOIN scopes ON scopes.id = series.scope
             JOIN curves ON curves.scope = series.scope AND curves.series = series.id
             WHERE series.id = ? AND axis = ? ORDER BY bucket, part",
        )?;
        let mut buckets: Vec<Bucket> = Vec::new();
        for row in query.query_map(params![series, axis.name()], |row| row.try_into())? {
            let (bucket, shift, part, episodes, solved): (i64, u8, String, i64, i64) = row?;
            match (part.as_str(), buckets.last_mut()) {
                (WHOLE, _) => {
                    let (first, last) = (bucket << shift, ((bucket + 1) << shift) - 1);
                    buckets.push(Bucket { first, last, episodes, solved, ..Bucket::default() });
                }
                (AUTO, Some(whole)) => whole.auto = episodes,
                (rule, Some(whole)) => {
                    whole.conduct.extend(Rule::from_name(rule).map(|rule| (rule, episodes)))
                }
                (_, None) => {}
            }
        }
        Ok(buckets)
    }
}

pub(super) fn add(
    connection: &Connection,
    place: &Place,
    episodes: i64,
    solved: i64,
) -> rusqlite::Result<()> {
    let Place { scope, axis, series, bucket, part } = place;
    let mut add = connection.prepare_cached(
        "INSERT INTO curves VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET episodes = episodes + ?6, solved = solved + ?7",
    )?;
    add.execute(params![scope, axis.name(), series, bucket, part, episodes, solved])?;
    if episodes < 0 {
        let mut delete = connection.prepare_cached(
            "DELETE FROM curves WHERE (scope, axis, series, bucket, part, episodes) = (?, ?, ?, ?, ?, 0)",
        )?;
        return delete.execute(params![scope, axis.name(), series, bucket, part]).map(drop);
    }
    let mut note = connection.prepare_cached("INSERT OR IGNORE INTO buckets VALUES (?, ?, ?)")?;
    note.execute(params![scope, axis.name(), bucket]).map(drop)
}

/// Doubles the buckets' width until few enough are left, and returns how many times.
pub(super) fn coarsen(connection: &Connection, scope: i64, axis: Axis) -> rusqlite::Result<u8> {
    let mut count = connection
        .prepare_cached("SELECT count(DISTINCT bucket >> ?3) FROM buckets WHERE scope = ?1 AND axis = ?2")?;
    let mut shift = 0;
    while count.query_row(params![scope, axis.name(), shift], |row| row.get::<_, i64>(0))? > MAX_BUCKETS {
        shift += 1;
    }
    if shift > 0 {
        // The wider buckets wait under another axis, where they cannot collide with the old ones.
        connection.execute(
            "INSERT INTO curves SELECT scope, 'wider', series, bucket >> ?3, part, sum(episodes), sum(solved)
             FROM curves WHERE scope = ?1 AND axis = ?2 GROUP BY series, bucket >> ?3, part",
            params![scope, axis.name(), shift],
        )?;
        connection.execute("DELETE FROM curves WHERE scope = ? AND axis = ?", params![scope, axis.name()])?;
        connection.execute(
            "UPDATE curves SET axis = ?2 WHERE scope = ?1 AND axis = 'wider'",
            params![scope, axis.name()],
        )?;
        connection.execute("UPDATE series SET revision = random() WHERE scope = ?", [scope])?;
        connection.execute("DELETE FROM buckets WHERE scope = ?", [scope])?;
        connection.execute(
            "INSERT OR IGNORE INTO buckets SELECT scope, axis, bucket FROM curves WHERE scope = ?",
            [scope],
        )?;
    }
    Ok(shift)
}
