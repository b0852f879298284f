//! How one call ended, and when two calls ended alike.

use serde::Deserialize;
use serde_json::Value;

const FLOAT_TOLERANCE: f64 = 1e-9;

/// The names are the ones that `harness.py` writes.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Returned(Value),
    RaisedValueError,
    /// Holds the exception, which no comparison looks at.
    RaisedAnotherError(String),
    NotPlainData,
}

impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Returned(left), Self::Returned(right)) => same_data(left, right),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// `Value` compares numbers by their text, which would part 2 from 2.0. Expected numbers are small
/// enough for a float to hold exactly.
fn same_data(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left
            .as_f64()
            .zip(right.as_f64())
            .is_some_and(|(left, right)| (left - right).abs() <= FLOAT_TOLERANCE),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_data(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| same_data(left, right)))
        }
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn returned(json: &str) -> Outcome {
        Outcome::Returned(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn number_form_and_key_order_do_not_matter() {
        assert_eq!(returned(r#"{"a": [2, 0.5], "b": 0}"#), returned(r#"{"b": -0.0, "a": [2.0, 5e-1]}"#));
    }

    #[test]
    fn everything_else_does() {
        let values = [
            "1",
            "1.001",
            "1e999",
            "true",
            r#""1""#,
            "null",
            "[]",
            "[1]",
            "[1, 2]",
            "[2, 1]",
            "{}",
            r#"{"a": 1}"#,
            r#"{"b": 1}"#,
        ];
        for (index, left) in values.iter().enumerate() {
            assert_ne!(returned(left), Outcome::RaisedValueError);
            for right in &values[index + 1..] {
                assert_ne!(returned(left), returned(right));
            }
        }
    }
}
