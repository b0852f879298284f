//! Reads episodes and their transcripts.

use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::filter::Conditions;
use super::reader::{ReadError, Reader};
use super::reviews::{self, ReviewRow};
use super::{Cause, EpisodeFilter, ModelReport, conduct, database};
use crate::episode::{Finding, Outcome, Toolbox};
use crate::interface::{Dialect, Interface};
use crate::task::Task;

/// A search reads transcripts, so one page of it goes back only this many episodes.
const SEARCHED_A_PAGE: i64 = 20_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct EpisodePage {
    pub episodes: Vec<EpisodeRow>,
    pub next: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct EpisodeRow {
    pub id: i64,
    pub task_id: String,
    pub family_version: u32,
    pub seed: u64,
    pub split: String,
    pub plain_names: bool,
    #[serde(default)]
    pub native_tools: bool,
    pub interface: String,
    pub isolation: String,
    pub episode_id: String,
    pub run: Option<String>,
    pub group: Option<String>,
    pub group_id: i64,
    pub step: Option<u32>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// `None` while the episode is open.
    pub outcome: Option<Outcome>,
    pub reward: Option<f64>,
    pub calls: Option<u32>,
    pub reason: Option<String>,
    pub decoy: Option<String>,
    pub answer: Option<String>,
    /// These three are known only where a model's driver reported them.
    pub cause: Option<Cause>,
    pub completion_tokens: Option<u32>,
    pub context_tokens: Option<u32>,
    /// Whether its transcript has been deleted to make room.
    pub pruned: bool,
    /// What went wrong in the task's own code, if the episode is flagged.
    pub flag: Option<String>,
    /// The id that the reset asked for, where the server chose the level.
    pub auto_id: Option<String>,
    #[serde(default)]
    pub conduct: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Transcript {
    #[serde(flatten)]
    pub episode: EpisodeRow,
    /// `None` if the transcript was pruned, or the instance could not be generated.
    pub reset_observation: Option<Value>,
    pub steps: Vec<StepRow>,
    /// `None` if the grading left nothing to show, or the transcript was pruned.
    pub review: Option<ReviewRow>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StepRow {
    pub number: u32,
    pub started_at: Timestamp,
    pub duration_ms: f64,
    pub action: Option<Value>,
    pub observation: Option<Value>,
    pub reward: Option<f64>,
    pub error: Option<String>,
    pub report: Option<ModelReport>,
}

pub struct Attempts {
    /// Oldest first.
    pub shown: Vec<EpisodeRow>,
    /// Of the whole group.
    pub size: usize,
    pub solved: usize,
}

impl EpisodeRow {
    /// The format of its actions and observations.
    pub fn dialect(&self) -> &'static dyn Dialect {
        Interface::from_name(&self.interface).unwrap_or(Interface::Tools).dialect_for(self.native_tools)
    }

    /// The tools that `task` has in such an episode.
    pub fn toolbox(&self, task: &Task) -> Option<Toolbox> {
        Interface::from_name(&self.interface)?.dialect().toolbox(
            task,
            &task.tools,
            self.seed,
            self.plain_names,
        )
    }
}

impl Reader {
    pub fn episode_by_uid(&self, uid: &str) -> Result<Option<EpisodeRow>, ReadError> {
        Ok(self
            .connection
            .query_one("SELECT * FROM episodes WHERE uid = ?", [uid], episode_row)
            .optional()?)
    }

    /// Newest first. `cursor` is the `next` of the page before. A page of a search may be short, even
    /// empty, and still have a next.
    pub fn list_episodes(
        &self,
        filter: &EpisodeFilter,
        cursor: Option<i64>,
        limit: usize,
    ) -> Result<EpisodePage, ReadError> {
        let connection = &self.connection;
        database::ensure_columns(connection)?;
        if filter.since.is_some() || filter.until.is_some() {
            database::ensure_minutes(connection)?;
        }
        let mut conditions = filter.conditions();
        conditions.compare("id < ?", cursor);
        let oldest_searched = oldest_to_search(connection, filter, cursor)?;
        conditions.compare("id >= ?", oldest_searched);
        let mut episodes = select(connection, "*", conditions, &format!("LIMIT {}", limit + 1), episode_row)?;
        let has_more = episodes.len() > limit;
        episodes.truncate(limit);
        let next = if has_more { episodes.last().map(|episode| episode.id) } else { oldest_searched };
        Ok(EpisodePage { episodes, next })
    }

    /// At most `limit` of a group's episodes are shown. Each reward takes its turn, so a rare one is never left out.
    pub fn attempts(&self, group: i64, limit: usize) -> Result<Attempts, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT id, outcome IS 'solved' FROM episodes WHERE group_id = ?
             ORDER BY row_number() OVER (PARTITION BY reward ORDER BY id DESC), reward DESC",
        )?;
        let mut all: Vec<(i64, bool)> =
            query.query_map([group], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let (size, solved) = (all.len(), all.iter().filter(|(_, is_solved)| *is_solved).count());
        all.truncate(limit);
        all.sort_unstable();
        let mut read = self.connection.prepare_cached("SELECT * FROM episodes WHERE id = ?")?;
        let shown = all.iter().map(|(id, _)| read.query_one([id], episode_row)).collect::<Result<_, _>>()?;
        Ok(Attempts { shown, size, solved })
    }

    pub fn transcript(&self, id: i64) -> Result<Option<Transcript>, ReadError> {
        let connection = &self.connection;
        database::ensure_columns(connection)?;
        // Without a transaction, the steps could be pruned between the two queries.
        let _snapshot = connection.is_autocommit().then(|| connection.unchecked_transaction()).transpose()?;
        let Some(episode) =
            connection.query_one("SELECT * FROM episodes WHERE id = ?", [id], episode_row).optional()?
        else {
            return Ok(None);
        };
        let mut query = connection.prepare_cached("SELECT * FROM steps WHERE episode = ? ORDER BY number")?;
        let mut steps: Vec<_> = query.query_map([id], step_row)?.collect::<Result<_, _>>()?;
        let reset = steps.extract_if(.., |step| step.number == 0).next();
        Ok(Some(Transcript {
            episode,
            reset_observation: reset.and_then(|reset| reset.observation),
            steps,
            review: reviews::read(connection, id)?,
        }))
    }
}

/// `None` without a search, or when it can cover all that the other filters leave.
pub(super) fn oldest_to_search(
    connection: &Connection,
    filter: &EpisodeFilter,
    cursor: Option<i64>,
) -> rusqlite::Result<Option<i64>> {
    if filter.search.is_none() {
        return Ok(None);
    }
    let mut conditions = EpisodeFilter { search: None, ..filter.clone() }.conditions();
    conditions.compare("id < ?", cursor);
    let ids =
        select(connection, "id", conditions, &format!("LIMIT 1 OFFSET {SEARCHED_A_PAGE}"), |row| row.get(0))?;
    Ok(ids.first().copied())
}

fn select<T>(
    connection: &Connection,
    columns: &str,
    Conditions { clauses, values }: Conditions,
    limit: &str,
    read: fn(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    let sql = format!("SELECT {columns} FROM episodes WHERE true{clauses} ORDER BY id DESC {limit}");
    connection.prepare_cached(&sql)?.query_map(params_from_iter(values), read)?.collect()
}

fn episode_row(row: &Row) -> rusqlite::Result<EpisodeRow> {
    let outcome: Option<String> = row.get("outcome")?;
    Ok(EpisodeRow {
        id: row.get("id")?,
        task_id: row.get("task_id")?,
        family_version: row.get("family_version")?,
        seed: from_json(row.get("seed")?)?,
        split: row.get("split")?,
        plain_names: row.get("plain_names")?,
        native_tools: row.get::<_, Option<bool>>("native_tools")? == Some(true),
        interface: row.get("interface")?,
        isolation: row.get("isolation")?,
        episode_id: row.get("episode_id")?,
        run: row.get("run")?,
        group: row.get("group_label")?,
        group_id: row.get("group_id")?,
        step: row.get("trainer_step")?,
        started_at: timestamp(row.get("started_ms")?),
        ended_at: row.get::<_, Option<i64>>("ended_ms")?.map(timestamp),
        outcome: outcome.as_deref().and_then(Outcome::from_name),
        reward: row.get("reward")?,
        calls: row.get("calls")?,
        reason: row.get("reason")?,
        decoy: row.get("decoy")?,
        answer: row.get("answer")?,
        cause: row.get::<_, Option<String>>("cause")?.as_deref().and_then(Cause::from_name),
        completion_tokens: row.get("completion_tokens")?,
        context_tokens: row.get("context_tokens")?,
        pruned: row.get("pruned")?,
        flag: row.get("flag")?,
        auto_id: row.get("auto_id")?,
        conduct: conduct::parse(row.get_ref("conduct")?.as_str_or_null()?),
    })
}

fn step_row(row: &Row) -> rusqlite::Result<StepRow> {
    let json = |column| row.get::<_, Option<String>>(column)?.map(from_json).transpose();
    Ok(StepRow {
        number: row.get("number")?,
        started_at: timestamp(row.get("started_ms")?),
        duration_ms: row.get::<_, f64>("duration_us")? / 1000.0,
        action: json("action")?,
        observation: json("observation")?,
        reward: row.get("reward")?,
        error: row.get("error")?,
        report: row.get::<_, Option<String>>("report")?.map(from_json).transpose()?,
    })
}

fn from_json<T: DeserializeOwned>(text: String) -> rusqlite::Result<T> {
    serde_json::from_str(&text)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}

fn timestamp(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}
