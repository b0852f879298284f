//! What the log is told, and the SQL that stores it.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};
use serde_json::json;
use tokio::sync::oneshot;

use super::episodes::from_json;
use super::{Cause, Report, groups};
use crate::episode::Ending;
use crate::task::Split;

#[derive(Clone, Debug)]
pub struct EpisodeStart {
    pub task_id: String,
    pub family_version: u32,
    pub seed: u64,
    pub plain_names: bool,
    pub interface: &'static str,
    pub isolation: String,
    pub episode_id: String,
    pub run: Option<String>,
    pub group: Option<String>,
    pub trainer_step: Option<u32>,
    pub started_ms: i64,
}

/// An episode's place in the log.
#[derive(Debug)]
pub struct Entry {
    pub id: i64,
    pub start: EpisodeStart,
    /// Set once any of its records is lost, so that it is counted once.
    pub(super) missed: AtomicBool,
}

impl Entry {
    pub(super) fn new(id: i64, start: EpisodeStart) -> Self {
        Self { id, start, missed: AtomicBool::new(false) }
    }
}

#[derive(Debug)]
pub struct Step {
    /// 0 is the reset.
    pub number: u32,
    pub started_ms: i64,
    pub duration: Duration,
    pub action_json: Option<String>,
    pub mistake: Option<&'static str>,
    /// The observation as JSON and the reward, or the error that the client got.
    pub result: Result<(String, f64), String>,
    pub report: Option<Box<Report>>,
}

pub enum Record {
    Start,
    Step(Step),
    /// Dropping the record tells the sender that the writer is done with it.
    End {
        ending: Ending,
        calls: u32,
        ended_ms: i64,
        _settled: oneshot::Sender<()>,
    },
}

impl Record {
    /// Roughly the memory that it holds while queued.
    pub fn bytes(&self) -> usize {
        let Self::Step(Step { action_json, report, result: Ok((text, _)) | Err(text), .. }) = self else {
            return size_of::<Self>() + size_of::<Entry>();
        };
        let reported = report.iter().flat_map(|report| [&report.reply, &report.reasoning, &report.detail]);
        size_of::<Self>()
            + reported.chain([action_json]).flatten().map(String::len).sum::<usize>()
            + text.len()
    }

    pub fn write(&self, entry: &Entry, connection: &Connection) -> rusqlite::Result<()> {
        match self {
            Self::Start => insert_episode(entry, connection),
            Self::Step(step) => insert_step(entry.id, step, connection),
            Self::End { ending, calls, ended_ms, .. } => {
                // Its start may have been lost.
                if !connection.prepare_cached("SELECT 1 FROM episodes WHERE id = ?")?.exists([entry.id])? {
                    insert_episode(entry, connection)?;
                }
                let mut update = connection.prepare_cached(
                    "UPDATE episodes
                     SET ended_ms = ?, outcome = ?, reward = ?, calls = ?, reason = ?, decoy = ?, answer = ?,
                         cause = ?, completion_tokens = ?, context_tokens = ?
                     WHERE id = ?",
                )?;
                let Ending { outcome, reward, reason, decoy, answer } = ending;
                let report = last_report(entry.id, connection)?;
                update.execute(params![
                    ended_ms,
                    outcome.name(),
                    reward,
                    calls,
                    reason,
                    decoy,
                    answer,
                    report.as_ref().and_then(|report| Cause::of(*outcome, report.cutoff)).map(Cause::name),
                    report.as_ref().map(|report| report.completion_tokens),
                    report.as_ref().map(|report| report.context_tokens),
                    entry.id
                ])?;
                connection.prepare_cached("INSERT INTO uncounted VALUES (?)")?.execute([entry.id]).map(drop)
            }
        }
    }
}

fn last_report(episode: i64, connection: &Connection) -> rusqlite::Result<Option<Report>> {
    let mut query = connection
        .prepare_cached("SELECT report FROM steps WHERE episode = ? ORDER BY number DESC LIMIT 1")?;
    let report = query.query_row([episode], |row| row.get::<_, Option<String>>(0)).optional()?;
    report.flatten().map(from_json).transpose()
}

fn insert_episode(entry: &Entry, connection: &Connection) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO episodes (id, task_id, family_version, seed, split, plain_names, interface, isolation,
                               episode_id, run, group_label, trainer_step, group_id, started_ms)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let start = &entry.start;
    insert.execute(params![
        entry.id,
        start.task_id,
        start.family_version,
        start.seed.to_string(),
        Split::of(start.seed).name(),
        start.plain_names,
        start.interface,
        start.isolation,
        start.episode_id,
        start.run,
        start.group,
        start.trainer_step,
        groups::join(entry, connection)?,
        start.started_ms,
    ])?;
    Ok(())
}

fn insert_step(episode: i64, step: &Step, connection: &Connection) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO steps (episode, number, started_ms, duration_us, mistake, action, observation, reward, error,
                            report)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let duration_us = i64::try_from(step.duration.as_micros()).unwrap_or(i64::MAX);
    let (observation, reward) = step.result.as_ref().ok().map(|(json, reward)| (json, reward)).unzip();
    let error = step.result.as_ref().err();
    insert.execute(params![
        episode,
        step.number,
        step.started_ms,
        duration_us,
        step.mistake,
        step.action_json,
        observation,
        reward,
        error,
        step.report.as_ref().map(|report| json!(report).to_string()),
    ])?;
    Ok(())
}

/// Ends the episodes that a server which was killed left open, at the time of their last step.
pub fn abandon_open_episodes(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction()?;
    transaction.execute_batch(
        "INSERT INTO uncounted SELECT id FROM episodes WHERE outcome IS NULL;
         UPDATE episodes SET
             outcome = 'abandoned',
             reason = 'the server stopped',
             ended_ms = ifnull((SELECT max(steps.started_ms) FROM steps WHERE episode = id), started_ms),
             calls = (SELECT count(*) FROM steps WHERE episode = id AND number > 0 AND error IS NULL)
         WHERE outcome IS NULL;",
    )?;
    transaction.commit()
}
