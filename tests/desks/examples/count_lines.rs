//! A new tool. A family gets it with one line: `tool::<CountLines>()` among its tools.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, Reply};
use crate::tools::TypedTool;

/// Count the lines of a file that contain some text.
#[derive(Deserialize, JsonSchema)]
pub struct CountLines {
    /// The file's name.
    path: String,
    /// Every line counts if this is left out.
    #[serde(default)]
    containing: String,
}

#[async_trait]
impl TypedTool for CountLines {
    const NAME: &str = "count_lines";

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let Some(text) = context.files.text(&self.path) else {
            return Ok(Reply::mistake("no such file", "There is no such text file.").into());
        };
        let count = text.lines().filter(|line| line.contains(&self.containing)).count();
        Ok(Reply::done(count.to_string()).into())
    }
}
