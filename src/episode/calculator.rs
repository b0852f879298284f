//! The tool that evaluates an expression or sums a list.

use serde_json::Value;

use super::{Reply, calc};

pub fn run(expression: &Value, numbers: &Value) -> Reply {
    // A client with fixed fields sends the one that it does not mean as empty.
    let expression = Some(expression).filter(|given| !given.is_null() && *given != "");
    let numbers = Some(numbers)
        .filter(|given| !given.is_null() && given.as_array().is_none_or(|list| !list.is_empty()));
    let result = match (expression, numbers) {
        (Some(Value::String(expression)), None) => calc::evaluate(expression),
        (Some(Value::Number(number)), None) => calc::evaluate(number.as_str()),
        (None, Some(Value::Array(numbers))) => calc::sum(numbers),
        _ => {
            let remedy = "calc needs either \"expression\", as text, or \"numbers\", a list to sum.";
            return Reply::mistake("missing argument", remedy);
        }
    };
    result.map_or_else(|error| Reply::mistake("calculation refused", error.to_string()), Reply::done)
}
