//! The tool that edits a file in the shell's workspace.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::workspace::{MAX_FILE_BYTES, NOT_TEXT, on_file, path_description};
use super::{Lenient, TypedTool};
use crate::sandbox::{Need, RunnerError};
use crate::task::{Context, Effect, Files, Reply};

const NOT_UNIQUE: &str = "text to replace is not unique";

/// Replace text that occurs once in a file.
#[derive(Deserialize, JsonSchema)]
pub struct StrReplace {
    #[schemars(description = path_description())]
    path: Lenient<String>,
    /// The text to replace, which must match exactly, spaces included.
    #[schemars(extend("contentMediaType" = "text/plain"))]
    old_str: Lenient<String>,
    /// The text to put there.
    #[schemars(extend("contentMediaType" = "text/plain"))]
    new_str: Lenient<String>,
}

#[async_trait]
impl TypedTool for StrReplace {
    const NAME: &str = "str_replace";
    const NEED: Option<Need> = Some(Need::Shell);
    const SHELL_CAN_REPLACE: bool = true;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("solve.py"), json!("..."), json!("...")])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let old = self.old_str.as_str().filter(|old| !old.is_empty());
        let (Some(old), Some(new)) = (old, self.new_str.as_str()) else {
            let remedy = "old_str and new_str must be strings, and old_str not empty.";
            return Ok(Reply::mistake(NOT_TEXT, remedy).into());
        };
        on_file(context, &self.path, |workspace, path| {
            let text = workspace.read(path, MAX_FILE_BYTES)?;
            // A model sees no line ends, and writes `\n`. One that writes `\r` means what it writes.
            let needs_crlf = is_crlf(&text) && !old.contains('\r') && !new.contains('\r');
            let line_end = if needs_crlf { "\r\n" } else { "\n" };
            let (old, new) = (&*old.replace('\n', line_end), &*new.replace('\n', line_end));
            if !text.contains(old) {
                let remedy = if text.replace('\r', "").contains(&old.replace('\r', "")) {
                    r"old_str differs from the file only in its line ends. Write \r\n where the file has it, and \n elsewhere."
                } else {
                    "old_str is not in the file. It must match exactly, spaces included."
                };
                return Ok(Reply::mistake(NOT_UNIQUE, remedy));
            }
            // The search is from both ends, as two occurrences may overlap.
            if text.find(old) != text.rfind(old) {
                let remedy = "old_str is in the file more than once. Add the text around it.";
                return Ok(Reply::mistake(NOT_UNIQUE, remedy));
            }
            workspace.write(path, &text.replacen(old, new, 1))?;
            Ok(Reply::done("Replaced."))
        })
        .await
    }
}

fn is_crlf(text: &str) -> bool {
    text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count()
}
