//! Writes the Python text of an instance.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::case::Example;
use super::outcome::Outcome;

/// Hidden calls pass arguments by position, so a parameter's name is free.
pub const FORMAT: &str = "Answer with the whole corrected utils.py as text, not a diff: all of its \
    functions, with their names and the order of their parameters unchanged, using only the standard \
    library.";

const RAISES_HELPER: &str = include_str!("raises_helper.py");

/// Joins top-level blocks, each of which ends in a newline.
pub fn module(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().collect::<Vec<_>>().join("\n\n")
}

/// Replaces each placeholder, in code and docstring alike, with its value in `constants`.
pub fn fill_in(template: &str, constants: &Value) -> String {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Z][A-Z_]+").expect("the pattern is a valid constant"));
    let replacement =
        |found: &Captures| constants.get(&found[0]).map_or_else(|| found[0].to_owned(), literal);
    PLACEHOLDER.replace_all(template, replacement).into_owned()
}

/// A script of plain assertions, which importing it runs.
pub fn test_file(examples: &[Example]) -> String {
    let assertions: String = examples.iter().map(assertion).collect();
    if examples.iter().any(|(_, case)| case.outcome == Outcome::RaisedValueError) {
        format!("{RAISES_HELPER}\n\nimport utils\n\n{assertions}")
    } else {
        format!("import utils\n\n{assertions}")
    }
}

fn assertion((name, case): &Example) -> String {
    let arguments = items(case.arguments.as_array().expect("arguments are drawn as a tuple"));
    match &case.outcome {
        Outcome::Returned(value) => format!("assert utils.{name}({arguments}) == {}\n", literal(value)),
        _ => format!("assert raises_value_error(utils.{name}, {arguments})\n"),
    }
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(_) | Value::String(_) => value.to_string(),
        Value::Array(values) => format!("[{}]", items(values)),
        Value::Object(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{key:?}: {}", literal(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

fn items(values: &[Value]) -> String {
    values.iter().map(literal).collect::<Vec<_>>().join(", ")
}
