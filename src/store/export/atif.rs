//! An episode in Harbor's Agent Trajectory Interchange Format.

use serde_json::{Value, json};

use super::dialogue::{AnsweredCall, Conversation, Turn};
use crate::store::EpisodeRow;

const UNKNOWN: &str = "unknown";

/// The format refuses keys that it does not know, so the reward and the instance go in `extra`.
pub fn trajectory(episode: &EpisodeRow, conversation: &Conversation, tools: Value, extra: Value) -> Value {
    let task = json!({"step_id": 1, "timestamp": episode.started_at, "source": "user", "message": conversation.task});
    let turns = (2..).zip(&conversation.turns).map(|(number, turn)| agent_step(number, turn));
    json!({
        "schema_version": "ATIF-v1.8",
        "session_id": format!("episode-{}", episode.id),
        "agent": {"name": episode.run.as_deref().unwrap_or(UNKNOWN), "version": UNKNOWN, "tool_definitions": tools},
        "steps": Vec::from_iter([task].into_iter().chain(turns)),
        "extra": extra,
    })
}

fn agent_step(number: u32, Turn { time, text, reasoning, calls }: &Turn) -> Value {
    let mut step = json!({"step_id": number, "timestamp": time, "source": "agent", "message": text});
    if let Some(reasoning) = reasoning {
        step["reasoning_content"] = json!(reasoning);
    }
    let (mut written, mut results) = (Vec::new(), Vec::new());
    for AnsweredCall { id, call, output } in calls {
        written.push(json!({"tool_call_id": id, "function_name": call.tool, "arguments": call.args}));
        results.push(json!({"source_call_id": id, "content": output}));
    }
    if !calls.is_empty() {
        step["tool_calls"] = written.into();
        step["observation"] = json!({"results": results});
    }
    step
}
