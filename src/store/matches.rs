//! Counts the episodes that match a filter, from the running totals where those can tell.

use rusqlite::{params, params_from_iter};

use super::episodes::oldest_to_search;
use super::filter::Conditions;
use super::filter_values::{Named, Stage, Version};
use super::reader::{ReadError, Reader};
use super::stats::{ALL_RUNS, Tally};
use super::{EVERY_RUN, EpisodeFilter, PLAYGROUND_RUN};
use crate::task::auto_family;

/// Where the totals cannot tell, counting stops past this many.
const MOST_COUNTED: i64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matches {
    Exactly(i64),
    MoreThan(i64),
    /// A search found these among the latest episodes, and did not go through the older ones.
    AtLeast(i64),
}

impl Reader {
    pub fn count_matches(&self, filter: &EpisodeFilter) -> Result<Matches, ReadError> {
        if let Some((tally, key)) = tally_for(filter) {
            let mut count = self.count_in_totals(filter, tally, key.as_deref())?;
            if key.is_none() {
                let open = EpisodeFilter { outcome: Some(Stage::Open), ..filter.clone() };
                count +=
                    self.count_up_to("episodes INDEXED BY open_episodes", open.conditions(), i64::MAX)?;
            }
            return Ok(Matches::Exactly(count));
        }
        let oldest_searched = oldest_to_search(&self.connection, filter, None)?;
        let mut conditions = filter.conditions();
        conditions.compare("id >= ?", oldest_searched);
        Ok(match self.count_up_to("episodes", conditions, MOST_COUNTED + 1)? {
            count if count > MOST_COUNTED => Matches::MoreThan(MOST_COUNTED),
            count if oldest_searched.is_some() => Matches::AtLeast(count),
            count => Matches::Exactly(count),
        })
    }

    fn count_up_to(&self, table: &str, mut conditions: Conditions, limit: i64) -> rusqlite::Result<i64> {
        let sql =
            format!("SELECT count(*) FROM (SELECT 1 FROM {table} WHERE true{} LIMIT ?)", conditions.clauses);
        conditions.values.push(limit.into());
        self.connection.prepare_cached(&sql)?.query_one(params_from_iter(conditions.values), |row| row.get(0))
    }

    fn count_in_totals(
        &self,
        filter: &EpisodeFilter,
        tally: Tally,
        key: Option<&str>,
    ) -> rusqlite::Result<i64> {
        let mut query = self.connection.prepare_cached(
            "SELECT ifnull(sum(count), 0) FROM scopes CROSS JOIN series CROSS JOIN tallies
             WHERE run IN (?1, ?2) AND scope = scopes.id AND series = series.id AND kind = ?3
             AND ifnull(key = ?4, true) AND ifnull(task_id = ?5, true) AND ifnull(family_version = ?6, true)
             AND ifnull(split = ?7, true) AND ifnull(interface = ?8, true)",
        )?;
        let runs = match filter.run.as_deref() {
            None => [ALL_RUNS, PLAYGROUND_RUN],
            Some(EVERY_RUN) => [ALL_RUNS; 2],
            Some(run) => [run; 2],
        };
        let version =
            if let Some(Version::Number(number)) = filter.family_version { Some(number) } else { None };
        let values = params![
            runs[0],
            runs[1],
            tally.name(),
            key,
            filter.task_id,
            version,
            filter.split.map(Named::name),
            filter.interface.map(Named::name)
        ];
        query.query_one(values, |row| row.get(0))
    }
}

/// The one tally that holds the filter's matches, and its key unless all of them count.
fn tally_for(filter: &EpisodeFilter) -> Option<(Tally, Option<String>)> {
    let EpisodeFilter {
        run: _,
        task_id,
        family_version: None | Some(Version::Number(_)),
        split: _,
        interface: _,
        outcome,
        decoy,
        cause,
        conduct,
        flagged,
        step: None,
        reward: None,
        since: None,
        until: None,
        search: None,
        group_id: None,
        only_ended: false,
        current_versions: _,
    } = filter
    else {
        return None;
    };
    if task_id.as_deref().and_then(auto_family).is_some() {
        return None;
    }
    match (outcome, decoy, cause, conduct, flagged) {
        (None, None, None, None, None) => Some((Tally::Outcome, None)),
        (Some(Stage::Ended(outcome)), None, None, None, None) => {
            Some((Tally::Outcome, Some(outcome.name().into())))
        }
        (None, Some(decoy), None, None, None) => Some((Tally::Decoy, Some(decoy.clone()))),
        (None, None, Some(cause), None, None) => Some((Tally::Cause, Some(cause.name()))),
        (None, None, None, Some(rule), None) => Some((Tally::Rule, Some(rule.name()))),
        (None, None, None, None, Some(true)) => Some((Tally::Flagged, Some(String::new()))),
        _ => None,
    }
}
