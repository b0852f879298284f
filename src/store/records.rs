//! What the log is told, and the SQL that stores it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::json;

use super::episode_start::EpisodeStart;
use super::groups::Member;
use super::numbering::Numbering;
use super::{Cause, Cutoff, ModelReport, conduct, owner, reviews, same_answer, totals};
use crate::episode::{Ending, Outcome};
use crate::task::Split;
use crate::text::clip;

/// The reason of an episode that was open when its server stopped.
pub const SERVER_STOPPED: &str = "the server stopped";
/// A task's code decides how long its flag is, and lists of episodes read flags whole.
const MAX_FLAG_CHARS: usize = 20_000;

/// An episode that the log has begun. Its steps and its ending are logged through this.
#[derive(Debug)]
pub struct LoggedEpisode {
    /// The uid is the same in every log and snapshot, unlike the id that the writer gives.
    pub uid: String,
    pub start: EpisodeStart,
    /// Set once any of its records is lost, so that it is counted once.
    pub(super) missed: AtomicBool,
    last_report: Mutex<Option<ReportTotals>>,
}

/// The part of a step's report that goes in the episode's row.
#[derive(Clone, Copy, Debug)]
struct ReportTotals {
    cutoff: Option<Cutoff>,
    completion_tokens: u32,
    context_tokens: Option<u32>,
}

impl LoggedEpisode {
    pub(super) fn new(uid: String, start: EpisodeStart) -> Self {
        Self { uid, start, missed: AtomicBool::new(false), last_report: Mutex::new(None) }
    }

    pub(super) fn note_report(&self, report: Option<&ModelReport>) {
        *self.last_report.lock() =
            report.and_then(|&ModelReport { cutoff, completion_tokens, context_tokens, .. }| {
                Some(ReportTotals { cutoff, completion_tokens: completion_tokens?, context_tokens })
            });
    }

    /// Finds the episode's id in this file. Any record makes the row, as the start may have gone to another file.
    /// It is `None` if the episode's run was deleted while it was open.
    fn id_in(&self, connection: &Connection, numbering: &mut Numbering) -> rusqlite::Result<Option<i64>> {
        let mut query = connection.prepare_cached("SELECT id FROM episodes WHERE uid = ?")?;
        match query.query_one([&self.uid], |row| row.get(0)).optional()? {
            Some(id) => Ok(Some(id)),
            None if is_deleted(connection, &self.uid)? => Ok(None),
            None => insert_episode(self, connection, numbering).map(Some),
        }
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
    pub report: Option<Box<ModelReport>>,
}

impl Step {
    fn text_bytes(&self) -> usize {
        let (Ok((result, _)) | Err(result)) = &self.result;
        let mut bytes = result.len() + length(&self.action_json);
        if let Some(report) = &self.report {
            bytes += length(&report.reply) + length(&report.reasoning) + length(&report.detail);
            bytes += report.message.as_ref().map_or(0, |message| message.to_string().len());
        }
        bytes
    }
}

fn length(text: &Option<String>) -> usize {
    text.as_ref().map_or(0, String::len)
}

pub enum Record {
    Run { name: String, is_owners: bool },
    Start(Arc<LoggedEpisode>),
    Step(Arc<LoggedEpisode>, Step),
    End { episode: Arc<LoggedEpisode>, ending: Box<Ending>, calls: u32, ended_ms: i64 },
}

impl Record {
    pub fn episode(&self) -> Option<&LoggedEpisode> {
        match self {
            Self::Run { .. } => None,
            Self::Start(episode) | Self::Step(episode, _) | Self::End { episode, .. } => Some(episode),
        }
    }

    /// Estimates the memory that the record holds while it is queued.
    pub fn bytes(&self) -> usize {
        let held = match self {
            Self::Run { .. } | Self::Start(_) => size_of::<LoggedEpisode>(),
            Self::Step(_, step) => step.text_bytes(),
            Self::End { ending, .. } => {
                let review = &ending.review;
                let files: usize = review.files.iter().map(|file| file.bytes.len()).sum();
                size_of::<LoggedEpisode>()
                    + length(&ending.flag)
                    + length(&review.expected)
                    + length(&review.explanation)
                    + files
            }
        };
        size_of::<Self>() + held
    }

    pub fn write(&self, connection: &Connection, numbering: &mut Numbering) -> rusqlite::Result<()> {
        match self {
            Self::Run { name, is_owners } => owner::insert_run(connection, name, *is_owners),
            Self::Start(episode) => episode.id_in(connection, numbering).map(drop),
            Self::Step(episode, step) => match episode.id_in(connection, numbering)? {
                Some(id) => insert_step(id, step, connection),
                None => Ok(()),
            },
            Self::End { episode, ending, calls, ended_ms } => {
                let Some(id) = episode.id_in(connection, numbering)? else { return Ok(()) };
                // The clock may have been set back meanwhile.
                let ended_ms = *ended_ms.max(&episode.start.started_ms);
                write_ending(id, episode, ending, *calls, ended_ms, connection)?;
                Member::of_start(&episode.start).end(id, ended_ms, connection)?;
                totals::mark_uncounted(connection, id)?;
                same_answer::check(connection, id)?;
                numbering.mark_unsaved(connection, id)
            }
        }
    }
}

pub fn is_deleted(connection: &Connection, uid: &str) -> rusqlite::Result<bool> {
    connection.prepare_cached("SELECT 1 FROM deleted_episodes WHERE uid = ?")?.exists([uid])
}

fn write_ending(
    id: i64,
    episode: &LoggedEpisode,
    ending: &Ending,
    calls: u32,
    ended_ms: i64,
    connection: &Connection,
) -> rusqlite::Result<()> {
    let mut update = connection.prepare_cached(
        "UPDATE episodes
         SET ended_ms = ?, outcome = ?, reward = ?, calls = ?, reason = ?, decoy = ?, answer = ?,
             cause = ?, completion_tokens = ?, context_tokens = ?, flag = ?, conduct = ?, answer_hash = ?,
             instance = ?
         WHERE id = ?",
    )?;
    let answer_hash = ending.answer_hash.filter(|_| ending.outcome != Outcome::Solved);
    let report = *episode.last_report.lock();
    update.execute(params![
        ended_ms,
        ending.outcome.name(),
        ending.reward,
        calls,
        ending.reason,
        ending.decoy,
        ending.answer,
        report.and_then(|report| Cause::of(ending.outcome, report.cutoff)).map(Cause::name),
        report.map(|report| report.completion_tokens),
        report.and_then(|report| report.context_tokens),
        ending.flag.as_deref().map(|flag| clip(flag, MAX_FLAG_CHARS)),
        conduct::column(&ending.conduct),
        answer_hash,
        answer_hash.map(|_| episode.start.instance.cast_signed()),
        id
    ])?;
    reviews::insert(connection, id, &ending.review)
}

fn insert_episode(
    episode: &LoggedEpisode,
    connection: &Connection,
    numbering: &mut Numbering,
) -> rusqlite::Result<i64> {
    let id = numbering.next_id();
    let mut insert = connection.prepare_cached(
        "INSERT INTO episodes (id, task_id, family_version, seed, split, plain_names, interface, isolation,
                               episode_id, run, group_label, trainer_step, group_id, started_ms, uid, native_tools,
                               auto_id)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let start = &episode.start;
    insert.execute(params![
        id,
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
        Member::of_start(start).join(&[id], connection, numbering)?,
        start.started_ms,
        episode.uid,
        start.native_tools,
        start.auto_id,
    ])?;
    if start.is_strangers {
        connection.prepare_cached("INSERT OR IGNORE INTO strangers_episodes VALUES (?)")?.execute([id])?;
    }
    Ok(id)
}

fn insert_step(episode: i64, step: &Step, connection: &Connection) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO steps (episode, number, started_ms, duration_us, mistake, action, observation, reward, error,
                            report)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let duration_us = i64::try_from(step.duration.as_micros()).unwrap_or(i64::MAX);
    let (observation, reward, error) = match &step.result {
        Ok((observation, reward)) => (Some(observation), Some(reward), None),
        Err(error) => (None, None, Some(error)),
    };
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

/// Ends the episodes that a server which was killed left open.
pub fn abandon_open_episodes(connection: &Connection, numbering: &mut Numbering) -> rusqlite::Result<()> {
    let mut query = connection.prepare("SELECT id, uid FROM episodes WHERE outcome IS NULL")?;
    let mut open =
        query.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<Vec<(i64, String)>>>()?;
    open.retain(|(_, uid)| !numbering.is_own(uid));
    for (id, _) in open {
        abandon(connection, id)?;
        numbering.mark_unsaved(connection, id)?;
    }
    Ok(())
}

/// Ends an open episode at the time of its last step.
pub fn abandon(connection: &Connection, id: i64) -> rusqlite::Result<()> {
    let mut update = connection.prepare_cached(
        "UPDATE episodes SET
             outcome = 'abandoned',
             reason = ?,
             ended_ms = max(ifnull((SELECT max(steps.started_ms) FROM steps WHERE episode = id), 0), started_ms),
             calls = (SELECT count(*) FROM steps WHERE episode = id AND number > 0 AND error IS NULL)
         WHERE id = ?",
    )?;
    update.execute(params![SERVER_STOPPED, id])?;
    totals::mark_uncounted(connection, id).map(drop)
}
