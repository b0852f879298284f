//! Reads JSON that others wrote, whatever its shape, and makes it safe to print.

use serde_json::Value;

use crate::text::clip;

const MAX_PRINTED_CHARS: usize = 1000;

/// Others' text as one line that cannot steer a terminal.
pub fn printable(text: &str) -> String {
    clip(text, MAX_PRINTED_CHARS).replace(char::is_control, " ")
}

/// A field of a reply, whatever its type. Null is empty.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text),
        other => printable(&other.to_string()),
    }
}

/// The items of a list, and none of anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
