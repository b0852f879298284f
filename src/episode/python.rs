//! The tool that runs a script.

use serde_json::Value;

use super::Reply;
use super::clip::clip;
use crate::sandbox::{Folder, Sandbox};
use crate::task::{Files, RunnerError, source_text};

pub const MAX_SOURCE_CHARS: usize = 4000;
pub const MAX_OUTPUT_CHARS: usize = 1500;
/// Enough from each end to fill the output, even once the workspace's long path has become a dot.
const KEPT_BYTES: usize = 1 << 17;

pub async fn run(
    code: &Value,
    files: &Files,
    folder: &mut Folder,
    sandbox: &Sandbox,
) -> Result<Reply, RunnerError> {
    let Some(source) = source_text(code) else {
        return Ok(Reply::mistake("The script must be a string, or a list of lines."));
    };
    let length = source.chars().count();
    if length > MAX_SOURCE_CHARS {
        return Ok(Reply::mistake(format!(
            "The script has {length} characters; the most is {MAX_SOURCE_CHARS}."
        )));
    }
    let finished = sandbox.run_tool(&source, files, folder, KEPT_BYTES).await?;
    let complaint = finished.ending.complaint();
    let mut output = finished.into_text();
    match &complaint {
        None if output.is_empty() => output.push_str("[nothing was printed]"),
        None => {}
        Some(complaint) if output.is_empty() || output.ends_with('\n') => output += &format!("[{complaint}]"),
        Some(complaint) => output += &format!("\n[{complaint}]"),
    }
    Ok(Reply { ok: complaint.is_none(), ..Reply::done(clip(&output, MAX_OUTPUT_CHARS)) })
}
