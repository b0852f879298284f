//! Keeps the running totals. They are brought up to date in batches, apart from the commit that a
//! reward waits for, and the `uncounted` table makes that safe against a crash.

use std::collections::{HashMap, HashSet};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, TransactionBehavior, params};

use super::curves::{self, Axis};
use super::stats::{ALL_RUNS, Tally};
use super::{PLAYGROUND_RUN, groups, pruning};
use crate::episode::Outcome;

const EPISODES_A_TRANSACTION: usize = 2000;

struct Ended {
    id: i64,
    run: Option<String>,
    interface: String,
    task_id: String,
    family_version: u32,
    split: String,
    group_id: i64,
    trainer_step: Option<i64>,
    ended_ms: i64,
    outcome: String,
    reward: Option<f64>,
    calls: u32,
    reason: String,
    decoy: Option<String>,
    cause: Option<String>,
    completion_tokens: Option<u32>,
    is_flagged: bool,
}

/// A row of `scopes`.
#[derive(Clone, Copy)]
struct Scope {
    id: i64,
    time_shift: u8,
    step_shift: u8,
}

/// The kinds of mistake in the episode `?1`, one for each call.
const MISTAKES: &str = "SELECT mistake FROM steps WHERE episode = ?1 AND mistake NOTNULL
    UNION ALL SELECT value FROM json_each((SELECT pruned_mistakes FROM episodes WHERE id = ?1))";

pub fn mark_uncounted(connection: &Connection, episode: i64) -> rusqlite::Result<()> {
    connection.prepare_cached("INSERT OR IGNORE INTO uncounted VALUES (?)")?.execute([episode]).map(drop)
}

/// Counts one transaction's worth, and says whether there may be more.
pub fn count_some(connection: &mut Connection) -> rusqlite::Result<bool> {
    // Asked first, so that a reader does not wait for another program's lock when there is nothing to do.
    if !connection.prepare_cached("SELECT 1 FROM uncounted")?.exists([])? {
        return Ok(false);
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let episodes = uncounted(&transaction)?;
    let Some(last) = episodes.last() else {
        return Ok(false);
    };
    let mut counter = Counter { connection: &transaction, scopes: HashMap::new() };
    for episode in &episodes {
        counter.count(episode)?;
    }
    counter.finish()?;
    for episode in &episodes {
        pruning::measure(&transaction, episode.id)?;
    }
    transaction.execute("DELETE FROM uncounted WHERE episode <= ?", [last.id])?;
    transaction.commit()?;
    Ok(episodes.len() == EPISODES_A_TRANSACTION)
}

/// Takes an abandoned episode out of the totals, for a better copy of it to be counted.
pub fn uncount_abandoned(connection: &Connection, episode: i64) -> rusqlite::Result<()> {
    if connection.prepare_cached("DELETE FROM uncounted WHERE episode = ?")?.execute([episode])? == 0 {
        add_outcome_and_mistakes(connection, episode, -1)?;
        pruning::forget(connection, episode)?;
    }
    Ok(())
}

/// Keeps the totals true across a `change` to the steps of an episode that has ended.
pub fn change_steps(
    connection: &Connection,
    episode: i64,
    change: impl FnOnce() -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    if connection.prepare_cached("SELECT 1 FROM uncounted WHERE episode = ?")?.exists([episode])? {
        return change();
    }
    add_outcome_and_mistakes(connection, episode, -1)?;
    pruning::forget(connection, episode)?;
    change()?;
    add_outcome_and_mistakes(connection, episode, 1)?;
    pruning::measure(connection, episode)
}

/// These are all the tallies that an episode which was presumed abandoned is in, and all that depend on steps.
fn add_outcome_and_mistakes(connection: &Connection, episode: i64, times: i64) -> rusqlite::Result<()> {
    let mut add = connection.prepare_cached(&format!(
        "INSERT INTO tallies
         SELECT series.id, kind, key, ?2
         FROM episodes CROSS JOIN scopes CROSS JOIN series CROSS JOIN (
             SELECT ?3 AS kind, outcome AS key FROM episodes WHERE id = ?1 UNION ALL SELECT ?4, * FROM ({MISTAKES}))
         WHERE episodes.id = ?1 AND scopes.interface = episodes.interface
         AND scopes.run IN (episodes.run, iif(episodes.run IS ?5, NULL, ?6))
         AND (series.scope, series.task_id, series.family_version, series.split)
             = (scopes.id, episodes.task_id, episodes.family_version, episodes.split)
         ON CONFLICT DO UPDATE SET count = count + ?2 RETURNING series"
    ))?;
    let values =
        params![episode, times, Tally::Outcome.name(), Tally::Mistake.name(), PLAYGROUND_RUN, ALL_RUNS];
    for series in add.query_map(values, |row| row.get(0))?.collect::<rusqlite::Result<HashSet<i64>>>()? {
        connection.prepare_cached("DELETE FROM tallies WHERE series = ? AND count = 0")?.execute([series])?;
    }
    Ok(())
}

fn uncounted(connection: &Connection) -> rusqlite::Result<Vec<Ended>> {
    let mut query = connection.prepare_cached(
        "SELECT episodes.* FROM uncounted CROSS JOIN episodes ON id = episode ORDER BY episode",
    )?;
    let episodes = query.query_map([], |row| {
        Ok(Ended {
            id: row.get("id")?,
            run: row.get("run")?,
            interface: row.get("interface")?,
            task_id: row.get("task_id")?,
            family_version: row.get("family_version")?,
            split: row.get("split")?,
            group_id: row.get("group_id")?,
            trainer_step: row.get("trainer_step")?,
            ended_ms: row.get("ended_ms")?,
            outcome: row.get("outcome")?,
            reward: row.get("reward")?,
            calls: row.get("calls")?,
            reason: row.get("reason")?,
            decoy: row.get("decoy")?,
            cause: row.get("cause")?,
            completion_tokens: row.get("completion_tokens")?,
            is_flagged: row.get_ref("flag")? != ValueRef::Null,
        })
    })?;
    episodes.take(EPISODES_A_TRANSACTION).collect()
}

struct Counter<'a> {
    connection: &'a Connection,
    /// By run and interface.
    scopes: HashMap<(&'a str, &'a str), Scope>,
}

impl<'a> Counter<'a> {
    fn count(&mut self, episode: &'a Ended) -> rusqlite::Result<()> {
        let is_solved = episode.outcome == Outcome::Solved.name();
        let (is_second_reward, became_mixed) = match episode.reward {
            Some(reward) => groups::add_reward(episode.group_id, reward, is_solved, self.connection)?,
            None => (false, false),
        };
        let tallies = self.tallies_of(episode, is_solved)?;
        let tokens = episode.cause.as_ref().and(episode.completion_tokens).unwrap_or(0);
        let run = episode.run.as_deref();
        for run in run.into_iter().chain((run != Some(PLAYGROUND_RUN)).then_some(ALL_RUNS)) {
            let scope = self.scope(run, episode)?;
            let mut add_to_series = self.connection.prepare_cached(
                "INSERT INTO series (scope, task_id, family_version, split, reward_sum, groups, mixed_groups, token_sum)
                 VALUES (?1, ?2, ?3, ?4, ifnull(?5, 0), ?6, ?7, ?8)
                 ON CONFLICT DO UPDATE
                 SET reward_sum = reward_sum + ifnull(?5, 0), groups = groups + ?6, mixed_groups = mixed_groups + ?7,
                     token_sum = token_sum + ?8
                 RETURNING id",
            )?;
            let Ended { task_id, family_version, split, reward, .. } = episode;
            let values = params![
                scope.id,
                task_id,
                family_version,
                split,
                reward,
                is_second_reward,
                became_mixed,
                tokens
            ];
            let series: i64 = add_to_series.query_row(values, |row| row.get(0))?;
            for (tally, key) in &tallies {
                let sql =
                    "INSERT INTO tallies VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1";
                self.connection.prepare_cached(sql)?.execute(params![series, tally.name(), key])?;
            }
            if reward.is_some() {
                self.add_to_curves(scope, series, episode, is_solved)?;
            }
        }
        Ok(())
    }

    fn tallies_of(&self, episode: &Ended, is_solved: bool) -> rusqlite::Result<Vec<(Tally, String)>> {
        let mut tallies = vec![(Tally::Outcome, episode.outcome.clone())];
        if episode.is_flagged {
            tallies.push((Tally::Flagged, String::new()));
        }
        if episode.reward.is_some() {
            tallies.push((Tally::Calls, episode.calls.to_string()));
            if !is_solved {
                tallies.push((Tally::Reason, episode.reason.clone()));
            }
            if let Some(decoy) = &episode.decoy {
                tallies.push((Tally::Decoy, decoy.clone()));
            }
            if let Some(cause) = &episode.cause {
                tallies.push((Tally::Cause, cause.clone()));
            }
        }
        let mut mistakes = self.connection.prepare_cached(MISTAKES)?;
        for mistake in mistakes.query_map([episode.id], |row| row.get(0))? {
            tallies.push((Tally::Mistake, mistake?));
        }
        Ok(tallies)
    }

    fn add_to_curves(
        &self,
        scope: Scope,
        series: i64,
        episode: &Ended,
        is_solved: bool,
    ) -> rusqlite::Result<()> {
        curves::add(
            self.connection,
            scope.id,
            Axis::Time,
            episode.ended_ms >> scope.time_shift,
            series,
            is_solved,
        )?;
        if let Some(step) = episode.trainer_step {
            curves::add(self.connection, scope.id, Axis::Step, step >> scope.step_shift, series, is_solved)?;
        }
        let sql = "INSERT INTO pulse VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET episodes = episodes + 1";
        self.connection.prepare_cached(sql)?.execute([episode.ended_ms / 1000, scope.id]).map(drop)
    }

    fn scope(&mut self, run: &'a str, episode: &'a Ended) -> rusqlite::Result<Scope> {
        if let Some(&known) = self.scopes.get(&(run, episode.interface.as_str())) {
            return Ok(known);
        }
        let mut find_or_add = self.connection.prepare_cached(
            "INSERT INTO scopes (run, interface) VALUES (?, ?)
             ON CONFLICT DO UPDATE SET run = run RETURNING id, time_shift, step_shift",
        )?;
        let (id, time_shift, step_shift) =
            find_or_add.query_row([run, &episode.interface], |row| row.try_into())?;
        let scope = Scope { id, time_shift, step_shift };
        self.scopes.insert((run, &episode.interface), scope);
        Ok(scope)
    }

    fn finish(self) -> rusqlite::Result<()> {
        for Scope { id, time_shift, step_shift } in self.scopes.into_values() {
            let time_shift = time_shift + curves::coarsen(self.connection, id, Axis::Time)?;
            let step_shift = step_shift + curves::coarsen(self.connection, id, Axis::Step)?;
            let sql = "UPDATE scopes SET time_shift = ?, step_shift = ? WHERE id = ?";
            self.connection.prepare_cached(sql)?.execute(params![time_shift, step_shift, id])?;
        }
        self.connection.execute("DELETE FROM pulse WHERE abs(second - unixepoch()) > 60", []).map(drop)
    }
}
