//! Tool calls as models write them, and tools as OpenAI's function calling lists them.

use serde_json::{Map, Value, json};

use super::parse_json;
use crate::episode::{Action, Toolbox};
use crate::task::{Reply, ToolCall};
use crate::text::clip;

const NAME_KEYS: [&str; 2] = ["tool", "name"];
/// Ours, OpenAI's, Llama's and Anthropic's.
const ARGUMENT_KEYS: [&str; 4] = ["args", "arguments", "parameters", "input"];
/// What an API or OpenEnv's client puts beside a call.
const OTHER_KEYS: [&str; 5] = ["id", "call_id", "index", "type", "metadata"];
const UNREADABLE_KEY: &str = "unreadable";
const MAX_ECHOED_CHARS: usize = 100;

/// Whether `action` is `{name, arguments}` or OpenAI's wrapping of that, which every interface takes.
pub fn is_call(action: &Value) -> bool {
    let belongs =
        |key: &str| ["name", "function"].iter().chain(&ARGUMENT_KEYS).chain(&OTHER_KEYS).any(|it| *it == key);
    unwrapped(action).get("name").is_some()
        && action.as_object().is_some_and(|fields| fields.keys().all(|key| belongs(key)))
}

fn unwrapped(action: &Value) -> &Value {
    action.get("function").filter(|function| function.is_object()).unwrap_or(action)
}

/// The action that stands for one that the server could not take in. `cause` completes "The action is ...".
pub fn unreadable_action(cause: &str) -> Value {
    json!({UNREADABLE_KEY: cause})
}

/// The mistake that `action` is in any interface, if it stands for an unreadable one.
pub(super) fn as_unreadable(action: &Value) -> Option<Reply> {
    let cause = action.as_object().filter(|fields| fields.len() == 1)?.get(UNREADABLE_KEY)?.as_str()?;
    Some(unreadable(format!("The action is {}. Send a smaller one.", clip(cause, MAX_ECHOED_CHARS))))
}

pub(super) fn unreadable(remedy: impl Into<String>) -> Reply {
    Reply::mistake("unreadable action", remedy)
}

/// How many bytes of JSON text reading `action` may have to parse.
pub fn text_bytes(action: &Value) -> usize {
    let texts = ARGUMENT_KEYS.iter().map(|key| &unwrapped(action)[key]).chain([action]);
    texts.filter_map(Value::as_str).map(str::len).sum()
}

pub(super) fn read_action(action: &Value) -> Action {
    read_call(action).map_or_else(Action::Mistaken, Action::Call)
}

/// The call that `action` means, or how to mend it.
pub(super) fn read_call(action: &Value) -> Result<ToolCall, Reply> {
    if let Some(Ok(decoded @ Value::Object(_))) = action.as_str().map(|text| parse_json(text.as_bytes())) {
        return read_call(&decoded);
    }
    let call = unwrapped(action);
    let given = |key: &&str| call.get(key).filter(|value| !value.is_null());
    let Some(Value::String(tool)) = NAME_KEYS.iter().find_map(given) else {
        return Err(unreadable(if is_call(action) {
            "The call's \"name\" must be the name of a tool."
        } else {
            r#"An action is one JSON object that names a tool: {"tool": "...", "args": {...}}."#
        }));
    };
    let args = read_arguments(ARGUMENT_KEYS.iter().find_map(given).unwrap_or(&Value::Null))?;
    Ok(ToolCall { tool: tool.clone(), args })
}

/// An object, or its JSON text.
pub(super) fn read_arguments(arguments: &Value) -> Result<Map<String, Value>, Reply> {
    let mistake = |fault: String| {
        let remedy = "Send them as one whole JSON object, with a key for each parameter.";
        Reply::mistake("wrong argument", format!("The arguments are {fault}. {remedy}"))
    };
    let mut arguments = arguments.clone();
    // A model and its endpoint may each have encoded them.
    for _ in 0..2 {
        let Value::String(text) = &arguments else { break };
        arguments = match parse_json(text.as_bytes()) {
            Ok(decoded) => decoded,
            Err(_) if text.trim().is_empty() => Value::Null,
            Err(error) if error.is_eof() => return Err(mistake("JSON that is cut short".into())),
            Err(error) => return Err(mistake(format!("not valid JSON ({error})"))),
        };
    }
    match arguments {
        Value::Object(arguments) => Ok(arguments),
        // Models write these for a tool that takes nothing.
        Value::Null => Ok(Map::new()),
        Value::Array(items) if items.is_empty() => Ok(Map::new()),
        _ => Err(mistake("not an object".into())),
    }
}

/// The tools under the names that the episode accepts.
pub fn function_schemas(toolbox: &Toolbox) -> Vec<Value> {
    let mut functions = Vec::new();
    for mut spec in toolbox.specs() {
        // The playground chooses a field by this. To a model it is noise, and some endpoints refuse it.
        for parameter in spec.parameter_schemas_mut() {
            parameter.shift_remove("contentMediaType");
        }
        functions.push(json!({
            "type": "function",
            "function": {"name": spec.name, "description": spec.description, "parameters": spec.input_schema},
        }));
    }
    functions
}
