//! The tool that runs a shell command.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Lenient, TypedTool};
use crate::sandbox::{Need, RunnerError, SHELL_LIMITS};
use crate::task::{Context, Effect, Files, KEPT_OUTPUT_BYTES, Reach, Reply};
use crate::text::source_text;

const MAX_OUTPUT_CHARS: usize = 10_000;
/// The kernel takes no longer argument than 128 KiB.
const MAX_COMMAND_BYTES: usize = 100_000;
const SHELLS: [&str; 5] = ["bash", "sh", "/bin/bash", "/bin/sh", "/usr/bin/bash"];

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
    #[schemars(extend("contentMediaType" = "text/x-shellscript"), description = format!(
        "The command, as one string of at most {MAX_COMMAND_BYTES} bytes. Output past {MAX_OUTPUT_CHARS} \
         characters is cut in the middle."
    ))]
    command: Lenient<String>,
}

#[async_trait]
impl TypedTool for Bash {
    const NAME: &str = "bash";
    const NEED: Option<Need> = Some(Need::Shell);
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::RunsShell;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("ls")])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let is_runnable = |command: &String| {
            !command.trim().is_empty() && command.len() <= MAX_COMMAND_BYTES && !command.contains('\0')
        };
        let Some(command) = command_text(&self.command).filter(is_runnable) else {
            let remedy = format!(
                "The command must be one string, not a list, of 1 to {MAX_COMMAND_BYTES} bytes with no NUL."
            );
            return Ok(Reply::mistake("command is not usable", remedy).into());
        };
        let command = format!("{}{command}", context.shell_preamble);
        let shell = context.sandbox.shell().await?;
        let finished = shell.run(&command, context.files, context.folder, KEPT_OUTPUT_BYTES).await?;
        Ok(Reply::of_program(finished, MAX_OUTPUT_CHARS).into())
    }
}

/// A list could be lines or a program's arguments, so it is read only where it is plain which.
fn command_text(command: &Value) -> Option<String> {
    let is_one_of = |word: &Value, words: &[&str]| word.as_str().is_some_and(|word| words.contains(&word));
    let text = match command.as_array().map(Vec::as_slice) {
        None => command,
        Some([only]) => only,
        Some([shell, flag, script]) if is_one_of(shell, &SHELLS) && is_one_of(flag, &["-c", "-lc"]) => script,
        Some(_) => return None,
    };
    source_text(text).filter(|_| text.is_string())
}
