//! Which of a model's replies are actions.

use serde_json::{Value, json};

use crate::interface::{Interface, finish_action};
use crate::text::clip;

const MAX_ECHOED_CHARS: usize = 60;

/// The action, or what is wrong with the reply.
pub fn read_reply(reply: &str, interface: Interface, schema: &Value) -> Result<Value, String> {
    let mut value: Value = serde_json::from_str(reply.trim())
        .map_err(|error| format!("the reply is not bare JSON ({error})"))?;
    if value == json!({"finish": true}) {
        return Ok(finish_action(interface));
    }
    if value["action"].is_object() && value.as_object().is_some_and(|fields| fields.len() == 1) {
        value = value["action"].take();
    }
    match find_violation(&value, schema, "the reply") {
        Some(violation) => Err(violation),
        None => Ok(value),
    }
}

/// Says how `value` breaks `schema`, if it does.
///
/// The server would take most of these as mistakes that cost a call, but the trainer ends the episode.
/// This knows only the keywords that the interfaces use; a test holds them to that.
fn find_violation(value: &Value, schema: &Value, name: &str) -> Option<String> {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    if let Some(wanted) = schema["type"].as_str().filter(|&wanted| wanted != kind) {
        return Some(format!("{name} has the type {kind}, not {wanted}"));
    }
    if schema["enum"].as_array().is_some_and(|choices| !choices.contains(value)) {
        return Some(format!("{name} is not one of {}", schema["enum"]));
    }
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(field) = required.find(|&field| value.get(field).is_none()) {
        return Some(format!("{name} lacks {field:?}"));
    }
    match value {
        Value::Array(items) => items
            .iter()
            .find_map(|item| find_violation(item, &schema["items"], &format!("an item of {name}"))),
        Value::Object(fields) => fields.iter().find_map(|(field, value)| {
            find_violation(
                value,
                &schema["properties"][field],
                &format!("{:?}", clip(field, MAX_ECHOED_CHARS)),
            )
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_understood(schema: &Value) {
        for (keyword, value) in schema.as_object().unwrap() {
            match keyword.as_str() {
                "title" | "description" | "default" | "format" | "enum" | "required" => {}
                "type" => assert!(value.is_string() && value != "integer", "{schema}"),
                "additionalProperties" => assert_eq!(value, true),
                "items" => assert_understood(value),
                "properties" => value.as_object().unwrap().values().for_each(assert_understood),
                other => panic!("`find_violation` does not know {other}"),
            }
        }
    }

    #[test]
    fn every_keyword_of_every_action_schema_is_checked() {
        Interface::ALL.into_iter().for_each(|interface| assert_understood(&interface.schemas().action));
    }

    #[test]
    fn a_reply_must_fit_its_interfaces_schema() {
        use Interface::*;
        let read = |interface: Interface, reply| read_reply(reply, interface, &interface.schemas().action);
        for (interface, reply, fault) in [
            (Tools, "[]", "the reply has the type array, not object"),
            (Tools, r#"{"args": {}}"#, r#"the reply lacks "tool""#),
            (Tools, r#"{"finish": false}"#, r#"the reply lacks "tool""#),
            (Tools, r#"{"action": {"tool": "a"}, "why": ""}"#, r#"the reply lacks "tool""#),
            (Tools, r#"{"tool": "a", "args": null}"#, r#""args" has the type null, not object"#),
            (
                Evidence,
                r#"{"action": "Open"}"#,
                r#""action" is not one of ["open","calc","submit","finish"]"#,
            ),
            (
                Evidence,
                r#"{"action": "calc", "numbers": [1, "2"]}"#,
                r#"an item of "numbers" has the type string, not number"#,
            ),
        ] {
            assert_eq!(read(interface, reply), Err(fault.to_owned()));
        }
        for (interface, reply, action) in [
            (Tools, "\n {\"tool\": \"a\", \"more\": 1}\r\n", json!({"tool": "a", "more": 1})),
            (Evidence, r#"{"action": "finish"}"#, json!({"action": "finish"})),
            (Evidence, r#"{"action": {"action": "open"}}"#, json!({"action": "open"})),
            (Terminal, r#"{"finish": true}"#, json!({"action_type": "evaluate"})),
        ] {
            assert_eq!(read(interface, reply), Ok(action));
        }
    }
}
