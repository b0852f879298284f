//! The tool that runs a script.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Lenient, TypedTool};
use crate::sandbox::{Need, RunnerError, SCRIPT_CPU_S};
use crate::task::{Context, Effect, Files, KEPT_OUTPUT_BYTES, OtherNames, Reach, Reply};
use crate::text::source_text;

#[derive(Deserialize, JsonSchema)]
#[schemars(description = format!(
    "Run a Python script in their folder, in a new process. It may write new files, not change the task's. \
     Standard library only, no subprocesses; at most {MAX_SOURCE_CHARS} characters of code, \
     {MAX_OUTPUT_CHARS} of output and {SCRIPT_CPU_S} s of CPU."
))]
pub struct Python<const MAX_SOURCE_CHARS: usize = 4000, const MAX_OUTPUT_CHARS: usize = 1500> {
    /// The script.
    #[schemars(extend("contentMediaType" = "text/x-python"))]
    code: Lenient<String>,
}

#[async_trait]
impl<const MAX_SOURCE_CHARS: usize, const MAX_OUTPUT_CHARS: usize> TypedTool
    for Python<MAX_SOURCE_CHARS, MAX_OUTPUT_CHARS>
{
    const NAME: &str = "python";
    const NEED: Option<Need> = Some(Need::Scripts);
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::RunsPython;
    const OTHER_NAMES: Option<OtherNames> = Some(OtherNames {
        tool: &["python", "run_python", "py", "exec_code", "sandbox"],
        parameters: &[&["code", "source", "script", "program"]],
    });

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("print(6 * 7)")])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let Some(source) = source_text(&self.code) else {
            let remedy = "The script must be a string, or a list of lines.";
            return Ok(Reply::mistake("script is not text", remedy).into());
        };
        let length = source.chars().count();
        if length > MAX_SOURCE_CHARS {
            let remedy = format!("The script has {length} characters; the most is {MAX_SOURCE_CHARS}.");
            return Ok(Reply::mistake("script too long", remedy).into());
        }
        let finished =
            context.sandbox.run_tool(&source, context.files, context.folder, KEPT_OUTPUT_BYTES).await?;
        Ok(Reply::of_program(finished, MAX_OUTPUT_CHARS).into())
    }
}
