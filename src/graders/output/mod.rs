//! A result that the agent leaves in a file, read as its pandas, csv or json code would write it.

mod field;
mod object;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::Value;

pub use self::field::Field;
use self::table::Unread;
pub use self::table::names_an_index;
use super::answer::{Reading, wrapping};
use super::compare::{Compare, Reader};
use crate::task::{Decoy, Files, Instance, Solution, Takes};
use crate::text::list_some;

/// How many rows or values an explanation names.
const MAX_EXPLAINED: usize = 10;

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

/// What a file says: each row's values, by its keys. An object is one row without keys.
#[derive(Debug)]
pub struct Contents(BTreeMap<Vec<String>, Vec<Reading>>);

impl Instance {
    /// A job whose result goes in `file`. `text` and the decoys' answers are that file's text.
    pub fn job(
        instruction: String,
        files: Files,
        file: OutputFile,
        text: String,
        decoys: Vec<Decoy>,
    ) -> Self {
        Self::new(instruction, files, Compare::new(file, &text), Solution::answer(text), decoys)
    }
}

impl Reader for OutputFile {
    type Reading = Contents;
    const RIGHT: &str = "matches the expected result";
    const DECOY_MARGIN: f64 = 3.0;

    fn read_answer(&self, answer: &Value) -> Result<Contents, String> {
        self.read(answer.as_str().unwrap_or_default())
    }

    fn compare(&self, given: &Contents, expected: &Contents, margin: f64) -> Option<String> {
        self.difference(given, expected, margin)
    }

    fn explain(&self, answer: &Value, expected: &Contents) -> Option<String> {
        self.explanation(answer.as_str()?, expected)
    }

    fn takes(&self) -> Takes {
        Takes::OutputFile(self.path)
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
        self.read_contents(text).map_err(|unread| unread.reason)
    }

    fn read_contents(&self, text: &str) -> Result<Contents, Unread> {
        let text = wrapping::document(text).trim_start_matches('\u{feff}');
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

    /// The first way in which `given` departs from `expected`, with each tolerance `margin` times as wide.
    pub fn difference(&self, given: &Contents, expected: &Contents, margin: f64) -> Option<String> {
        if expected.0.keys().any(|key| !given.0.contains_key(key)) {
            return Some("a row is missing".into());
        }
        if given.0.len() > expected.0.len() {
            return Some("there is an extra row".into());
        }
        let is_wrong = |&(index, field): &(usize, &Field)| {
            given.0.values().zip(&expected.0).any(|(row, (keys, right))| {
                !row.get(index)
                    .zip(right.get(index))
                    .is_some_and(|(value, right)| field.agrees(keys, value, right, margin))
            })
        };
        self.fields().iter().enumerate().find(is_wrong).map(|(_, field)| format!("{} is wrong", field.name))
    }

    /// For the owner: the line of `text` that cannot be read, or its rows and values that depart from `expected`.
    pub fn explanation(&self, text: &str, expected: &Contents) -> Option<String> {
        let given = match self.read_contents(text) {
            Ok(given) => given,
            Err(unread) => return unread.line,
        };
        let mut lines = Vec::new();
        for (label, these, those) in [("missing rows", expected, &given), ("extra rows", &given, expected)] {
            let keys = Vec::from_iter(these.0.keys().filter(|keys| !those.0.contains_key(*keys)));
            if !keys.is_empty() {
                let rows = keys.into_iter().map(|keys| format!("({})", keys.join(", ")));
                lines.push(format!("{label}: {}", list_some(rows, MAX_EXPLAINED)));
            }
        }
        // A field at a time, so that the first is the one that the reason names.
        let mut wrong_count = 0;
        for (index, field) in self.fields().iter().enumerate() {
            for (keys, right) in &expected.0 {
                let value = given.0.get(keys).and_then(|row| row.get(index));
                let Some((value, right)) = value.zip(right.get(index)) else { continue };
                if field.agrees(keys, value, right, 1.0) {
                    continue;
                }
                wrong_count += 1;
                if wrong_count <= MAX_EXPLAINED {
                    let row =
                        if keys.is_empty() { String::new() } else { format!("row ({}), ", keys.join(", ")) };
                    lines.push(row + &field.contrast(keys, value, right));
                }
            }
        }
        if wrong_count > MAX_EXPLAINED {
            lines.push(format!("and {} more wrong values", wrong_count - MAX_EXPLAINED));
        }
        if lines.is_empty() { None } else { Some(lines.join("\n")) }
    }

    /// Those that hold a row's values.
    fn fields(&self) -> &[Field] {
        match &self.shape {
            Shape::Table { values: fields, .. } | Shape::Object(fields) => fields,
            Shape::Single(field) => std::slice::from_ref(field),
        }
    }
}
