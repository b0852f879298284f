//! Logged episodes as a file, newest first.

mod atif;
mod dialogue;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

pub use dialogue::Dialogue;

use super::{
    ARENA_CHECK_RUN, EpisodeFilter, EpisodeRow, PLAYGROUND_RUN, ReadError, Reader, SCRIPTED_RUN, Transcript,
};
use crate::desks::Catalog;
use crate::interface::native;
use crate::task::Split;

const EPISODES_A_CHUNK: usize = 100;
/// A chunk ends early past this, as one transcript can hold many megabytes.
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// An episode with its steps on each line.
    #[default]
    Jsonl,
    /// An episode on each row, without steps.
    Csv,
    /// For training: `messages` in which each action is JSON text.
    Chat,
    /// For training: `messages` with `tool_calls`, and `tools`.
    ToolCalls,
    /// For training: Harbor's trajectories.
    Atif,
}

impl Format {
    pub fn for_path(path: &Path) -> Self {
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv")) {
            Self::Csv
        } else {
            Self::Jsonl
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Jsonl => "episodes.jsonl",
            Self::Csv => "episodes.csv",
            Self::Chat => "episodes-chat.jsonl",
            Self::ToolCalls => "episodes-tool-calls.jsonl",
            Self::Atif => "episodes-atif.jsonl",
        }
    }

    pub fn media_type(self) -> &'static str {
        if self == Self::Csv { "text/csv; charset=utf-8" } else { "application/jsonl" }
    }
}

/// Why a format for training has no row for an episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    HeldOut,
    Scripted,
    Playground,
    NoReward,
    Pruned,
    UnknownTask,
    NoTurns,
}

impl LeftOut {
    /// Completes "episodes left out, as ...".
    pub fn words(self) -> &'static str {
        match self {
            Self::HeldOut => "they are of the test split, which --split names",
            Self::Scripted => "a script played them, whose run --run names",
            Self::Playground => "they are the playground's, which --run names",
            Self::NoReward => "they have no reward",
            Self::Pruned => "their transcripts were pruned",
            Self::UnknownTask => "their tasks' tools are unknown without --tasks-dir",
            Self::NoTurns => "the model wrote no turn in them",
        }
    }
}

pub struct Export {
    filter: EpisodeFilter,
    format: Format,
    cursor: Option<i64>,
    is_finished: bool,
    pub episodes_written: u64,
    /// How many of those written lack their steps, which were pruned.
    pub episodes_pruned: u64,
    pub episodes_left_out: BTreeMap<LeftOut, u64>,
    /// In the episodes written: those that the model did not write, or that are no tool call.
    pub turns_left_out: usize,
}

impl Export {
    pub fn new(filter: EpisodeFilter, format: Format) -> Self {
        Self {
            filter,
            format,
            cursor: None,
            is_finished: false,
            episodes_written: 0,
            episodes_pruned: 0,
            episodes_left_out: BTreeMap::new(),
            turns_left_out: 0,
        }
    }

    /// The next part of the file, which is whole lines and never empty, or `None` at its end.
    pub fn next_chunk(&mut self, log: &Reader, catalog: &Catalog) -> Result<Option<Vec<u8>>, ReadError> {
        let mut chunk = Vec::new();
        if self.format == Format::Csv && self.cursor.is_none() && !self.is_finished {
            table::write_header(&mut chunk);
        }
        while !self.is_finished && chunk.len() < CHUNK_BYTES {
            let page = log.list_episodes(&self.filter, self.cursor, EPISODES_A_CHUNK)?;
            for episode in &page.episodes {
                if chunk.len() >= CHUNK_BYTES {
                    return Ok(Some(chunk));
                }
                match self.write(episode, log, catalog, &mut chunk)? {
                    Ok(()) => self.episodes_written += 1,
                    Err(why) => *self.episodes_left_out.entry(why).or_default() += 1,
                }
                self.cursor = Some(episode.id);
            }
            self.cursor = page.next;
            self.is_finished = page.next.is_none();
        }
        Ok(if chunk.is_empty() { None } else { Some(chunk) })
    }

    fn write(
        &mut self,
        episode: &EpisodeRow,
        log: &Reader,
        catalog: &Catalog,
        chunk: &mut Vec<u8>,
    ) -> Result<Result<(), LeftOut>, ReadError> {
        if self.format == Format::Csv {
            table::write_row(chunk, episode);
            return Ok(Ok(()));
        }
        if let Some(why) = self.objection(episode).filter(|_| self.format != Format::Jsonl) {
            return Ok(Err(why));
        }
        let line = match log.transcript(episode.id)? {
            Some(transcript) if self.format == Format::Jsonl => {
                self.episodes_pruned += u64::from(episode.pruned);
                Ok(json!(transcript))
            }
            Some(transcript) => self.row_for_training(&transcript, catalog),
            None => Err(LeftOut::Pruned),
        };
        Ok(line.map(|line| chunk.extend(format!("{line}\n").bytes())))
    }

    /// Why nobody would mean to train on `episode`, unless the filter names it.
    fn objection(&self, episode: &EpisodeRow) -> Option<LeftOut> {
        let is_run_named = self.filter.run().is_some();
        let unnamed_run = episode.run.as_deref().filter(|_| !is_run_named);
        match unnamed_run {
            Some(SCRIPTED_RUN | ARENA_CHECK_RUN) => Some(LeftOut::Scripted),
            Some(_) if episode.episode_id == SCRIPTED_RUN => Some(LeftOut::Scripted),
            Some(PLAYGROUND_RUN) => Some(LeftOut::Playground),
            _ if Split::of(episode.seed) == Split::Test && self.filter.split.is_none() => {
                Some(LeftOut::HeldOut)
            }
            _ => episode.reward.is_none().then_some(LeftOut::NoReward),
        }
    }

    fn row_for_training(&mut self, transcript: &Transcript, catalog: &Catalog) -> Result<Value, LeftOut> {
        let Transcript { episode, reset_observation, steps, .. } = transcript;
        let first = reset_observation.as_ref().ok_or(LeftOut::Pruned)?;
        let dialogue = Dialogue { dialect: episode.dialect(), first, steps };
        let EpisodeRow { id, task_id, outcome, reward, split, seed, run, .. } = episode;
        let mut row = json!({
            "id": id, "task_id": task_id, "outcome": outcome, "reward": reward, "split": split, "seed": seed, "run": run,
        });
        if self.format == Format::Chat {
            let (messages, left_out) = dialogue.as_chat().ok_or(LeftOut::NoTurns)?;
            self.turns_left_out += left_out;
            row["messages"] = messages.into();
            return Ok(row);
        }
        let tools = tools_of(episode, &dialogue, catalog).ok_or(LeftOut::UnknownTask)?;
        let conversation = dialogue.as_conversation().ok_or(LeftOut::NoTurns)?;
        self.turns_left_out += conversation.left_out;
        if self.format == Format::Atif {
            return Ok(atif::trajectory(episode, &conversation, tools, row));
        }
        row["messages"] = conversation.messages().into();
        row["tools"] = tools;
        Ok(row)
    }
}

/// The log has the schemas only of an episode that was played with them.
fn tools_of(episode: &EpisodeRow, dialogue: &Dialogue, catalog: &Catalog) -> Option<Value> {
    if let Some(tools) = dialogue.first.get("tools") {
        return Some(tools.clone());
    }
    let toolbox = episode.toolbox(catalog.get(&episode.task_id)?)?;
    let toolbox = if dialogue.calls_by_plain_names(&toolbox) { toolbox.with_plain_names() } else { toolbox };
    Some(native::function_schemas(&toolbox).into())
}
