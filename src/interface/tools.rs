//! The `tools` interface, whose action is a tool call. An episode with native tools has this format in
//! every interface.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::format::{Format, NoMoreState};
use super::native;
use crate::episode::{Action, Briefing, Episode, Toolbox};
use crate::task::{self, Reply, Task, ToolCall};
use crate::tools::Lenient;

pub struct Tools;

#[derive(Serialize, JsonSchema)]
pub struct Observation {
    task_id: String,
    /// The task after a reset; the tool's result after a step.
    output: String,
    /// False when the call was mistaken or its script failed.
    ok: bool,
    calls_left: u32,
    /// After a reset with `native_tools`: the tools, as OpenAI's function schemas.
    // It must be absent otherwise: OpenEnv's MCP client drops the other fields of an observation that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Vec<Value>>,
}

impl Format for Tools {
    const NAME: &str = "tools";
    type Action = Lenient<ToolCall>;
    type Observation = Observation;
    type State = NoMoreState;

    fn toolbox(task: &Task, tools: &task::Tools, seed: u64, plain_names: bool) -> Option<Toolbox> {
        Some(Toolbox::for_seed(task, tools.clone(), seed, plain_names))
    }

    fn translate(action: Lenient<ToolCall>) -> Action {
        native::read_action(&action)
    }

    fn brief(episode: &Episode, briefing: Briefing) -> Observation {
        let toolbox = episode.toolbox();
        Observation {
            task_id: episode.task().id.clone(),
            ok: true,
            output: briefing.text,
            calls_left: episode.calls_left(),
            tools: toolbox.is_native().then(|| native::function_schemas(toolbox)),
        }
    }

    fn observe(episode: &Episode, _: &Value, reply: Reply) -> Observation {
        Observation {
            task_id: episode.task().id.clone(),
            ok: reply.is_ok(),
            output: episode.with_score(reply.into_text()),
            calls_left: episode.calls_left(),
            tools: None,
        }
    }

    fn logged_call(action: &Value) -> Option<ToolCall> {
        native::read_call(action).ok()
    }

    fn logged_task(observation: &Value) -> Option<String> {
        let output = observation["output"].as_str()?;
        if observation["tools"].is_array() {
            Some(output.to_owned())
        } else {
            Briefing::without_tools(output)
        }
    }
}
