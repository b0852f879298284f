//! The tool that evaluates an expression or sums a list.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::calculator::limits::{MAX_BITS, MAX_CHARS, MAX_DEPTH, MAX_ITEMS};
pub use super::calculator::{SUMMARY, evaluate};
use super::{Lenient, TypedTool, calculator};
use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, Files, Reach, Reply};

#[derive(Deserialize, JsonSchema)]
#[schemars(description = format!("Evaluate an expression, or sum a list given as \"numbers\". {SUMMARY}"))]
pub struct Calc {
    #[serde(default)]
    #[schemars(description = format!(
        "An expression, such as 6 * 7: at most {MAX_CHARS} characters, nested {MAX_DEPTH} deep, with numbers of \
         {MAX_BITS} bits."
    ))]
    expression: Lenient<String>,
    #[serde(default)]
    #[schemars(description = format!("Up to {MAX_ITEMS} numbers to sum, in place of an expression."))]
    #[schemars(extend("items" = {"type": "number"}))]
    numbers: Lenient<Vec<Value>>,
}

#[async_trait]
impl TypedTool for Calc {
    const NAME: &str = "calc";
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::Nothing;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("6 * 7")])
    }

    async fn call(self, _: &mut Context<'_>) -> Result<Effect, RunnerError> {
        // A client with fixed fields sends the one that it does not mean as empty.
        let has_expression = !self.expression.is_null() && *self.expression != "";
        let has_numbers = !self.numbers.is_null() && *self.numbers != json!([]);
        let result = match (&*self.expression, &*self.numbers) {
            (Value::String(expression), _) if has_expression && !has_numbers => evaluate(expression),
            (Value::Number(number), _) if !has_numbers => evaluate(number.as_str()),
            (_, Value::Array(numbers)) if has_numbers && !has_expression => calculator::sum(numbers),
            _ => {
                let remedy = "calc needs either \"expression\", as text, or \"numbers\", a list to sum.";
                return Ok(Reply::mistake("missing argument", remedy).into());
            }
        };
        Ok(match result {
            Ok(value) => Reply::done(value).into(),
            Err(error) => Reply::mistake("calculation refused", error.to_string()).into(),
        })
    }
}
