//! The tool that runs a script.

use serde_json::Value;

use super::Reply;
use super::clip::clip;
use crate::sandbox::{Ending, Folder, Sandbox};
use crate::task::{Files, RunnerError, source_text};

pub const MAX_SOURCE_CHARS: usize = 4000;
pub const MAX_OUTPUT_CHARS: usize = 1500;
/// Enough from each end to fill the output, even once the workspace's long path has become a dot.
const KEPT_BYTES: usize = 1 << 17;
/// The exceptions that are counted by name. A script can invent any number of others.
const EXCEPTIONS: &[&str] = &[
    "AssertionError",
    "AttributeError",
    "EOFError",
    "FileNotFoundError",
    "ImportError",
    "IndentationError",
    "IndexError",
    "KeyError",
    "MemoryError",
    "ModuleNotFoundError",
    "NameError",
    "OverflowError",
    "PermissionError",
    "RecursionError",
    "SyntaxError",
    "TypeError",
    "UnboundLocalError",
    "ValueError",
    "ZeroDivisionError",
];

pub async fn run(
    code: &Value,
    files: &Files,
    folder: &mut Folder,
    sandbox: &Sandbox,
) -> Result<Reply, RunnerError> {
    let Some(source) = source_text(code) else {
        return Ok(Reply::mistake("script is not text", "The script must be a string, or a list of lines."));
    };
    let length = source.chars().count();
    if length > MAX_SOURCE_CHARS {
        return Ok(Reply::mistake(
            "script too long",
            format!("The script has {length} characters; the most is {MAX_SOURCE_CHARS}."),
        ));
    }
    let finished = sandbox.run_tool(&source, files, folder, KEPT_BYTES).await?;
    let (ending, complaint) = (finished.ending, finished.ending.complaint());
    let mut output = finished.into_text();
    let mistake = complaint.is_some().then(|| kind_of_failure(ending, &output));
    match &complaint {
        None if output.is_empty() => output.push_str("[nothing was printed]"),
        None => {}
        Some(complaint) if output.is_empty() || output.ends_with('\n') => output += &format!("[{complaint}]"),
        Some(complaint) => output += &format!("\n[{complaint}]"),
    }
    Ok(Reply { mistake, ..Reply::done(clip(&output, MAX_OUTPUT_CHARS)) })
}

fn kind_of_failure(ending: Ending, output: &str) -> &'static str {
    let last_word = output.lines().last().and_then(|line| line.split(':').next());
    match ending {
        Ending::Stopped(_) => "script hit a limit",
        _ => EXCEPTIONS.iter().find(|&&name| Some(name) == last_word).unwrap_or(&"script failed"),
    }
}
