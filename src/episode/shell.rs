//! The tools of a workspace with a shell.

use std::sync::Arc;

use serde_json::Value;

use super::clip::clip;
use super::reply::KEPT_BYTES;
use super::{Reply, files};
use crate::sandbox::{FileError, Folder, Shell, Workspace};
use crate::task::{Files, RunnerError, Suite, source_text};

pub const MAX_OUTPUT_CHARS: usize = 10_000;
/// The kernel takes no longer argument than 128 KiB.
const MAX_COMMAND_BYTES: usize = 100_000;
/// What the file tools open.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_ECHOED_CHARS: usize = 100;
const NOT_TEXT: &str = "argument is not text";

/// One episode's workspace, for the length of a call.
pub struct Bench<'a> {
    pub shell: &'a Shell,
    pub files: &'a Files,
    pub folder: &'a mut Folder,
    pub suite: Option<&'a Arc<Suite>>,
}

impl Bench<'_> {
    pub async fn run(&mut self, command: &Value) -> Result<Reply, RunnerError> {
        let is_runnable = |command: &String| {
            !command.trim().is_empty() && command.len() <= MAX_COMMAND_BYTES && !command.contains('\0')
        };
        let Some(command) = source_text(command).filter(is_runnable) else {
            let remedy = format!("The command must be text of 1 to {MAX_COMMAND_BYTES} bytes, with no NUL.");
            return Ok(Reply::mistake("command is not usable", remedy));
        };
        let command = format!("{}{command}", self.suite.map_or("", |suite| &suite.preamble));
        let finished = self.shell.run(&command, self.files, self.folder, KEPT_BYTES).await?;
        Ok(Reply::of_program(finished, MAX_OUTPUT_CHARS))
    }

    pub fn read(&mut self, path: &Value, offset: &Value, offset_name: &str) -> Result<Reply, RunnerError> {
        self.on_file(path, |workspace, path| {
            let page = files::page(&workspace.read(path, MAX_FILE_BYTES)?, offset, offset_name);
            Ok(page.map_or_else(|remedy| Reply::mistake(files::NO_SUCH_FILE, remedy), Reply::done))
        })
    }

    pub fn write(&mut self, path: &Value, content: &Value) -> Result<Reply, RunnerError> {
        // A model that means to write JSON often sends the value itself.
        let text = match content {
            Value::String(text) => text.clone(),
            Value::Object(_) | Value::Number(_) => content.to_string(),
            _ => return Ok(Reply::mistake(NOT_TEXT, "The content must be a string.")),
        };
        self.on_file(path, |workspace, path| {
            workspace.write(path, &text)?;
            Ok(Reply::done(format!("Wrote {} bytes.", text.len())))
        })
    }

    pub fn replace(&mut self, path: &Value, old: &Value, new: &Value) -> Result<Reply, RunnerError> {
        let Some((old, new)) = old.as_str().filter(|old| !old.is_empty()).zip(new.as_str()) else {
            return Ok(Reply::mistake(
                NOT_TEXT,
                "old_str and new_str must be strings, and old_str not empty.",
            ));
        };
        self.on_file(path, |workspace, path| {
            let text = workspace.read(path, MAX_FILE_BYTES)?;
            // From both ends, as two occurrences may overlap.
            let remedy = match (text.find(old), text.rfind(old)) {
                (None, _) => "old_str is not in the file. It must match exactly, spaces included.",
                (first, last) if first != last => {
                    "old_str is in the file more than once. Add the text around it."
                }
                _ => {
                    return workspace
                        .write(path, &text.replacen(old, new, 1))
                        .map(|()| Reply::done("Replaced."));
                }
            };
            Ok(Reply::mistake("text to replace is not unique", remedy))
        })
    }

    fn on_file(
        &mut self,
        path: &Value,
        act: impl FnOnce(&Workspace, &str) -> Result<Reply, FileError>,
    ) -> Result<Reply, RunnerError> {
        let Some(path) = path.as_str().map(str::trim).filter(|path| !path.is_empty()) else {
            return Ok(Reply::mistake(NOT_TEXT, "Name the file, by a path in /app or relative to it."));
        };
        let outcome = self.shell.with_workspace(self.files, self.folder, |workspace| act(workspace, path))?;
        Ok(outcome.unwrap_or_else(|error| {
            Reply::mistake(files::NO_SUCH_FILE, format!("{:?} {error}.", clip(path, MAX_ECHOED_CHARS)))
        }))
    }
}
