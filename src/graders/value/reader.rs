//! Reads an answer as the type of the value that it is compared with.

use serde_json::{Map, Number, Value};

use super::splitting::{fields, items};
use super::texts::matching_layer;
use super::units::Units;
use crate::graders::answer::wrapping::{bare, plain, unmarked, unmarked_collection};
use crate::graders::answer::{MAX_ANSWER_BYTES, Unit, Unreadable, sole_number};
use crate::graders::difference::first_difference;
use crate::graders::json::decimal;
use crate::text::text_of;

#[derive(Clone, Debug)]
pub struct ValueReader {
    /// How far any number in the answer may be off.
    tolerance: Option<f64>,
    units: Units,
}

impl ValueReader {
    /// A number may carry a unit that `question` names.
    pub fn new(question: &str, tolerance: Option<f64>) -> Self {
        Self { tolerance, units: Units::named_in(question) }
    }

    /// Whether `answer` is `expected`, with the tolerance `margin` times as wide.
    pub fn accepts(&self, answer: &Value, expected: &Value, margin: f64) -> bool {
        self.read_like(answer, expected).is_ok_and(|given| self.agree(&given, expected, margin))
    }

    /// `answer` as a value of the same type as `model`.
    pub fn read_like(&self, answer: &Value, model: &Value) -> Result<Value, Unreadable> {
        match (model, answer) {
            (Value::Object(model), _) => self.read_object(answer, model),
            // An interface whose answers are objects can only send `{"answer": ...}`.
            (_, Value::Object(fields)) if fields.len() == 1 => {
                self.read_like(fields.values().next().unwrap_or_default(), model)
            }
            (Value::Array(model), _) => self.read_list(answer, model),
            (_, Value::Array(items)) if items.len() == 1 => self.read_like(&items[0], model),
            (Value::String(model), Value::Array(_)) if model.starts_with('[') => Ok(text_of(answer).into()),
            (_, Value::Array(_) | Value::Object(_)) => Err(Unreadable("is not a single value")),
            (Value::Null, _) => read_word(answer, &[("null", Value::Null), ("none", Value::Null)]),
            (_, Value::Null) => Err(Unreadable("is empty")),
            (Value::Bool(_), _) => {
                let words = [("true", true), ("yes", true), ("false", false), ("no", false)];
                read_word(answer, &words.map(|(word, truth)| (word, truth.into())))
            }
            (Value::Number(_), _) => self.read_number(&text_of(answer)).map(Value::Number),
            (Value::String(model), _) => Ok(read_text(&text_of(answer), model).into()),
        }
    }

    /// `given` is what `read_like` made of an answer.
    pub fn agree(&self, given: &Value, expected: &Value, margin: f64) -> bool {
        match (given, expected) {
            (Value::Number(given), Value::Number(expected)) => self.numbers_agree(given, expected, margin),
            (Value::String(given), Value::String(expected)) => matching_layer(given, expected).is_some(),
            (Value::Array(given), Value::Array(expected)) => {
                given.len() == expected.len()
                    && given.iter().zip(expected).all(|(given, expected)| self.agree(given, expected, margin))
            }
            (Value::Object(given), Value::Object(expected)) => {
                let has = |(key, expected)| {
                    given.get::<String>(key).is_some_and(|given| self.agree(given, expected, margin))
                };
                given.len() == expected.len() && expected.iter().all(has)
            }
            _ => given == expected,
        }
    }

    /// For the owner: where `given`, which `read_like` made of an answer, departs from `expected`.
    pub(super) fn explain(&self, given: &Value, expected: &Value) -> Option<String> {
        let difference = first_difference(given, expected, &|given, right| self.agree(given, right, 1.0))?;
        Some(match self.tolerance {
            Some(distance) => format!("{difference} (numbers within {distance})"),
            None => difference,
        })
    }

    fn numbers_agree(&self, given: &Number, expected: &Number, margin: f64) -> bool {
        if decimal(given).is_some_and(|given| Some(given) == decimal(expected)) {
            return true;
        }
        let tolerance = match self.tolerance {
            Some(distance) if distance > 0.0 => distance * margin,
            _ if expected.as_str().contains(['.', 'e', 'E']) => 0.0,
            _ => return false,
        };
        given.as_f64().zip(expected.as_f64()).is_some_and(|(given, expected)| {
            (given - expected).abs() <= tolerance + rounding(expected.abs().max(tolerance))
        })
    }

    fn read_number(&self, text: &str) -> Result<Number, Unreadable> {
        if text.len() > MAX_ANSWER_BYTES {
            return Err(Unreadable("is too long"));
        }
        if let Ok(number) = text.parse() {
            return Ok(number);
        }
        let text = bare(&plain(text)).to_lowercase();
        if text.is_empty() {
            return Err(Unreadable("is empty"));
        }
        let numeral = sole_number(&self.units.removed_from(&text)?, Unit::None)?;
        // JSON has no plus sign and no leading zero, but needs a digit before a point.
        let sign = if numeral.starts_with('-') { "-" } else { "" };
        let digits = numeral.trim_start_matches(['+', '-']).trim_start_matches('0');
        let zero = if digits.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "0" };
        format!("{sign}{zero}{digits}").parse().map_err(|_| Unreadable("is not a well-formed number"))
    }

    fn read_list(&self, answer: &Value, model: &[Value]) -> Result<Value, Unreadable> {
        let given = match answer {
            Value::Array(given) => given.clone(),
            Value::String(text) if model.iter().all(Value::is_number) => items(&unmarked(text), model)?,
            Value::String(text) => items(&unmarked_collection(text), model)?,
            Value::Number(_) | Value::Bool(_) => vec![answer.clone()],
            Value::Null | Value::Object(_) => return Err(Unreadable("is not a list")),
        };
        let read = |(index, item): (usize, &Value)| match model.get(index).or(model.last()) {
            Some(model) => self.read_like(item, model),
            None => Ok(item.clone()),
        };
        given.iter().enumerate().map(read).collect()
    }

    fn read_object(&self, answer: &Value, model: &Map<String, Value>) -> Result<Value, Unreadable> {
        let given = match answer {
            Value::Object(given) => given.clone().into_iter().collect(),
            Value::String(text) => fields(&unmarked_collection(text))?,
            _ => return Err(Unreadable("is not an object")),
        };
        let mut read = Map::new();
        for (key, value) in given {
            let known = model
                .get_key_value(&key)
                .or_else(|| model.iter().find(|(known, _)| matching_layer(&key, known).is_some()));
            let (key, value) = match known {
                Some((known, model)) => (known.clone(), self.read_like(&value, model)?),
                None => (key, value),
            };
            if read.insert(key, value).is_some() {
                return Err(Unreadable("repeats a key"));
            }
        }
        Ok(read.into())
    }
}

/// A family's `grade` may compare the result with `==`, so marks and a file's last newline must be off it.
fn read_text(text: &str, model: &str) -> String {
    if text.trim() == model.trim() {
        return model.to_owned();
    }
    matching_layer(text, model).unwrap_or_else(|| text.trim().to_owned())
}

fn read_word(answer: &Value, meanings: &[(&str, Value)]) -> Result<Value, Unreadable> {
    let text = unmarked(&text_of(answer));
    let meaning = meanings.iter().find(|(word, _)| bare(&text).eq_ignore_ascii_case(word));
    meaning.map(|(_, value)| value.clone()).ok_or(Unreadable("is not of the kind that was asked for"))
}

/// How far apart the rounding of floats may leave two ways of computing a number of this size.
fn rounding(size: f64) -> f64 {
    // A trillionth of a large amount of money would be whole dollars.
    (size * 1e-12).min(0.001).max(size * 16.0 * f64::EPSILON)
}
