//! The tool that reads a file a page at a time: one of the task's own or, beside a shell, any in the workspace.

use async_trait::async_trait;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::pages::{self, MAX_READ_CHARS};
use super::workspace::{MAX_FILE_BYTES, on_file, path_description};
use super::{Lenient, TypedTool};
use crate::sandbox::{Need, RunnerError};
use crate::task::{Context, Effect, Files, OtherNames, Reach};

fn description(max_chars: usize) -> String {
    format!("Read up to {max_chars} characters of a file, from a line number.")
}

fn name_the_workspace(schema: &mut Schema) {
    if let Some(description) = schema.pointer_mut("/properties/path/description") {
        *description = json!(path_description());
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(description = description(MAX_CHARS))]
pub struct ReadFile<const MAX_CHARS: usize = MAX_READ_CHARS> {
    /// The file's path.
    path: Lenient<String>,
    /// The line to start at, from 1.
    #[serde(default)]
    #[schemars(extend("minimum" = 1))]
    offset: Lenient<u32>,
}

/// As `ReadFile`, but it sees what the shell has written.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(description = description(MAX_READ_CHARS), transform = name_the_workspace)]
pub struct ReadWorkspaceFile(ReadFile);

#[async_trait]
impl<const MAX_CHARS: usize> TypedTool for ReadFile<MAX_CHARS> {
    const NAME: &str = "read_file";
    const IS_QUICK: bool = true;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::ReadsFile;
    const OTHER_NAMES: Option<OtherNames> = Some(OtherNames {
        tool: &["read", "cat", "open_file", "view_file"],
        parameters: &[&["path", "file", "filename"], &["offset", "start_line", "from_line"]],
    });

    fn example(files: &Files) -> Option<Vec<Value>> {
        Some(vec![json!(pages::shortest_file(files).unwrap_or("...")), json!(1)])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let text = pages::find(context.files, &self.path);
        let page =
            text.and_then(|text| pages::page(text, &self.offset, context.parameter_names[1], MAX_CHARS));
        Ok(pages::reply(page).into())
    }
}

#[async_trait]
impl TypedTool for ReadWorkspaceFile {
    const NAME: &str = <ReadFile>::NAME;
    const NEED: Option<Need> = Some(Need::Shell);
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::ReadsFile;

    fn example(files: &Files) -> Option<Vec<Value>> {
        <ReadFile>::example(files)
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let ReadFile { path, offset } = self.0;
        let offset_name = context.parameter_names[1];
        on_file(context, &path, |workspace, path| {
            let text = workspace.read(path, MAX_FILE_BYTES)?;
            Ok(pages::reply(pages::page(&text, &offset, offset_name, MAX_READ_CHARS)))
        })
        .await
    }
}
