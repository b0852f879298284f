//! The tool that runs a script.

use serde_json::Value;

use super::Reply;
use super::reply::KEPT_BYTES;
use crate::sandbox::{Folder, Sandbox};
use crate::task::{Files, RunnerError, source_text};

pub const MAX_SOURCE_CHARS: usize = 4000;
pub const MAX_OUTPUT_CHARS: usize = 1500;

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
    Ok(Reply::of_program(finished, MAX_OUTPUT_CHARS))
}
