//! A model's turn with native tool calls.

use serde_json::{Value, json};

use super::completion::Completion;
use crate::interface::parse_json;

/// The turn as later requests repeat it.
pub fn message_of(completion: &Completion, turn: usize) -> Value {
    let mut message = json!({"role": "assistant", "content": completion.text});
    for (field, value) in &completion.reasoning_fields {
        message[field] = value.clone();
    }
    let mut calls = completion.tool_calls.clone();
    for (number, call) in calls.iter_mut().enumerate() {
        call["type"] = json!("function");
        // A result must name its call, and some endpoints give no id.
        if call["id"].as_str().is_none_or(str::is_empty) {
            call["id"] = json!(format!("call{turn:03}{number:02}"));
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

pub fn calls_of(message: &Value) -> &[Value] {
    message["tool_calls"].as_array().map_or(&[], Vec::as_slice)
}

pub fn action_of(call: &Value) -> Value {
    json!({"name": call["function"]["name"], "arguments": call["function"]["arguments"]})
}

/// Endpoints parse the calls of earlier turns, and refuse a request that has a broken one. The model would then
/// lose its episode where it should only lose a call.
pub fn fit_to_send(mut message: Value) -> Value {
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        if call["function"]["name"].as_str().is_none_or(str::is_empty) {
            call["function"]["name"] = json!("unnamed");
        }
        let arguments = &call["function"]["arguments"];
        let is_whole = |text: &str| serde_json::from_str(text).is_ok_and(|read: Value| read.is_object());
        if !arguments.is_object() && !arguments.as_str().is_some_and(is_whole) {
            let read = arguments.as_str().and_then(|text| parse_json(text.as_bytes()).ok());
            call["function"]["arguments"] =
                json!(read.filter(Value::is_object).unwrap_or(json!({})).to_string());
        }
    }
    message
}

/// The reasoning and the rest of a text that the endpoint has not taken apart. A template may open the tag itself.
pub fn split_thinking(text: &str) -> (Option<&str>, &str) {
    match text.split_once("</think>") {
        Some((thinking, rest)) => (Some(thinking.trim().trim_start_matches("<think>").trim()), rest.trim()),
        None => (None, text),
    }
}
