//! Reads clients' JSON, and words what is wrong with it as OpenEnv's own server does.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::text::clip;

/// An error must itself stay under the 1 MiB that older clients can read.
const MAX_ECHOED_CHARS: usize = 1000;
/// serde_json takes an object with this key for a number, and fails if it is none.
const NUMBER_KEY: &str = "$serde_json::private::Number";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Invalid {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub loc: Vec<String>,
    pub msg: String,
    pub input: Box<Value>,
}

impl Invalid {
    pub fn new(kind: &'static str, field: Option<&str>, msg: impl ToString, input: Value) -> Self {
        let is_short = input.to_string().len() <= MAX_ECHOED_CHARS;
        Self {
            kind,
            loc: field.iter().map(|field| clip(field, MAX_ECHOED_CHARS)).collect(),
            msg: clip(&msg.to_string(), MAX_ECHOED_CHARS),
            input: Box::new(if is_short { input } else { "[too long to repeat]".into() }),
        }
    }

    pub fn inside(mut self, field: &str) -> Self {
        self.loc.insert(0, field.to_owned());
        self
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.loc.last() {
            Some(field) => write!(formatter, "{field}: {}", self.msg),
            None => formatter.write_str(&self.msg),
        }
    }
}

/// Reads an object as `T`. Only the fields of `T` itself are named in errors.
pub fn validate<T: DeserializeOwned>(value: &Value) -> Result<T, Invalid> {
    if !value.is_object() {
        return Err(Invalid::new("dict_type", None, "expected a JSON object", value.clone()));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let message = error.inner().to_string();
        if let Some(field) = message.strip_prefix("missing field `") {
            return Invalid::new("missing", field.strip_suffix('`'), "Field required", value.clone());
        }
        let kind = if message.starts_with("unknown field") { "extra_forbidden" } else { "value_error" };
        let field = error.path().iter().next().map(ToString::to_string);
        let input = field.as_ref().and_then(|field| value.get(field)).unwrap_or(value).clone();
        Invalid::new(kind, field.as_deref(), message, input)
    })
}

/// Reads JSON as Python's `json.dumps` writes it, with bare `NaN` and `Infinity` and with lone
/// surrogates. Refusing those would let an agent turn a wrong answer into an error, which trainers discard.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    // An unclosed string matches too, or each constant in it would cost another search to its end.
    static STRING_OR_CONSTANT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s-u)"(?:[^"\\]|\\.)*"?|NaN|-?Infinity"#));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?is-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.")
    });
    let mend_escape =
        |escape: &Captures| if escape.get(1).is_some() { b"\\ufffd".to_vec() } else { escape[0].to_vec() };
    let mend = |token: &Captures| match &token[0] {
        string if serde_json::from_slice::<String>(string).is_ok_and(|text| text == NUMBER_KEY) => {
            b"\"$\"".to_vec()
        }
        string @ [b'"', ..] => ESCAPE.replace_all(string, mend_escape).into_owned(),
        // Also how a data frame spells a gap.
        b"NaN" => b"null".to_vec(),
        constant => [b"\"", constant, b"\""].concat(),
    };
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_slice(&STRING_OR_CONSTANT.replace_all(bytes, mend)))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pythons_dialect_is_read_and_other_text_is_left_alone() {
        let sent = br#"[NaN, -Infinity, "NaN \" NaN", "\ud83d", "\ud83d\ude00", "\\ud83d"]"#;
        assert_eq!(
            parse_json(sent).unwrap(),
            json!([null, "-Infinity", "NaN \" NaN", "\u{fffd}", "😀", "\\ud83d"])
        );
        assert_eq!(parse_json(br#"{"\u0024serde_json::private::Number": "x"}"#).unwrap(), json!({"$": "x"}));
        assert!(parse_json(b"[nan]").is_err() && parse_json(b"{").is_err());
    }
}
