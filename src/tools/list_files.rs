//! The tool that lists a task's files.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{TypedTool, pages};
use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, OtherNames, Reach, Reply};

/// List the task's files.
#[derive(Deserialize, JsonSchema)]
pub struct ListFiles {}

#[async_trait]
impl TypedTool for ListFiles {
    const NAME: &str = "list_files";
    const IS_QUICK: bool = true;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::Nothing;
    const OTHER_NAMES: Option<OtherNames> =
        Some(OtherNames { tool: &["ls", "list_files", "dir", "files"], parameters: &[] });

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Reply::done(pages::list(context.files)).into())
    }
}
