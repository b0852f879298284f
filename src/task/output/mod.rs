//! A result that the agent leaves in a file, read as its pandas, csv or json code would write it.

mod object;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::Value;

use super::answer::Reading;
use super::{AnswerType, Tolerance, Unit};

#[derive(Clone, Debug, PartialEq)]
pub struct OutputFile {
    /// Relative to the workspace.
    pub path: &'static str,
    shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    /// CSV. The keys tell the rows apart, so their order is free.
    Table { keys: Vec<Field>, values: Vec<Field> },
    /// One flat JSON object.
    Object(Vec<Field>),
    /// One value and nothing else.
    Single(Field),
}

/// A column of a table, or a key of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    answer_type: AnswerType,
    /// Rows with this key have their tolerance this many times as wide.
    wider_for: Option<(&'static str, f64)>,
}

/// What a file says: each row's values, by its keys. An object is one row without keys.
#[derive(Debug)]
pub struct Contents(BTreeMap<Vec<String>, Vec<Reading>>);

impl Field {
    fn new(name: &'static str, answer_type: AnswerType) -> Self {
        Self { name, answer_type, wider_for: None }
    }

    /// Exact text, but for letter case. Leading zeros count.
    pub fn text(name: &'static str) -> Self {
        Self::new(name, AnswerType::Text)
    }

    /// Exact, though it may be spelt `3.0`.
    pub fn integer(name: &'static str) -> Self {
        Self::new(name, AnswerType::Integer)
    }

    pub fn number(name: &'static str, tolerance: Tolerance) -> Self {
        Self::new(name, AnswerType::Number { tolerance, unit: Unit::None })
    }

    /// A number that may carry a percent sign.
    pub fn percent(name: &'static str, tolerance: Tolerance) -> Self {
        Self::new(name, AnswerType::Number { tolerance, unit: Unit::Percent })
    }

    pub fn wider_for(self, key: &'static str, factor: f64) -> Self {
        Self { wider_for: Some((key, factor)), ..self }
    }

    fn agrees(&self, keys: &[String], value: &Reading, right: &Reading, margin: f64) -> bool {
        let wider =
            self.wider_for.filter(|(wanted, _)| keys.iter().any(|key| key.eq_ignore_ascii_case(wanted)));
        self.answer_type
            .with_tolerance_times(margin * wider.map_or(1.0, |(_, factor)| factor))
            .agree(value, right)
    }

    fn as_key(&self, text: &str) -> String {
        match (self.answer_type == AnswerType::Integer).then(|| self.read(&text.into())) {
            Some(Ok(Reading::Integer(number))) => number.to_string(),
            _ => text.to_lowercase(),
        }
    }

    fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.trim())
    }

    fn read(&self, value: &Value) -> Result<Reading, String> {
        self.answer_type.read(value).map_err(|unreadable| format!("{} {}", self.name, unreadable.0))
    }
}

impl OutputFile {
    /// `keys` must be text or integer fields.
    pub fn table(path: &'static str, keys: Vec<Field>, values: Vec<Field>) -> Self {
        Self { path, shape: Shape::Table { keys, values } }
    }

    pub fn object(path: &'static str, fields: Vec<Field>) -> Self {
        Self { path, shape: Shape::Object(fields) }
    }

    pub fn single(path: &'static str, field: Field) -> Self {
        Self { path, shape: Shape::Single(field) }
    }

    /// An error never quotes the file, so that reasons can be counted.
    pub fn read(&self, text: &str) -> Result<Contents, String> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Err("the file is empty".into());
        }
        let only_row = |values| BTreeMap::from([(Vec::new(), values)]);
        Ok(Contents(match &self.shape {
            Shape::Table { keys, values } => table::read(text, keys, values)?,
            Shape::Object(fields) => only_row(object::read(text, fields)?),
            Shape::Single(field) => only_row(vec![field.read(&text.into())?]),
        }))
    }

    /// For each of `answers`, how many of `expected` would accept it.
    pub fn count_accepting(&self, answers: &[&str], expected: &[&str]) -> Vec<usize> {
        let expected: Vec<_> = expected.iter().filter_map(|text| self.read(text).ok()).collect();
        let count =
            |given| expected.iter().filter(|right| self.difference(&given, right, 1.0).is_none()).count();
        answers.iter().map(|answer| self.read(answer).map_or(0, count)).collect()
    }

    /// The first way in which `given` departs from `expected`, with each tolerance `margin` times as wide.
    pub fn difference(&self, given: &Contents, expected: &Contents, margin: f64) -> Option<String> {
        if expected.0.keys().any(|key| !given.0.contains_key(key)) {
            return Some("a row is missing".into());
        }
        if given.0.len() > expected.0.len() {
            return Some("there is an extra row".into());
        }
        let fields = match &self.shape {
            Shape::Table { values: fields, .. } | Shape::Object(fields) => fields,
            Shape::Single(field) => std::slice::from_ref(field),
        };
        let is_wrong = |&(index, field): &(usize, &Field)| {
            given.0.values().zip(&expected.0).any(|(row, (keys, right))| {
                !row.get(index)
                    .zip(right.get(index))
                    .is_some_and(|(value, right)| field.agrees(keys, value, right, margin))
            })
        };
        fields.iter().enumerate().find(is_wrong).map(|(_, field)| format!("{} is wrong", field.name))
    }
}
