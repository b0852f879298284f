//! An episode in OpenEnv's dialect of MCP, in any interface: its tools, and their results.

use serde_json::{Value, json};

use super::native;
use crate::episode::{Episode, Toolbox};
use crate::task::{Reply, ToolCall, ToolSpec};
use crate::text::clip;

const STEP_KEYS: [&str; 4] = ["type", "tool_name", "arguments", "metadata"];

pub fn is_list_tools(action: &Value) -> bool {
    is_step(action, "list_tools")
}

pub fn is_call_tool(action: &Value) -> bool {
    is_step(action, "call_tool")
}

/// An interface's own action stays its own, whatever `type` it carries.
fn is_step(action: &Value, kind: &str) -> bool {
    action["type"] == kind
        && action.as_object().is_some_and(|fields| fields.keys().all(|key| STEP_KEYS.contains(&key.as_str())))
}

/// The step that stands for a `tools/call`.
pub fn call_tool(name: &str, arguments: Option<&Value>) -> Value {
    json!({"type": "call_tool", "tool_name": name, "arguments": arguments})
}

pub(super) fn read_call(action: &Value) -> Result<ToolCall, Reply> {
    let tool = action["tool_name"].as_str().unwrap_or_default().to_owned();
    Ok(ToolCall { tool, args: native::read_arguments(&action["arguments"])? })
}

/// Each name once. Where two tools share one, it requires only what both do.
pub fn tools(sets: impl IntoIterator<Item = Toolbox>) -> Vec<Value> {
    let mut listed = Vec::<ToolSpec>::new();
    for set in sets {
        for spec in set.specs() {
            match listed.iter_mut().find(|known| known.name == spec.name) {
                None => listed.push(spec),
                Some(known) if known.input_schema["required"] != spec.input_schema["required"] => {
                    known.input_schema["required"] = json!([]);
                }
                Some(_) => {}
            }
        }
    }
    listed.iter().map(|spec| json!(spec)).collect()
}

/// The observation of a `list_tools` step, which spells one key otherwise.
pub fn observe_tools(tools: Vec<Value>) -> Value {
    let respell = |tool: Value| json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]});
    json!({"tools": Vec::from_iter(tools.into_iter().map(respell))})
}

pub(super) fn observe(episode: &Episode, action: &Value, reply: Reply, reward: f64) -> Value {
    let error_type = match reply.mistake {
        Some("unknown tool") => Some("tool_not_found"),
        Some("missing argument" | "wrong argument") => Some("invalid_args"),
        _ => None,
    };
    let (is_error, text) = (!reply.is_ok(), episode.with_score(reply.into_text()));
    let progress =
        json!({"calls_left": episode.calls_left(), "reward": reward, "done": episode.ending().is_some()});
    json!({
        "tool_name": clip(action["tool_name"].as_str().unwrap_or_default(), 100),
        "result": {
            "content": [{"type": "text", "text": text}],
            "structured_content": progress,
            "data": text,
            "is_error": is_error,
        },
        "error": error_type.map(|error_type| json!({"error_type": error_type, "message": text})),
    })
}

pub(super) fn logged_output(observation: &Value) -> Option<(String, bool)> {
    let result = observation.get("result")?;
    Some((result["data"].as_str()?.to_owned(), result["is_error"] == false))
}
