//! What a trainer that speaks plain JSON tells a model, and how it ends an episode.

use serde_json::{Value, json};

use super::Interface;
use crate::task::{END_EPISODE, ToolCall};

pub fn system_prompt(action_schema: &Value) -> String {
    format!("Reply with one JSON object, and nothing else, that fits this schema: {action_schema}")
}

/// Ends the episode, and grades what the workspace holds.
pub fn finish_action(interface: Interface) -> Value {
    match interface {
        Interface::Tools => json!(ToolCall::end_episode()),
        Interface::Terminal => json!({"action_type": "evaluate"}),
        Interface::Evidence => json!({"action": "finish"}),
        Interface::Manager => json!({"command": END_EPISODE}),
    }
}
