//! The `tools` interface. Its action is the episode's own `ToolCall`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::episode::{Episode, Reply};

// OpenEnv's MCP client drops the other fields of any observation with a `tools` or `tool_name` key.
#[derive(Serialize, JsonSchema)]
pub struct Observation {
    task_id: String,
    /// The task after a reset; the tool's result after a step.
    output: String,
    /// False when the call was mistaken or its script failed.
    ok: bool,
    calls_left: u32,
}

impl Observation {
    pub fn new(episode: &Episode, Reply { output, mistake, .. }: Reply) -> Self {
        Self {
            task_id: episode.task().id.clone(),
            output,
            ok: mistake.is_none(),
            calls_left: episode.calls_left(),
        }
    }
}
