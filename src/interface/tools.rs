//! The `tools` interface. Its action is the episode's own `ToolCall`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::format::{Format, NoMoreState};
use crate::episode::{Action, Briefing, Episode, Toolbox};
use crate::task::{self, Reply, Task, ToolCall};

pub struct Tools;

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

impl Format for Tools {
    const NAME: &str = "tools";
    type Action = ToolCall;
    type Observation = Observation;
    type State = NoMoreState;

    fn toolbox(task: &Task, tools: &task::Tools, seed: u64, plain_names: bool) -> Option<Toolbox> {
        Some(Toolbox::for_seed(task, tools.clone(), seed, plain_names))
    }

    fn translate(call: ToolCall) -> Action {
        Action::Call(call)
    }

    fn brief(episode: &Episode, briefing: Briefing) -> Observation {
        Self::observe(episode, &Value::Null, Reply::done(briefing.with_tools))
    }

    fn observe(episode: &Episode, action: &Value, reply: Reply) -> Observation {
        Observation {
            task_id: episode.task().id.clone(),
            ok: reply.mistake.is_none(),
            output: if action.is_null() { reply.output } else { episode.with_score(reply.into_text()) },
            calls_left: episode.calls_left(),
        }
    }

    fn logged_call(action: &Value) -> Option<(&str, Map<String, Value>)> {
        let arguments =
            if action["args"].is_null() { Map::new() } else { action["args"].as_object()?.clone() };
        Some((action["tool"].as_str()?, arguments))
    }
}
