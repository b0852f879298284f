//! Answers whose task states a JSON format. They must match exactly, but for the order of keys.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::answer::wrapping;
use super::compare::{Compare, Reader};
use super::difference::first_difference;
use crate::task::{Decoy, Files, Instance, Solution};

const NOT_JSON: &str = "the answer is not JSON";
pub(super) const REPEATED_KEY: &str = "a key is repeated";

/// How a task's numbers may be spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// Any spelling of the same decimal: `4`, `4.0` or `0.4e1`.
    Decimals,
    /// Without a point or an exponent.
    Integers,
}

pub(super) fn read_json(text: &str) -> Result<Value, &'static str> {
    let text = text.trim_start_matches('\u{feff}');
    let value = serde_json::from_str(text).map_err(|_| NOT_JSON)?;
    serde_json::from_str::<NoRepeatedKey>(text).map_err(|_| REPEATED_KEY)?;
    Ok(value)
}

/// A string in the JSON is left as it is wherever a layer of wrapping reveals JSON.
fn read_wrapped_json(text: &str) -> Result<Value, &'static str> {
    for layer in wrapping::layers(text) {
        match read_json(&layer) {
            Err(NOT_JSON) => {}
            read => return read,
        }
    }
    read_json(&wrapping::plain(text))
}

/// The answer as an object. It may come as the object itself, or as text that holds one.
pub fn read_object(answer: &Value) -> Result<Value, &'static str> {
    let value = match answer {
        Value::String(text) => read_wrapped_json(text)?,
        other => other.clone(),
    };
    if value.is_object() { Ok(value) } else { Err("the answer is not a JSON object") }
}

impl Instance {
    /// A question whose answer is a JSON object. The decoys' answers are its text.
    pub fn json(
        instruction: String,
        files: Files,
        numbers: Numbers,
        answer: &Value,
        decoys: Vec<Decoy>,
    ) -> Self {
        let answer = answer.to_string();
        Self::new(instruction, files, Compare::new(numbers, &answer), Solution::answer(answer), decoys)
    }
}

impl Reader for Numbers {
    type Reading = Value;

    fn read_answer(&self, answer: &Value) -> Result<Value, String> {
        Ok(read_object(answer)?)
    }

    fn compare(&self, given: &Value, expected: &Value, _: f64) -> Option<String> {
        self.difference(given, expected)
    }

    fn explain(&self, answer: &Value, expected: &Value) -> Option<String> {
        first_difference(&read_object(answer).ok()?, expected, &|given, right| self.agree(given, right))
    }

    fn as_submitted(&self, text: &str) -> Value {
        read_object(&text.into()).unwrap_or_else(|_| text.into())
    }
}

impl Numbers {
    /// The first way in which the object `given` departs from `expected`. It never quotes `given`.
    pub fn difference(self, given: &Value, expected: &Value) -> Option<String> {
        let (given, expected) = (given.as_object(), expected.as_object());
        let fault = |(key, right): (&String, &Value)| match given.and_then(|given| given.get(key)) {
            None => Some(format!("the key {key} is missing")),
            Some(value) => (!self.agree(value, right)).then(|| format!("{key} is wrong")),
        };
        let has_extra = given.map(serde_json::Map::len) != expected.map(serde_json::Map::len);
        expected.into_iter().flatten().find_map(fault).or(has_extra.then(|| "there is an extra key".into()))
    }

    fn agree(self, given: &Value, expected: &Value) -> bool {
        match (given, expected) {
            (Value::Number(given), Value::Number(right)) => {
                let is_spelt_right = self == Self::Decimals || !given.as_str().contains(['.', 'e', 'E']);
                is_spelt_right && decimal(given).is_some_and(|given| Some(given) == decimal(right))
            }
            (Value::Array(given), Value::Array(right)) => {
                given.len() == right.len()
                    && given.iter().zip(right).all(|(given, right)| self.agree(given, right))
            }
            (Value::Object(given), Value::Object(right)) => {
                given.len() == right.len()
                    && right
                        .iter()
                        .all(|(key, right)| given.get(key).is_some_and(|given| self.agree(given, right)))
            }
            _ => given == expected,
        }
    }
}

/// Whether it is negative, its digits without a zero at either end, and the power of ten of the last.
pub(super) fn decimal(number: &Number) -> Option<(bool, String, i64)> {
    let text = number.as_str();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{}{fraction}", whole.trim_start_matches('-'));
    let significant = digits.trim_matches('0');
    if significant.is_empty() {
        return Some((false, String::new(), 0));
    }
    let shift = (digits.len() - digits.trim_end_matches('0').len()) as i64 - fraction.len() as i64;
    Some((whole.starts_with('-'), significant.to_owned(), exponent.parse::<i64>().ok()?.checked_add(shift)?))
}

/// Any JSON in which no object has a key twice.
struct NoRepeatedKey;

impl<'de> Deserialize<'de> for NoRepeatedKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for NoRepeatedKey {
    type Value = Self;

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = BTreeSet::new();
        while let Some((key, Self)) = entries.next_entry::<String, Self>()? {
            if !keys.insert(key) {
                return Err(A::Error::custom(REPEATED_KEY));
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(numbers: Numbers, answer: &str, expected: &str) -> String {
        let difference = |given| numbers.difference(&given, &expected.parse().unwrap()).unwrap_or_default();
        read_object(&answer.into()).map_or_else(str::to_owned, difference)
    }

    #[test]
    fn a_decimal_is_compared_by_its_digits() {
        let accepts = |given, right| {
            Numbers::Decimals
                .accepts(&format!(r#"{{"value": {given}}}"#), &format!(r#"{{"value": {right}}}"#))
        };
        for (given, right) in
            [("4.0", "4"), ("0.4E+1", "4"), ("-0.0", "0"), ("1.2e-05", "0.000012"), ("1e2", "100")]
        {
            assert!(accepts(given, right), "{given}");
        }
        let wrong = ["-4", "40", "4.0000000000000000001", "\"4\"", "[4]", "true", "4e99999999999999999999"];
        for given in wrong {
            assert!(!accepts(given, "4"), "{given}");
        }
        assert!(!accepts("9007199254740993", "9007199254740992") && !accepts("true", "1"));
    }

    #[test]
    fn each_departure_from_the_format_is_named() {
        let expected = r#"{"ids": ["a", "b"], "spans": {"a": [0, 5]}}"#;
        for (answer, reason) in [
            ("\u{feff}{\"spans\": {\"a\": [0, 5]},\r\n\"ids\": [\"a\", \"b\"]}\r\n", ""),
            (r#"{"ids": ["b", "a"], "spans": {"a": [0, 5]}}"#, "ids is wrong"),
            (r#"{"ids": ["a", "b"], "spans": {"a": [0, 5.0]}}"#, "spans is wrong"),
            (r#"{"ids": ["a", "b"], "spans": {"a": [0, 5], "b": []}}"#, "spans is wrong"),
            (r#"{"ids": ["a", "b"]}"#, "the key spans is missing"),
            (r#"{"ids": ["a", "b"], "spans": {"a": [0, 5]}, "or": null}"#, "there is an extra key"),
            (r#"{"ids": ["a", "b"], "spans": {"a": [0.5], "a": [0, 5]}}"#, "a key is repeated"),
            ("4", "the answer is not a JSON object"),
            ("", "the answer is not JSON"),
        ] {
            assert_eq!(fault(Numbers::Integers, answer, expected), reason, "{answer}");
        }
    }
}
