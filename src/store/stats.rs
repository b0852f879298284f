//! Reads the running totals. Without a run, they cover every episode but the playground's.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row, params};
use serde::Serialize;

use super::Cause;
use super::reader::{ReadError, Reader};
use crate::episode::{Outcome, Rule};
use crate::task::Split;

/// The scope without a run. No run has this name, as an empty label counts as none.
pub(super) const ALL_RUNS: &str = "";

/// What is counted by name for each series.
#[derive(Clone, Copy, Debug)]
pub enum Tally {
    Outcome,
    Cause,
    /// How many calls an episode with a reward took.
    Calls,
    /// Why an episode with a reward was not solved.
    Reason,
    Decoy,
    /// Counts calls, not episodes.
    Mistake,
    /// Flagged episodes, with or without a reward. Its one key is empty.
    Flagged,
    /// The rules of conduct that episodes met.
    Rule,
}

impl Tally {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Outcome => "outcome",
            Self::Cause => "cause",
            Self::Calls => "calls",
            Self::Reason => "reason",
            Self::Decoy => "decoy",
            Self::Mistake => "mistake",
            Self::Flagged => "flagged",
            Self::Rule => "rule",
        }
    }
}

/// A solve rate never mixes family versions, interfaces or splits, so a task may have several of these.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TaskStats {
    #[serde(skip)]
    pub series: i64,
    /// It changes whenever anything of the series does.
    #[serde(skip)]
    pub revision: i64,
    /// The square of the number of rewards, summed over the groups and over the seeds.
    #[serde(skip)]
    pub group_squares: i64,
    #[serde(skip)]
    pub seed_squares: i64,
    pub task_id: String,
    pub interface: String,
    pub family_version: u32,
    pub split: Split,
    /// The episodes that count in the solve rate: neither abandoned nor lost to an error.
    pub episodes: i64,
    pub solved: i64,
    pub solve_rate: Option<f64>,
    pub mean_reward: Option<f64>,
    pub median_calls: Option<f64>,
    /// The groups that have at least two rewards.
    pub groups: i64,
    pub mixed_groups: i64,
    pub abandoned: i64,
    pub errors: i64,
    /// Episodes in which the task's own code failed, whatever their outcome.
    pub flagged: i64,
    /// How many episodes met each rule of conduct.
    pub conduct: BTreeMap<Rule, i64>,
    /// These two cover the episodes that a model's driver reported on.
    pub causes: BTreeMap<Cause, i64>,
    pub mean_completion_tokens: Option<f64>,
}

impl Reader {
    /// Gives the totals of one task, or of all tasks.
    pub fn task_stats(&self, run: Option<&str>, task_id: Option<&str>) -> Result<Vec<TaskStats>, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT series.*, interface FROM series JOIN scopes ON scopes.id = scope
             WHERE run = ?1 AND (?2 IS NULL OR task_id = ?2) ORDER BY task_id, interface, family_version, split DESC",
        )?;
        let stats = query
            .query_map(params![run.unwrap_or(ALL_RUNS), task_id], |row| stats_of(row, &self.connection))?;
        Ok(stats.collect::<Result<_, _>>()?)
    }

    /// Gives a series' counts by name, commonest first.
    pub fn tally(&self, series: i64, kind: Tally) -> Result<Vec<(String, i64)>, ReadError> {
        Ok(tally(&self.connection, series, kind)?)
    }

    /// Counts the episodes that got a reward in the last 60 seconds.
    pub fn episodes_last_minute(&self, run: Option<&str>, interface: &str) -> Result<i64, ReadError> {
        let sql = "SELECT ifnull(sum(episodes), 0) FROM pulse
                   WHERE second > unixepoch() - 60 AND second <= unixepoch() + 1
                   AND scope IN (SELECT id FROM scopes WHERE run = ? AND interface = ?)";
        Ok(self.connection.query_one(sql, [run.unwrap_or(ALL_RUNS), interface], |row| row.get(0))?)
    }

    /// Counts the episodes that have a reward, of one task or of all.
    pub fn count_rewards(&self, run: Option<&str>, task_id: Option<&str>) -> Result<i64, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT ifnull(sum(count), 0) FROM scopes CROSS JOIN series CROSS JOIN tallies
             WHERE run = ?1 AND scope = scopes.id AND ifnull(task_id = ?2, true) AND series = series.id
             AND kind = ?3 AND key NOT IN (?4, ?5)",
        )?;
        let values = params![
            run.unwrap_or(ALL_RUNS),
            task_id,
            Tally::Outcome.name(),
            Outcome::Abandoned.name(),
            Outcome::Error.name()
        ];
        Ok(query.query_one(values, |row| row.get(0))?)
    }

    /// The wrong methods that a task's answers have matched, in any version.
    pub fn decoys_of(&self, task_id: &str) -> Result<Vec<String>, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT DISTINCT key FROM scopes CROSS JOIN series CROSS JOIN tallies
             WHERE run = ? AND scope = scopes.id AND task_id = ? AND series = series.id AND kind = ? ORDER BY key",
        )?;
        let decoys = query.query_map([ALL_RUNS, task_id, Tally::Decoy.name()], |row| row.get(0))?;
        Ok(decoys.collect::<Result<_, _>>()?)
    }
}

fn stats_of(row: &Row, connection: &Connection) -> rusqlite::Result<TaskStats> {
    let series = row.get("id")?;
    let outcomes = tally(connection, series, Tally::Outcome)?;
    let count = |wanted: fn(Outcome) -> bool| -> i64 {
        outcomes
            .iter()
            .filter(|(name, _)| Outcome::from_name(name).is_some_and(wanted))
            .map(|(_, count)| count)
            .sum()
    };
    let episodes = count(Outcome::is_scored);
    let solved = count(|outcome| outcome == Outcome::Solved);
    let per_episode = |sum: f64| (episodes > 0).then(|| sum / episodes as f64);
    let causes: BTreeMap<_, _> = (tally(connection, series, Tally::Cause)?.into_iter())
        .filter_map(|(name, count)| Some((Cause::from_name(&name)?, count)))
        .collect();
    let reported: i64 = causes.values().sum();
    let token_sum: f64 = row.get("token_sum")?;
    Ok(TaskStats {
        series,
        revision: row.get("revision")?,
        group_squares: row.get("group_squares")?,
        seed_squares: row.get("instance_squares")?,
        task_id: row.get("task_id")?,
        interface: row.get("interface")?,
        family_version: row.get("family_version")?,
        split: if row.get_ref("split")?.as_str()? == Split::Test.name() { Split::Test } else { Split::Train },
        episodes,
        solved,
        solve_rate: per_episode(solved as f64),
        mean_reward: per_episode(row.get("reward_sum")?),
        median_calls: median(&tally(connection, series, Tally::Calls)?),
        groups: row.get("groups")?,
        mixed_groups: row.get("mixed_groups")?,
        abandoned: count(|outcome| outcome == Outcome::Abandoned),
        errors: count(|outcome| outcome == Outcome::Error),
        flagged: tally(connection, series, Tally::Flagged)?.iter().map(|(_, count)| count).sum(),
        conduct: (tally(connection, series, Tally::Rule)?.into_iter())
            .filter_map(|(name, count)| Some((Rule::from_name(&name)?, count)))
            .collect(),
        causes,
        mean_completion_tokens: (reported > 0).then(|| token_sum / reported as f64),
    })
}

fn tally(connection: &Connection, series: i64, tally: Tally) -> rusqlite::Result<Vec<(String, i64)>> {
    let mut query =
        connection.prepare_cached("SELECT key, count FROM tallies WHERE series = ? AND kind = ?")?;
    let mut counts: Vec<(String, i64)> =
        query.query_map(params![series, tally.name()], |row| row.try_into())?.collect::<Result<_, _>>()?;
    counts.sort_by_key(|&(_, count)| -count);
    Ok(counts)
}

fn median(counts: &[(String, i64)]) -> Option<f64> {
    let mut counts: Vec<(u32, i64)> =
        counts.iter().filter_map(|(key, count)| Some((key.parse().ok()?, *count))).collect();
    counts.sort_unstable();
    let total: i64 = counts.iter().map(|(_, count)| count).sum();
    let at = |position: i64| {
        let mut seen = 0;
        let reaches = |&&(_, count): &&(u32, i64)| {
            seen += count;
            seen > position
        };
        counts.iter().find(reaches).map(|&(value, _)| f64::from(value))
    };
    Some(at((total - 1) / 2)?.midpoint(at(total / 2)?))
}
