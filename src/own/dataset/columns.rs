//! Which of a header's cells, or of an object's keys, hold the question, the answer and the split.

use super::error::{Problem, quoted};
use crate::text::list_some;

/// Where a file has several of these names, the first one wins.
const QUESTION: &[&str] = &["question", "prompt", "problem"];
const ANSWER: &[&str] = &["answer", "target"];
const SPLIT: &[&str] = &["split"];
const MAX_LISTED: usize = 30;

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub index: usize,
}

#[derive(Clone, Copy)]
pub struct Columns {
    pub question: Column,
    pub answer: Column,
    pub split: Option<Column>,
}

impl Columns {
    pub fn find(names: &[String]) -> Result<Self, Problem> {
        Ok(Self {
            question: find(QUESTION, names)?.ok_or_else(|| missing(QUESTION, names))?,
            answer: find(ANSWER, names)?.ok_or_else(|| missing(ANSWER, names))?,
            split: find(SPLIT, names)?,
        })
    }

    pub fn iter(self) -> impl Iterator<Item = Column> {
        [self.question, self.answer].into_iter().chain(self.split)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|column| column.name)
    }
}

/// How many of the two required columns are among `names`.
pub fn count_required(names: &[String]) -> usize {
    let is_there = |name: &&str| names.iter().any(|written| is_named(written, name));
    [QUESTION, ANSWER].iter().filter(|choices| choices.iter().any(is_there)).count()
}

pub fn is_named(written: &str, name: &str) -> bool {
    // Joining two files leaves the second one's byte-order mark before its header.
    written.trim_start_matches('\u{feff}').trim().eq_ignore_ascii_case(name)
}

fn find(choices: &[&'static str], names: &[String]) -> Result<Option<Column>, Problem> {
    for &name in choices {
        if let Some(index) = names.iter().position(|written| is_named(written, name)) {
            if names[index + 1..].iter().any(|written| is_named(written, name)) {
                return Err(Problem::RepeatedColumn(name));
            }
            return Ok(Some(Column { name, index }));
        }
    }
    Ok(None)
}

fn missing(choices: &[&str], names: &[String]) -> Problem {
    let found = list_some(names.iter().map(|name| quoted(name)), MAX_LISTED);
    Problem::MissingColumn { wanted: format!("`{}`", choices.join("` or `")), found }
}
