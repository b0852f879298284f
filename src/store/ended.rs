//! What the running totals take from an episode that has ended.

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::stats::{ALL_RUNS, Tally};
use super::{PLAYGROUND_RUN, conduct};
use crate::episode::{Finding, Outcome};

/// The kinds of mistake in the episode `?1`, one for each call.
const MISTAKES: &str = "SELECT mistake FROM steps WHERE episode = ?1 AND mistake NOTNULL
    UNION ALL SELECT value FROM json_each(?2)";
const COLUMNS: &str =
    "run, interface, task_id, family_version, split, seed, group_id, trainer_step, started_ms,
    ended_ms, outcome, reward, calls, reason, decoy, cause, completion_tokens, flag NOTNULL, auto_id NOTNULL,
    conduct, pruned_mistakes";

pub struct Ended {
    id: i64,
    pub run: Option<String>,
    pub interface: String,
    /// The task id, its version and the split.
    pub series: (String, u32, String),
    pub seed: u64,
    pub group_id: i64,
    pub trainer_step: Option<i64>,
    pub started_ms: i64,
    pub ended_ms: i64,
    outcome: String,
    pub reward: Option<f64>,
    calls: u32,
    reason: String,
    decoy: Option<String>,
    pub cause: Option<String>,
    pub completion_tokens: Option<u32>,
    is_flagged: bool,
    pub is_auto: bool,
    pub conduct: Vec<Finding>,
    pruned_mistakes: Option<String>,
}

impl Ended {
    pub fn read(connection: &Connection, id: i64) -> rusqlite::Result<Option<Self>> {
        let mut query = connection.prepare_cached(&format!("SELECT {COLUMNS} FROM episodes WHERE id = ?"))?;
        query.query_one([id], |row| Self::of(id, row)).optional()
    }

    fn of(id: i64, row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id,
            run: row.get(0)?,
            interface: row.get(1)?,
            series: (row.get(2)?, row.get(3)?, row.get(4)?),
            seed: row.get_ref(5)?.as_str()?.parse().unwrap_or(0),
            group_id: row.get(6)?,
            trainer_step: row.get(7)?,
            started_ms: row.get(8)?,
            ended_ms: row.get(9)?,
            outcome: row.get(10)?,
            reward: row.get(11)?,
            calls: row.get(12)?,
            reason: row.get(13)?,
            decoy: row.get(14)?,
            cause: row.get(15)?,
            completion_tokens: row.get(16)?,
            is_flagged: row.get(17)?,
            is_auto: row.get(18)?,
            conduct: conduct::parse(row.get_ref(19)?.as_str_or_null()?),
            pruned_mistakes: row.get(20)?,
        })
    }

    /// The runs of the scopes that it counts in: its own, if it has one, and that of all runs.
    pub fn scopes(&self) -> [Option<&str>; 2] {
        let run = self.run.as_deref();
        [run, (run != Some(PLAYGROUND_RUN)).then_some(ALL_RUNS)]
    }

    pub fn is_solved(&self) -> bool {
        self.outcome == Outcome::Solved.name()
    }

    pub fn tallies(&self, connection: &Connection) -> rusqlite::Result<Vec<(Tally, String)>> {
        let mut tallies = vec![(Tally::Outcome, self.outcome.clone())];
        tallies.extend(self.conduct.iter().map(|finding| (Tally::Rule, finding.rule.name().to_owned())));
        if self.is_flagged {
            tallies.push((Tally::Flagged, String::new()));
        }
        if self.reward.is_some() {
            tallies.push((Tally::Calls, self.calls.to_string()));
            if !self.is_solved() {
                tallies.push((Tally::Reason, self.reason.clone()));
            }
            tallies.extend(self.decoy.clone().map(|decoy| (Tally::Decoy, decoy)));
            tallies.extend(self.cause.clone().map(|cause| (Tally::Cause, cause)));
        }
        let mut mistakes = connection.prepare_cached(MISTAKES)?;
        for mistake in mistakes.query_map(params![self.id, self.pruned_mistakes], |row| row.get(0))? {
            tallies.push((Tally::Mistake, mistake?));
        }
        Ok(tallies)
    }
}
