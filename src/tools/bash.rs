//! The tool that runs a shell command.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Lenient, TypedTool};
use crate::sandbox::{Need, RunnerError, SHELL_LIMITS};
use crate::task::{Context, Effect, Files, KEPT_OUTPUT_BYTES, Reply};
use crate::text::source_text;

const MAX_OUTPUT_CHARS: usize = 10_000;
/// The kernel takes no longer argument than 128 KiB.
const MAX_COMMAND_BYTES: usize = 100_000;

/// What a command may count on.
pub fn shell_facts() -> String {
    format!(
        "a new bash shell in /app, with Python, numpy, scipy, pandas, astropy, matplotlib, seaborn and \
         jupyter, no network, and {} s",
        SHELL_LIMITS.wall.as_secs()
    )
}

#[derive(Deserialize, JsonSchema)]
#[schemars(description = format!("Run a command. Each gets {}. Files are kept between commands.", shell_facts()))]
pub struct Bash {
    /// The command.
    #[schemars(extend("contentMediaType" = "text/x-shellscript"))]
    command: Lenient<String>,
}

#[async_trait]
impl TypedTool for Bash {
    const NAME: &str = "bash";
    const NEED: Option<Need> = Some(Need::Shell);
    const SHELL_CAN_REPLACE: bool = true;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("ls")])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let is_runnable = |command: &String| {
            !command.trim().is_empty() && command.len() <= MAX_COMMAND_BYTES && !command.contains('\0')
        };
        let Some(command) = source_text(&self.command).filter(is_runnable) else {
            let remedy = format!("The command must be text of 1 to {MAX_COMMAND_BYTES} bytes, with no NUL.");
            return Ok(Reply::mistake("command is not usable", remedy).into());
        };
        let command = format!("{}{command}", context.shell_preamble);
        let shell = context.sandbox.shell().await?;
        let finished = shell.run(&command, context.files, context.folder, KEPT_OUTPUT_BYTES).await?;
        Ok(Reply::of_program(finished, MAX_OUTPUT_CHARS).into())
    }
}
