//! Logged episodes as a file, newest first.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{EpisodeFilter, EpisodeRow, ReadError, Reader, Transcript};
use crate::interface::{Interface, system_prompt};

const EPISODES_A_CHUNK: usize = 100;
/// A chunk ends early past this, as one transcript can hold many megabytes.
const CHUNK_BYTES: usize = 1 << 20;
const CSV_COLUMNS: [&str; 26] = [
    "id",
    "task_id",
    "family_version",
    "seed",
    "split",
    "plain_names",
    "interface",
    "isolation",
    "episode_id",
    "run",
    "group",
    "group_id",
    "step",
    "started_at",
    "ended_at",
    "outcome",
    "reward",
    "calls",
    "reason",
    "decoy",
    "answer",
    "cause",
    "completion_tokens",
    "context_tokens",
    "pruned",
    "flag",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// An episode with its steps on each line.
    #[default]
    Jsonl,
    /// JSONL with `messages` for fine-tuning; only episodes that have a reward and a transcript.
    Chat,
    /// An episode on each row, without steps.
    Csv,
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
            Self::Chat => "episodes-chat.jsonl",
            Self::Csv => "episodes.csv",
        }
    }

    pub fn media_type(self) -> &'static str {
        if self == Self::Csv { "text/csv; charset=utf-8" } else { "application/jsonl" }
    }
}

pub struct Export {
    filter: EpisodeFilter,
    format: Format,
    cursor: Option<i64>,
    is_finished: bool,
    pub episodes_written: u64,
    /// How many of the episodes that the filter matched were pruned.
    pub episodes_pruned: u64,
}

impl Export {
    pub fn new(filter: EpisodeFilter, format: Format) -> Self {
        Self { filter, format, cursor: None, is_finished: false, episodes_written: 0, episodes_pruned: 0 }
    }

    /// The next part of the file, never empty, or `None` at its end.
    pub fn next_chunk(&mut self, log: &Reader) -> Result<Option<Vec<u8>>, ReadError> {
        let mut chunk = Vec::new();
        if self.format == Format::Csv && self.cursor.is_none() && !self.is_finished {
            write_csv(&mut chunk, CSV_COLUMNS.map(String::from));
        }
        while !self.is_finished && chunk.len() < CHUNK_BYTES {
            let page = log.list_episodes(&self.filter, self.cursor, EPISODES_A_CHUNK)?;
            for episode in &page.episodes {
                if chunk.len() >= CHUNK_BYTES {
                    return Ok(Some(chunk));
                }
                self.write(episode, log, &mut chunk)?;
                self.cursor = Some(episode.id);
            }
            self.cursor = page.next;
            self.is_finished = page.next.is_none();
        }
        Ok(if chunk.is_empty() { None } else { Some(chunk) })
    }

    fn write(&mut self, episode: &EpisodeRow, log: &Reader, chunk: &mut Vec<u8>) -> Result<(), ReadError> {
        if episode.pruned {
            self.episodes_pruned += 1;
        }
        if self.format == Format::Csv {
            let fields = json!(episode);
            write_csv(chunk, CSV_COLUMNS.map(|column| cell(&fields[column])));
        } else {
            let line = |transcript| {
                if self.format == Format::Chat { chat(&transcript) } else { Some(json!(transcript)) }
            };
            let Some(line) = log.transcript(episode.id)?.and_then(line) else {
                return Ok(());
            };
            chunk.extend(format!("{line}\n").bytes());
        }
        self.episodes_written += 1;
        Ok(())
    }
}

fn write_csv(chunk: &mut Vec<u8>, cells: [String; CSV_COLUMNS.len()]) {
    csv::Writer::from_writer(chunk).write_record(cells).expect("writing to memory cannot fail");
}

/// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text)
            if text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The conversation that a trainer holds: observations as the user's turns, and actions as the assistant's.
fn chat(Transcript { episode, reset_observation, steps }: &Transcript) -> Option<Value> {
    let message = |role: &str, content: String| json!({"role": role, "content": content});
    let schema = Interface::from_name(&episode.interface)?.schemas().action;
    let mut messages = vec![
        message("system", system_prompt(&schema)),
        message("user", reset_observation.as_ref()?.to_string()),
    ];
    for (action, observation) in
        steps.iter().filter_map(|step| step.action.as_ref().zip(step.observation.as_ref()))
    {
        messages.extend([message("assistant", action.to_string()), message("user", observation.to_string())]);
    }
    // Nothing answers the last observation.
    messages.pop();
    let EpisodeRow { id, task_id, outcome, .. } = episode;
    Some(
        json!({"messages": messages, "id": id, "task_id": task_id, "outcome": outcome, "reward": episode.reward?}),
    )
}
