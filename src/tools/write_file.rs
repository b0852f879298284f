//! The tool that writes a file in the shell's workspace.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::workspace::{NOT_TEXT, on_file};
use super::{Lenient, TypedTool};
use crate::sandbox::{Need, RunnerError};
use crate::task::{Context, Effect, Files, Reach, Reply};

/// Write a file.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// The file's path, in /app or /tmp. Folders on the way are made.
    path: Lenient<String>,
    /// Its whole text.
    #[schemars(extend("contentMediaType" = "text/plain"))]
    content: Lenient<String>,
}

#[async_trait]
impl TypedTool for WriteFile {
    const NAME: &str = "write_file";
    const NEED: Option<Need> = Some(Need::Shell);
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::WritesFile;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("solve.py"), json!("...")])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let text = match self.content.into_value() {
            Value::String(text) => text,
            // A model that means to write JSON often sends the value itself.
            value @ (Value::Object(_) | Value::Number(_)) => value.to_string(),
            _ => return Ok(Reply::mistake(NOT_TEXT, "The content must be a string.").into()),
        };
        on_file(context, &self.path, |workspace, path| {
            workspace.write(path, &text)?;
            Ok(Reply::done(format!("Wrote {} bytes.", text.len())))
        })
        .await
    }
}
