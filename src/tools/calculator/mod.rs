//! The `calc` tool: exact arithmetic on untrusted text.
//!
//! The length of the text bounds the number of operations, and the size of a number bounds the cost of each.

mod error;
mod exact;
mod functions;
mod gcd;
pub(super) mod limits;
mod literal;
mod number;
mod parser;
mod print;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::error::CalcError;
use self::limits::{MAX_CHARS, MAX_ITEMS};
use self::number::Number;
use self::parser::Expression;

pub const SUMMARY: &str = "Exact fractions: + - * / **, abs, min, max, floor, ceil, round(x[, digits]) \
    (ties to even), mod, gcd, lcm, comb, factorial. \
    Approximate: sqrt, exp, log (natural), log10, sin, cos, tan (radians), pi, e.";

pub fn evaluate(expression: &str) -> Result<String, CalcError> {
    if is_too_long(expression) {
        return Err(CalcError::TooLong);
    }
    Ok(print::number(&compute(parser::parse(expression)?)?))
}

/// Adds JSON numbers, and strings that hold a number or a fraction.
pub fn sum(numbers: &[Value]) -> Result<String, CalcError> {
    if numbers.len() > MAX_ITEMS {
        return Err(CalcError::TooManyItems);
    }
    let mut total = Number::integer(0);
    for (index, item) in numbers.iter().enumerate() {
        let in_item = |reason| CalcError::Item { position: index + 1, reason: Box::new(reason) };
        total = total.add(&read_item(item).map_err(in_item)?)?;
    }
    Ok(print::number(&total))
}

fn read_item(item: &Value) -> Result<Number, CalcError> {
    let text = match item {
        Value::Number(number) => number.as_str(),
        Value::String(text) => text,
        _ => return Err(CalcError::NotANumber),
    };
    if is_too_long(text) {
        return Err(CalcError::TooLong);
    }
    literal::fraction(text).map(Number::Exact)
}

fn is_too_long(text: &str) -> bool {
    text.chars().nth(MAX_CHARS).is_some()
}

fn compute(expression: Expression) -> Result<Number, CalcError> {
    match expression {
        Expression::Number(number) => Ok(number),
        Expression::Negated(operand) => Ok(compute(*operand)?.negated()),
        Expression::Chain(first, rest) => rest
            .into_iter()
            .try_fold(compute(*first)?, |left, (operator, right)| operator(&left, &compute(right)?)),
        Expression::Call(function, arguments) => {
            function.call(&arguments.into_iter().map(compute).collect::<Result<Vec<_>, _>>()?)
        }
    }
}
