//! Adds a batch of ended episodes to the running totals, or subtracts it. Each total is written once a batch.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::curves::{self, AUTO, Axis, WHOLE};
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

struct Ended {
    run: Option<String>,
    interface: String,
    /// The task id, its version and the split.
    series: (String, u32, String),
    seed: u64,
    group_id: i64,
    trainer_step: Option<i64>,
    started_ms: i64,
    ended_ms: i64,
    outcome: String,
    reward: Option<f64>,
    calls: u32,
    reason: String,
    decoy: Option<String>,
    cause: Option<String>,
    completion_tokens: Option<u32>,
    is_flagged: bool,
    is_auto: bool,
    conduct: Vec<Finding>,
    pruned_mistakes: Option<String>,
}

impl Ended {
    /// `row` has `COLUMNS`.
    fn of(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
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

    fn is_solved(&self) -> bool {
        self.outcome == Outcome::Solved.name()
    }

    fn tallies(&self) -> Vec<(Tally, String)> {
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
        tallies
    }
}

/// A row of `scopes`, with what the batch adds to it.
struct Scope {
    id: i64,
    time_shift: u8,
    step_shift: u8,
    episodes: i64,
    last_ms: i64,
    series: HashMap<(String, u32, String), i64>,
}

/// What the batch adds to a row of `series`.
#[derive(Default)]
struct Sums {
    reward: f64,
    tokens: i64,
    groups: i64,
    mixed_groups: i64,
    group_squares: i64,
    instance_squares: i64,
}

#[derive(Clone, Copy, Default)]
struct Count {
    episodes: i64,
    solved: i64,
}

/// What the batch adds to a row of `groups`.
struct Rewards {
    count: Count,
    lowest: f64,
    highest: f64,
    /// Its run's series, if it has a run, and then that of all runs, unless it is the playground's.
    series: [Option<i64>; 2],
}

pub struct Counter<'a> {
    connection: &'a Connection,
    /// 1 to add, and -1 to subtract.
    sign: i64,
    /// By run and interface.
    scopes: HashMap<(String, String), Scope>,
    sums: BTreeMap<i64, Sums>,
    tallies: BTreeMap<(i64, &'static str, String), i64>,
    /// By series and seed.
    instances: BTreeMap<(i64, i64), Count>,
    groups: BTreeMap<i64, Rewards>,
    curves: BTreeMap<curves::Place, Count>,
    /// By second and scope.
    pulse: BTreeMap<(i64, i64), i64>,
}

impl<'a> Counter<'a> {
    pub fn adding(connection: &'a Connection) -> Self {
        Self {
            connection,
            sign: 1,
            scopes: HashMap::new(),
            sums: BTreeMap::new(),
            tallies: BTreeMap::new(),
            instances: BTreeMap::new(),
            groups: BTreeMap::new(),
            curves: BTreeMap::new(),
            pulse: BTreeMap::new(),
        }
    }

    pub fn subtracting(connection: &'a Connection) -> Self {
        Self { sign: -1, ..Self::adding(connection) }
    }

    pub fn count(&mut self, id: i64) -> rusqlite::Result<()> {
        let mut query =
            self.connection.prepare_cached(&format!("SELECT {COLUMNS} FROM episodes WHERE id = ?"))?;
        let Some(episode) = query.query_one([id], Ended::of).optional()? else { return Ok(()) };
        let mut tallies = episode.tallies();
        let mut mistakes = self.connection.prepare_cached(MISTAKES)?;
        for mistake in mistakes.query_map(params![id, episode.pruned_mistakes], |row| row.get(0))? {
            tallies.push((Tally::Mistake, mistake?));
        }
        let run = episode.run.as_deref();
        let mut series = [None; 2];
        for (slot, run) in series.iter_mut().zip([run, (run != Some(PLAYGROUND_RUN)).then_some(ALL_RUNS)]) {
            *slot = run.map(|run| self.count_in(run, &episode, &tallies)).transpose()?;
        }
        if let Some(reward) = episode.reward {
            let new = Rewards { count: Count::default(), lowest: reward, highest: reward, series };
            let group = self.groups.entry(episode.group_id).or_insert(new);
            group.count.add(self.sign, &episode);
            group.lowest = group.lowest.min(reward);
            group.highest = group.highest.max(reward);
        }
        Ok(())
    }

    /// Returns the episode's series in the scope of `run`.
    fn count_in(&mut self, run: &str, episode: &Ended, tallies: &[(Tally, String)]) -> rusqlite::Result<i64> {
        let key = (run.to_owned(), episode.interface.clone());
        let scope = match self.scopes.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Scope::find_or_add(self.connection, run, &episode.interface)?),
        };
        scope.episodes += self.sign;
        scope.last_ms = scope.last_ms.max(episode.started_ms);
        let series = scope.series(self.connection, &episode.series)?;
        let sums = self.sums.entry(series).or_default();
        for (tally, key) in tallies {
            *self.tallies.entry((series, tally.name(), key.clone())).or_default() += self.sign;
        }
        let Some(reward) = episode.reward else { return Ok(series) };

        sums.reward += self.sign as f64 * reward;
        if episode.cause.is_some() {
            sums.tokens += self.sign * i64::from(episode.completion_tokens.unwrap_or(0));
        }
        self.instances.entry((series, episode.seed.cast_signed())).or_default().add(self.sign, episode);
        *self.pulse.entry((episode.ended_ms / 1000, scope.id)).or_default() += self.sign;
        let mut parts = vec![WHOLE];
        parts.extend(episode.is_auto.then_some(AUTO));
        parts.extend(episode.conduct.iter().map(|finding| finding.rule.name()));
        let by_time = (Axis::Time, episode.started_ms >> scope.time_shift);
        let by_step = episode.trainer_step.map(|step| (Axis::Step, step >> scope.step_shift));
        for (axis, bucket) in [by_time].into_iter().chain(by_step) {
            for &part in &parts {
                let place = curves::Place { scope: scope.id, axis, series, bucket, part };
                self.curves.entry(place).or_default().add(self.sign, episode);
            }
        }
        Ok(series)
    }

    pub fn finish(mut self) -> rusqlite::Result<()> {
        if self.scopes.is_empty() {
            return Ok(());
        }
        self.write_groups()?;
        self.write_instances()?;
        self.write_series()?;
        for (place, Count { episodes, solved }) in &self.curves {
            curves::add(self.connection, place, *episodes, *solved)?;
        }
        self.write_pulse()?;
        self.write_scopes()
    }

    fn write_groups(&mut self) -> rusqlite::Result<()> {
        let mut read = self
            .connection
            .prepare_cached("SELECT episodes, lowest_reward, highest_reward FROM groups WHERE id = ?")?;
        let mut rest = self.connection.prepare_cached(
            "SELECT min(reward), max(reward) FROM episodes WHERE group_id = ? AND id NOT IN uncounted",
        )?;
        let mut write = self.connection.prepare_cached(
            "UPDATE groups SET episodes = ?, solved = solved + ?, lowest_reward = ?, highest_reward = ?,
                               series = ?, series_of_all = ?
             WHERE id = ?",
        )?;
        for (&id, added) in &self.groups {
            let (before, lowest, highest): (i64, Option<f64>, Option<f64>) =
                read.query_one([id], |row| row.try_into())?;
            let after = before + added.count.episodes;
            let (new_lowest, new_highest): (Option<f64>, Option<f64>) = if self.sign > 0 {
                (
                    Some(added.lowest.min(lowest.unwrap_or(f64::MAX))),
                    Some(added.highest.max(highest.unwrap_or(f64::MIN))),
                )
            } else {
                rest.query_one([id], |row| row.try_into())?
            };
            let [of_run, of_all] = added.series;
            write.execute(params![
                after,
                added.count.solved,
                new_lowest,
                new_highest,
                of_run.or(of_all),
                of_all,
                id
            ])?;
            for series in added.series.into_iter().flatten() {
                let sums = self.sums.entry(series).or_default();
                sums.groups += i64::from(after > 1) - i64::from(before > 1);
                sums.mixed_groups += i64::from(new_lowest != new_highest) - i64::from(lowest != highest);
                sums.group_squares += after * after - before * before;
            }
        }
        Ok(())
    }

    fn write_instances(&mut self) -> rusqlite::Result<()> {
        let mut read = self
            .connection
            .prepare_cached("SELECT episodes, solved FROM instances WHERE series = ? AND seed = ?")?;
        let mut write = self.connection.prepare_cached("REPLACE INTO instances VALUES (?, ?, ?, ?)")?;
        let mut delete =
            self.connection.prepare_cached("DELETE FROM instances WHERE series = ? AND seed = ?")?;
        for (&(series, seed), added) in &self.instances {
            let (before, solved): (i64, i64) =
                read.query_one([series, seed], |row| row.try_into()).optional()?.unwrap_or_default();
            let after = before + added.episodes;
            if after > 0 {
                write.execute([series, seed, after, solved + added.solved])?;
            } else {
                delete.execute([series, seed])?;
            }
            self.sums.entry(series).or_default().instance_squares += after * after - before * before;
        }
        Ok(())
    }

    fn write_series(&self) -> rusqlite::Result<()> {
        let mut add = self.connection.prepare_cached(
            "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
        )?;
        for ((series, kind, key), count) in &self.tallies {
            add.execute(params![series, kind, key, count])?;
        }
        let mut update = self.connection.prepare_cached(
            "UPDATE series SET reward_sum = reward_sum + ?, token_sum = token_sum + ?, groups = groups + ?,
                 mixed_groups = mixed_groups + ?, group_squares = group_squares + ?,
                 instance_squares = instance_squares + ?, revision = random()
             WHERE id = ?",
        )?;
        for (series, Sums { reward, tokens, groups, mixed_groups, group_squares, instance_squares }) in
            &self.sums
        {
            update.execute(params![
                reward,
                tokens,
                groups,
                mixed_groups,
                group_squares,
                instance_squares,
                series
            ])?;
            if self.sign < 0 {
                for sql in [
                    "DELETE FROM tallies WHERE series = ? AND count = 0",
                    "DELETE FROM series WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM tallies WHERE series = ?1)",
                ] {
                    self.connection.prepare_cached(sql)?.execute([series])?;
                }
            }
        }
        Ok(())
    }

    fn write_pulse(&self) -> rusqlite::Result<()> {
        let now = jiff::Timestamp::now().as_second();
        let sql = "INSERT INTO pulse VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET episodes = episodes + ?3";
        for (&(second, scope), &episodes) in self.pulse.range((now - 60, 0)..(now + 61, 0)) {
            self.connection.prepare_cached(sql)?.execute([second, scope, episodes])?;
        }
        let sql = "DELETE FROM pulse WHERE abs(second - ?) > 60 OR episodes <= 0";
        self.connection.prepare_cached(sql)?.execute([now]).map(drop)
    }

    fn write_scopes(&self) -> rusqlite::Result<()> {
        for scope in self.scopes.values() {
            let time_shift = scope.time_shift + curves::coarsen(self.connection, scope.id, Axis::Time)?;
            let step_shift = scope.step_shift + curves::coarsen(self.connection, scope.id, Axis::Step)?;
            let mut update = self.connection.prepare_cached(
                "UPDATE scopes SET time_shift = ?, step_shift = ?, episodes = episodes + ?, last_ms = max(last_ms, ?)
                 WHERE id = ?",
            )?;
            update.execute(params![time_shift, step_shift, scope.episodes, scope.last_ms, scope.id])?;
            if self
                .connection
                .prepare_cached("DELETE FROM scopes WHERE id = ? AND episodes = 0")?
                .execute([scope.id])?
                > 0
            {
                self.connection.execute("DELETE FROM buckets WHERE scope = ?", [scope.id])?;
            }
        }
        Ok(())
    }
}

impl Count {
    fn add(&mut self, sign: i64, episode: &Ended) {
        self.episodes += sign;
        if episode.is_solved() {
            self.solved += sign;
        }
    }
}

impl Scope {
    fn find_or_add(connection: &Connection, run: &str, interface: &str) -> rusqlite::Result<Self> {
        let mut query = connection.prepare_cached(
            "INSERT INTO scopes (run, interface) VALUES (?, ?)
             ON CONFLICT DO UPDATE SET episodes = episodes RETURNING id, time_shift, step_shift",
        )?;
        let (id, time_shift, step_shift) = query.query_row([run, interface], |row| row.try_into())?;
        Ok(Self { id, time_shift, step_shift, episodes: 0, last_ms: 0, series: HashMap::new() })
    }

    fn series(&mut self, connection: &Connection, key: &(String, u32, String)) -> rusqlite::Result<i64> {
        if let Some(&id) = self.series.get(key) {
            return Ok(id);
        }
        let values = params![self.id, key.0, key.1, key.2];
        let mut find = connection.prepare_cached(
            "SELECT id FROM series WHERE scope = ? AND task_id = ? AND family_version = ? AND split = ?",
        )?;
        let id = match find.query_one(values, |row| row.get(0)).optional()? {
            Some(id) => id,
            None => connection
                .prepare_cached(
                    "INSERT INTO series (scope, task_id, family_version, split) VALUES (?, ?, ?, ?)",
                )?
                .insert(values)?,
        };
        self.series.insert(key.clone(), id);
        Ok(id)
    }
}
