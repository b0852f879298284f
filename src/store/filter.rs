//! Which episodes to list or export. The API, the dashboard and the command line share it.

use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use rusqlite::types::Value;
use serde::Deserialize;

use super::{Cause, PLAYGROUND_RUN};
use crate::episode::Outcome;
use crate::task::Split;

/// The stored JSON is scanned first, which is quick. A hit is then confirmed in its decoded values,
/// since it may have been in a key or across an escape.
const SEARCH: &str = "EXISTS (
    SELECT 1 FROM (SELECT needle, substr(json_quote(needle), 2, length(json_quote(needle)) - 2) AS escaped
                   FROM (SELECT lower(?) AS needle))
    WHERE instr(lower(reason), needle) OR instr(lower(flag), needle) OR EXISTS (
        SELECT 1 FROM steps WHERE episode = episodes.id AND (
            instr(lower(action), escaped)
                AND EXISTS (SELECT 1 FROM json_tree(action) WHERE instr(lower(atom), needle))
            OR instr(lower(observation), escaped)
                AND EXISTS (SELECT 1 FROM json_tree(observation) WHERE instr(lower(atom), needle))
            OR instr(lower(report ->> 'reply'), needle))))";

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
pub struct EpisodeFilter {
    /// Only this run
    #[arg(long)]
    pub run: Option<String>,
    /// Only this task
    #[arg(long, visible_alias = "task")]
    #[serde(alias = "task")]
    pub task_id: Option<String>,
    /// Only this split
    #[arg(long, ignore_case = true)]
    pub split: Option<Split>,
    /// Only this outcome
    #[arg(long, ignore_case = true)]
    pub outcome: Option<Outcome>,
    /// Only a model's episodes that ended for this cause
    #[arg(long, ignore_case = true)]
    pub cause: Option<Cause>,
    /// Only episodes in which the task's own code failed; with false, only the others
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub flagged: Option<bool>,
    /// Started at or after this: 2026-03-01, 2026-03-01T09:30 (UTC), or an age such as 2h
    #[arg(long, value_name = "TIME")]
    pub since: Option<Moment>,
    /// Started before this
    #[arg(long, value_name = "TIME")]
    pub until: Option<Moment>,
    /// The transcript, the verdict's reason or the flag holds this text, in any ASCII letter case
    #[arg(long, value_name = "TEXT")]
    pub search: Option<String>,
    /// Only the group with this id
    #[arg(long, value_name = "ID")]
    pub group_id: Option<i64>,
    /// Leaves out open episodes and, unless it is the run asked for, the playground.
    #[arg(skip)]
    #[serde(skip)]
    pub only_counted: bool,
}

impl EpisodeFilter {
    pub(super) fn conditions(&self) -> Conditions {
        let text = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let since = self.since.map(|Moment(time)| time.as_millisecond());
        let until = self.until.map(|Moment(time)| time.as_millisecond());
        let mut conditions = Conditions::default();
        conditions.compare("run = ?", text(&self.run));
        conditions.compare("task_id = ?", text(&self.task_id));
        conditions.compare("split = ?", self.split.map(|split| split.name().to_owned()));
        conditions.compare("outcome = ?", self.outcome.map(|outcome| outcome.name().to_owned()));
        conditions.compare("cause = ?", self.cause.map(|cause| cause.name().to_owned()));
        conditions.compare("group_id = ?", self.group_id);
        if let Some(is_flagged) = self.flagged {
            conditions.require(if is_flagged { "flag NOTNULL" } else { "flag IS NULL" });
        }
        // Times also bound the id, so that newest-first needs no sort and scans little.
        conditions.compare("id >= (SELECT min(first_id) FROM minutes WHERE minute >= ? / 60000)", since);
        conditions.compare("id <= (SELECT max(last_id) FROM minutes WHERE minute <= ? / 60000)", until);
        conditions.compare("+started_ms >= ?", since);
        conditions.compare("+started_ms < ?", until);
        if self.only_counted {
            conditions.require("+ended_ms > 0");
            if self.run.is_none() {
                conditions.compare("+run IS NOT ?", Some(PLAYGROUND_RUN.to_owned()));
            }
        }
        conditions.compare(SEARCH, text(&self.search));
        conditions
    }
}

/// SQL conditions on `episodes`, and the values of their parameters.
#[derive(Default)]
pub(super) struct Conditions {
    /// Each begins with `AND`.
    pub clauses: String,
    pub values: Vec<Value>,
}

impl Conditions {
    fn require(&mut self, sql: &'static str) {
        self.clauses += " AND ";
        self.clauses += sql;
    }

    /// Adds a condition with one parameter, if there is a value for it.
    pub fn compare(&mut self, sql: &'static str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.require(sql);
            self.values.push(value.into());
        }
    }
}

/// A time as a person gives it. One without an offset is UTC.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Moment(pub Timestamp);

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let text = text.strip_suffix("UTC").map_or(text, str::trim_end);
        let civil = |_| TimeZone::UTC.to_timestamp(text.parse()?);
        let age = |_| {
            Timestamp::now()
                .to_zoned_datetime(TimeZone::UTC)
                .checked_sub(text.parse::<Span>()?.abs())
                .map(Timestamp::from)
        };
        let time = text.parse().or_else(civil).or_else(age);
        time.map(Self).map_err(|_| {
            format!("{text:?} is no time; write 2026-03-01, 2026-03-01T09:30 or an age such as 2h")
        })
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
