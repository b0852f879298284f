//! Reads episodes and their transcripts.

use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, ToSql};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::episode::Outcome;

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

#[derive(Debug, Default, Deserialize)]
pub struct EpisodeFilter {
    pub run: Option<String>,
    pub task_id: Option<String>,
    pub outcome: Option<Outcome>,
    /// The `next` of the page before.
    pub cursor: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize)]
pub struct EpisodePage {
    pub episodes: Vec<EpisodeRow>,
    pub next: Option<i64>,
}

#[derive(Debug, Serialize)]
pub struct EpisodeRow {
    pub id: i64,
    pub task_id: String,
    pub family_version: u32,
    pub seed: u64,
    pub split: String,
    pub plain_names: bool,
    pub interface: String,
    pub isolation: String,
    pub episode_id: String,
    pub run: Option<String>,
    pub group: Option<String>,
    pub step: Option<u32>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// `None` while the episode is open.
    pub outcome: Option<Outcome>,
    pub reward: Option<f64>,
    pub calls: Option<u32>,
    pub reason: Option<String>,
    pub decoy: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Transcript {
    #[serde(flatten)]
    pub episode: EpisodeRow,
    pub reset_observation: Option<Value>,
    pub steps: Vec<StepRow>,
}

#[derive(Debug, Serialize)]
pub struct StepRow {
    pub number: u32,
    pub started_at: Timestamp,
    pub duration_ms: f64,
    pub action: Option<Value>,
    pub observation: Option<Value>,
    pub reward: Option<f64>,
    pub error: Option<String>,
}

/// Newest first.
pub fn list_episodes(connection: &Connection, filter: &EpisodeFilter) -> rusqlite::Result<EpisodePage> {
    let outcome = filter.outcome.map(Outcome::name);
    let conditions: [(&str, Option<&dyn ToSql>); 4] = [
        (" AND run = ?", filter.run.as_ref().map(|run| run as _)),
        (" AND task_id = ?", filter.task_id.as_ref().map(|task_id| task_id as _)),
        (" AND outcome = ?", outcome.as_ref().map(|outcome| outcome as _)),
        (" AND id < ?", filter.cursor.as_ref().map(|cursor| cursor as _)),
    ];
    let (clauses, values): (String, Vec<_>) =
        conditions.iter().filter_map(|&(sql, value)| Some((sql, value?))).unzip();
    let limit = filter.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE) as usize;
    let sql = format!("SELECT * FROM episodes WHERE true{clauses} ORDER BY id DESC LIMIT {}", limit + 1);
    let mut episodes: Vec<_> =
        connection.prepare(&sql)?.query_map(&*values, episode_row)?.collect::<Result<_, _>>()?;
    let next = (episodes.len() > limit).then(|| episodes[limit - 1].id);
    episodes.truncate(limit);
    Ok(EpisodePage { episodes, next })
}

pub fn transcript(connection: &Connection, id: i64) -> rusqlite::Result<Option<Transcript>> {
    let Some(episode) =
        connection.query_one("SELECT * FROM episodes WHERE id = ?", [id], episode_row).optional()?
    else {
        return Ok(None);
    };
    let mut query = connection.prepare_cached("SELECT * FROM steps WHERE episode = ? ORDER BY number")?;
    let mut steps: Vec<_> = query.query_map([id], step_row)?.collect::<Result<_, _>>()?;
    let reset = steps.extract_if(.., |step| step.number == 0).next();
    Ok(Some(Transcript { episode, reset_observation: reset.and_then(|reset| reset.observation), steps }))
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
        interface: row.get("interface")?,
        isolation: row.get("isolation")?,
        episode_id: row.get("episode_id")?,
        run: row.get("run")?,
        group: row.get("group_label")?,
        step: row.get("trainer_step")?,
        started_at: timestamp(row.get("started_ms")?),
        ended_at: row.get::<_, Option<i64>>("ended_ms")?.map(timestamp),
        outcome: Outcome::ALL.into_iter().find(|known| Some(known.name()) == outcome.as_deref()),
        reward: row.get("reward")?,
        calls: row.get("calls")?,
        reason: row.get("reason")?,
        decoy: row.get("decoy")?,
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
    })
}

fn from_json<T: DeserializeOwned>(text: String) -> rusqlite::Result<T> {
    serde_json::from_str(&text)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}

fn timestamp(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}
