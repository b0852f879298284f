//! Reads an answer as a person would write it, and refuses hedges.

mod number;
#[cfg(test)]
mod tests;
mod typesetting;
pub(super) mod wrapping;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub(super) use number::sole_number;
pub use number::{Unit, Unreadable};
use number::{exact_integer, qualifies, words_of};
use wrapping::{bare, plain};

use super::compare::{Compare, Reader};
use crate::task::{Decoy, Files, Instance, Solution};
use crate::text::pattern;

/// Longer text is no plain answer. Refusing it early bounds the cost of reading.
pub(super) const MAX_ANSWER_BYTES: usize = 2000;
/// Keeps a decimal that lies exactly on the tolerance from falling outside it in binary. It is a
/// fraction of the value, or it would swallow a tiny p-value whole.
const FLOAT_SLACK: f64 = 1e-13;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnswerType {
    Number {
        tolerance: Tolerance,
        unit: Unit,
    },
    /// Exact, and never read through a float.
    Integer,
    /// Exact, but for letter case, surrounding quotes and a closing full stop.
    Text,
    /// Whole numbers in any order.
    IntegerSet,
    /// An exact label that ends in digits, then a number: `M17 54.3` or `1 23.45`.
    Labelled {
        tolerance: Tolerance,
        unit: Unit,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Absolute(f64),
    /// A fraction of the expected value.
    Relative(f64),
    /// Whichever of the two is wider.
    Either {
        relative: f64,
        absolute: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Number(f64),
    Integer(i128),
    Text(String),
    IntegerSet(BTreeSet<i128>),
    Labelled(String, f64),
}

impl Instance {
    /// A question with one right answer.
    pub fn question(
        instruction: String,
        files: Files,
        answer_type: AnswerType,
        answer: impl ToString,
        decoys: Vec<Decoy>,
    ) -> Self {
        let answer = answer.to_string();
        Self::new(instruction, files, Compare::new(answer_type, &answer), Solution::answer(answer), decoys)
    }
}

impl Reader for AnswerType {
    type Reading = Reading;

    fn read_answer(&self, answer: &Value) -> Result<Reading, String> {
        self.read(answer).map_err(|unreadable| unreadable.to_string())
    }

    fn compare(&self, given: &Reading, expected: &Reading, margin: f64) -> Option<String> {
        let agrees = self.with_tolerance_times(margin).agree(given, expected);
        if agrees { None } else { Some("differs from the expected answer".into()) }
    }

    fn explain(&self, answer: &Value, expected: &Reading) -> Option<String> {
        Some(self.contrast(&self.read(answer).ok()?, expected))
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => write!(formatter, "{value:?}"),
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Text(text) => write!(formatter, "{text:?}"),
            Self::IntegerSet(values) => write!(formatter, "{values:?}"),
            Self::Labelled(label, value) => write!(formatter, "{label} {value:?}"),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The shortest spelling of an `f32` hides the rounding of a product.
        match *self {
            Self::Absolute(distance) => write!(formatter, "{}", distance as f32),
            Self::Relative(fraction) => write!(formatter, "{}%", (100.0 * fraction) as f32),
            Self::Either { relative, absolute } => {
                write!(formatter, "{} or {}", Self::Relative(relative), Self::Absolute(absolute))
            }
        }
    }
}

impl Tolerance {
    fn allows(self, value: f64, expected: f64) -> bool {
        let allowed = match self {
            Self::Absolute(distance) => distance,
            Self::Relative(fraction) => fraction * expected.abs(),
            Self::Either { relative, absolute } => absolute.max(relative * expected.abs()),
        };
        (value - expected).abs() <= allowed + FLOAT_SLACK * allowed.max(expected.abs())
    }

    fn times(self, factor: f64) -> Self {
        match self {
            Self::Absolute(distance) => Self::Absolute(distance * factor),
            Self::Relative(fraction) => Self::Relative(fraction * factor),
            Self::Either { relative, absolute } => {
                Self::Either { relative: relative * factor, absolute: absolute * factor }
            }
        }
    }
}

impl AnswerType {
    pub(super) fn with_tolerance_times(mut self, factor: f64) -> Self {
        if let Self::Number { tolerance, .. } | Self::Labelled { tolerance, .. } = &mut self {
            *tolerance = tolerance.times(factor);
        }
        self
    }

    pub(super) fn agree(self, reading: &Reading, expected: &Reading) -> bool {
        match (self, reading, expected) {
            (Self::Number { tolerance, .. }, Reading::Number(value), Reading::Number(right)) => {
                tolerance.allows(*value, *right)
            }
            (
                Self::Labelled { tolerance, .. },
                Reading::Labelled(label, value),
                Reading::Labelled(right_label, right),
            ) => label == right_label && tolerance.allows(*value, *right),
            _ => reading == expected,
        }
    }

    /// For the owner: both values as they were read, and how far apart they may be.
    pub(super) fn contrast(self, given: &Reading, expected: &Reading) -> String {
        let mut text = format!("got {given}, expected {expected}");
        if let Self::Number { tolerance, .. } | Self::Labelled { tolerance, .. } = self {
            text += &format!(" within {tolerance}");
        }
        if let (Reading::IntegerSet(given), Reading::IntegerSet(expected)) = (given, expected) {
            text += &format!("; missing {:?}, extra {:?}", expected - given, given - expected);
        }
        text
    }

    pub(super) fn read(self, answer: &Value) -> Result<Reading, Unreadable> {
        let parts: Vec<&Value> = match answer {
            Value::Array(items) => items.iter().collect(),
            Value::Object(fields) => match Vec::from_iter(fields)[..] {
                [(key, value)] => return self.read_under_key(key, value),
                [one, other] if matches!(self, Self::Labelled { .. }) => return self.read_fields(one, other),
                _ => fields.values().collect(),
            },
            _ => return self.read_text(scalar_text(answer)?),
        };
        match (self, parts.as_slice()) {
            (_, [only]) => self.read(only),
            (Self::Labelled { .. }, [_, _]) => self.read_text(&joined(&parts)?),
            (Self::IntegerSet, _) if answer.is_array() => self.read_text(&joined(&parts)?),
            _ => Err(Unreadable("is not a single value")),
        }
    }

    /// A key only names the value, unless it is a label, another answer, a hedge or another unit.
    fn read_under_key(self, key: &str, value: &Value) -> Result<Reading, Unreadable> {
        if matches!(self, Self::Labelled { .. }) && key.ends_with(|last: char| last.is_ascii_digit()) {
            return self.read_text(&format!("{key} {}", scalar_text(value)?));
        }
        self.check_key(key)?;
        self.read(value)
    }

    /// A label and a number under a key each. Their order counts only where neither key nor value tells them apart.
    fn read_fields(self, one: (&String, &Value), other: (&String, &Value)) -> Result<Reading, Unreadable> {
        let likeness_to_label = |(key, value): (&String, &Value)| {
            let is_code = value.as_str().is_some_and(|text| text.starts_with(char::is_alphabetic));
            (key.to_lowercase().contains("order"), is_code)
        };
        let is_swapped = likeness_to_label(other) > likeness_to_label(one);
        let ((label_key, label), (number_key, number)) = if is_swapped { (other, one) } else { (one, other) };
        self.check_key(label_key)?;
        self.check_key(number_key)?;
        self.read_text(&joined(&[label, number])?)
    }

    fn check_key(self, key: &str) -> Result<(), Unreadable> {
        let key = key.to_lowercase();
        let words = Vec::from_iter(words_of(&key));
        if key.trim().parse::<f64>().is_ok() || words.iter().any(|word| word.len() > 1 && qualifies(word)) {
            return Err(Unreadable("is qualified by its key"));
        }
        match self {
            Self::Number { unit, .. } | Self::Labelled { unit, .. } if unit.is_ruled_out_by_key(&words) => {
                Err(Unreadable("is in another unit"))
            }
            _ => Ok(()),
        }
    }

    fn read_text(self, text: &str) -> Result<Reading, Unreadable> {
        if text.len() > MAX_ANSWER_BYTES {
            return Err(Unreadable("is too long"));
        }
        // Two lists side by side would read as one.
        if self == Self::IntegerSet && text.matches("\\boxed").count() > 1 {
            return Err(Unreadable("holds more than one list"));
        }
        let text = bare(&plain(text)).to_lowercase();
        if text.is_empty() {
            return Err(Unreadable("is empty"));
        }
        match self {
            Self::Number { unit, .. } => float(&text, unit).map(Reading::Number),
            Self::Integer => exact_integer(&sole_number(&text, Unit::None)?).map(Reading::Integer),
            Self::Text => Ok(Reading::Text(text)),
            Self::IntegerSet => integer_set(&text).map(Reading::IntegerSet),
            Self::Labelled { unit, .. } => labelled(&text, unit),
        }
    }
}

fn scalar_text(value: &Value) -> Result<&str, Unreadable> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.as_str()),
        _ => Err(Unreadable("is neither text nor a number")),
    }
}

fn joined(parts: &[&Value]) -> Result<String, Unreadable> {
    Ok(parts.iter().map(|part| scalar_text(part)).collect::<Result<Vec<_>, _>>()?.join(" "))
}

fn float(text: &str, unit: Unit) -> Result<f64, Unreadable> {
    // A table has thousands of cells, and nearly all are this plain.
    let value = match text.parse() {
        Ok(plain) if text.ends_with(|last: char| last.is_ascii_digit()) => Some(plain),
        _ => sole_number(text, unit)?.parse().ok(),
    };
    value.filter(|value: &f64| value.is_finite()).ok_or(Unreadable("is not a finite number"))
}

fn integer_set(text: &str) -> Result<BTreeSet<i128>, Unreadable> {
    text.split(|letter: char| letter.is_whitespace() || ",;:[](){}#\"'".contains(letter))
        .filter(|word| !["", "and", "cue", "cues"].contains(word))
        .map(exact_integer)
        .collect::<Result<_, _>>()
        .map_err(|_| Unreadable("is not a list of whole numbers"))
}

fn labelled(text: &str, unit: Unit) -> Result<Reading, Unreadable> {
    // The label may be a float's spelling of a whole number, but 1.9 is never 1.
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?s)\A((?:[^0-9.+−-]*[^a-z0-9.+−-])?)([a-z]*[0-9]+)(?:\.0+)?(?:st|nd|th)?[\s,;:=("'](.*)\z"#,
        )
    });
    let parts = LABEL.captures(text).ok_or(Unreadable("is not a label and a number"))?;
    let orders = [("zero order", "0"), ("first order", "1"), ("second order", "2")];
    if orders.into_iter().any(|(words, order)| text.contains(words) && parts[2] != *order) {
        return Err(Unreadable("names two orders"));
    }
    let value = float(&format!("{} {}", &parts[1], &parts[3]), unit)?;
    Ok(Reading::Labelled(parts[2].to_owned(), value))
}
