//! Adds a batch of ended episodes to the running totals, or subtracts it. Each total is written once a batch.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use rusqlite::{Connection, OptionalExtension, params};

use super::curves::{self, AUTO, Axis, Place, WHOLE};
use super::ended::Ended;
use super::stats::Tally;
use crate::episode::Rule;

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
    curves: BTreeMap<Place, Count>,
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
        let Some(episode) = Ended::read(self.connection, id)? else { return Ok(()) };
        let tallies = episode.tallies(self.connection)?;
        let mut series = [None; 2];
        for (slot, run) in series.iter_mut().zip(episode.scopes()) {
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

    /// Counts a finding that was added to an episode after it was counted.
    pub fn count_finding(&mut self, id: i64, rule: Rule) -> rusqlite::Result<()> {
        let Some(episode) = Ended::read(self.connection, id)? else { return Ok(()) };
        for run in episode.scopes().into_iter().flatten() {
            let (series, places) = self.locate(run, &episode, 0)?;
            *self.tallies.entry((series, Tally::Rule.name(), rule.name().to_owned())).or_default() +=
                self.sign;
            self.add_to_curves(&places, rule.name(), &episode);
        }
        Ok(())
    }

    /// Returns the episode's series in the scope of `run`.
    fn count_in(&mut self, run: &str, episode: &Ended, tallies: &[(Tally, String)]) -> rusqlite::Result<i64> {
        let (series, places) = self.locate(run, episode, self.sign)?;
        for (tally, key) in tallies {
            *self.tallies.entry((series, tally.name(), key.clone())).or_default() += self.sign;
        }
        let (Some(reward), Some(place)) = (episode.reward, places.first()) else { return Ok(series) };

        let sums = self.sums.entry(series).or_default();
        sums.reward += self.sign as f64 * reward;
        if episode.cause.is_some() {
            sums.tokens += self.sign * i64::from(episode.completion_tokens.unwrap_or(0));
        }
        self.instances.entry((series, episode.seed.cast_signed())).or_default().add(self.sign, episode);
        *self.pulse.entry((episode.ended_ms / 1000, place.scope)).or_default() += self.sign;
        self.add_to_curves(&places, WHOLE, episode);
        if episode.is_auto {
            self.add_to_curves(&places, AUTO, episode);
        }
        for finding in &episode.conduct {
            self.add_to_curves(&places, finding.rule.name(), episode);
        }
        Ok(series)
    }

    /// Adds `episodes` to the scope of `run`. Returns the episode's series there and, if it has a reward, its places on the curves.
    fn locate(&mut self, run: &str, episode: &Ended, episodes: i64) -> rusqlite::Result<(i64, Vec<Place>)> {
        let scope = match self.scopes.entry((run.to_owned(), episode.interface.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Scope::find_or_add(self.connection, run, &episode.interface)?),
        };
        scope.episodes += episodes;
        scope.last_ms = scope.last_ms.max(episode.started_ms);
        let series = scope.series(self.connection, &episode.series)?;
        // Its revision changes, whatever else does.
        self.sums.entry(series).or_default();
        let place = |axis, bucket| Place { scope: scope.id, axis, series, bucket, part: WHOLE };
        let mut places = Vec::new();
        if episode.reward.is_some() {
            places.push(place(Axis::Time, episode.started_ms >> scope.time_shift));
            places.extend(episode.trainer_step.map(|step| place(Axis::Step, step >> scope.step_shift)));
        }
        Ok((series, places))
    }

    fn add_to_curves(&mut self, places: &[Place], part: &'static str, episode: &Ended) {
        for &place in places {
            self.curves.entry(Place { part, ..place }).or_default().add(self.sign, episode);
        }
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
        // This ends early, where the other goes through the whole group.
        let mut both_remain = self.connection.prepare_cached(
            "SELECT EXISTS (SELECT 1 FROM episodes WHERE group_id = ?1 AND reward = ?2 AND id NOT IN uncounted)
                AND EXISTS (SELECT 1 FROM episodes WHERE group_id = ?1 AND reward = ?3 AND id NOT IN uncounted)",
        )?;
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
            } else if both_remain.query_one(params![id, lowest, highest], |row| row.get(0))? {
                (lowest, highest)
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
