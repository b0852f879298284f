//! Episodes as CSV, without their steps.

use serde_json::{Value, json};

use crate::store::EpisodeRow;

const COLUMNS: [&str; 29] = [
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
    "native_tools",
    "auto_id",
    "conduct",
];

pub fn write_header(chunk: &mut Vec<u8>) {
    write(chunk, COLUMNS.map(String::from));
}

pub fn write_row(chunk: &mut Vec<u8>, episode: &EpisodeRow) {
    let mut fields = json!(episode);
    fields["conduct"] =
        Vec::from_iter(episode.conduct.iter().map(|finding| finding.rule.name())).join(" ").into();
    write(chunk, COLUMNS.map(|column| cell(&fields[column])));
}

fn write(chunk: &mut Vec<u8>, cells: [String; COLUMNS.len()]) {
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
