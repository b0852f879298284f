//! The tool that reads one of a task's short files whole.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Lenient, TypedTool, pages};
use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, Files, Reach};
use crate::text::clip;

/// A reply must stay under the 1 MiB that older clients can read, whatever files a user's own task has.
const MAX_CHARS: usize = 100_000;

/// Read a whole file.
#[derive(Deserialize, JsonSchema)]
pub struct OpenFile {
    #[schemars(description = format!("The file's name. Text past {MAX_CHARS} characters is cut in the middle."))]
    path: Lenient<String>,
}

#[async_trait]
impl TypedTool for OpenFile {
    const NAME: &str = "read_file";
    const IS_QUICK: bool = true;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::ReadsFile;

    fn example(files: &Files) -> Option<Vec<Value>> {
        Some(vec![json!(pages::shortest_file(files).unwrap_or("..."))])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let text = pages::find(context.files, &self.path).map(|text| clip(text, MAX_CHARS));
        Ok(pages::reply(text).into())
    }
}
