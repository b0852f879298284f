//! The rows in memory, and the split that each belongs to.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::error::{DatasetError, Problem, quoted};

/// GSM8K and its like put a worked solution before this mark.
const FINAL_ANSWER_MARK: &str = "####";
const TEST_NAMES: [&str; 6] = ["test", "validation", "valid", "val", "dev", "eval"];
const ROWS_PER_TEST_ROW: u64 = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub question: String,
    /// A string for a CSV cell, and any value but null for JSON.
    pub answer: Value,
}

/// One split's rows in one buffer, as a `Row` for each would take several times the file's size.
#[derive(Debug, Default)]
pub struct Rows {
    /// Each question, and then its answer as JSON.
    bytes: Vec<u8>,
    ends: Vec<Ends>,
}

/// Where a row's two parts end in the buffer. It starts where the row before it ends.
#[derive(Clone, Copy, Debug)]
struct Ends {
    question: u32,
    answer: u32,
}

#[derive(Debug, Default)]
pub struct Splits {
    train: Rows,
    test: Rows,
    /// The rows that name their split, kept only while the file is read.
    named: Vec<Named>,
}

/// The order of the fields sorts a question's train rows just before its test rows.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Named {
    question_hash: u64,
    is_test: bool,
    line: u32,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn row(&self, index: usize) -> Row {
        let start = if index == 0 { 0 } else { self.ends[index - 1].answer as usize };
        let (middle, end) = (self.ends[index].question as usize, self.ends[index].answer as usize);
        Row {
            question: String::from_utf8_lossy(&self.bytes[start..middle]).into_owned(),
            answer: serde_json::from_slice(&self.bytes[middle..end]).expect("`push` wrote this JSON"),
        }
    }

    fn push(&mut self, question: &str, answer: &Value) -> Result<(), Problem> {
        self.bytes.extend_from_slice(question.as_bytes());
        let question_end = self.end()?;
        serde_json::to_writer(&mut self.bytes, answer).expect("a value can be written to memory");
        self.ends.push(Ends { question: question_end, answer: self.end()? });
        Ok(())
    }

    fn end(&self) -> Result<u32, Problem> {
        u32::try_from(self.bytes.len()).map_err(|_| Problem::TooLarge)
    }
}

impl Splits {
    pub fn get(&self, is_test: bool) -> &Rows {
        if is_test { &self.test } else { &self.train }
    }

    /// Adds a row. `split` is its cell in that column, if the file has one.
    pub fn add(
        &mut self,
        line: usize,
        question: &str,
        answer: Value,
        split: Option<&str>,
    ) -> Result<(), Problem> {
        let question = question.trim();
        if question.is_empty() {
            return Err(Problem::EmptyQuestion);
        }
        let answer = match answer {
            Value::String(text) => Value::from(final_answer(&text)),
            other => other,
        };
        if answer.is_null() || answer.as_str() == Some("") {
            return Err(Problem::EmptyAnswer);
        }
        let question_hash = hash_question(question);
        let is_test = match split {
            Some(name) => {
                let is_test = is_test_name(name.trim())?;
                let line = u32::try_from(line).map_err(|_| Problem::TooLarge)?;
                self.named.push(Named { question_hash, is_test, line });
                is_test
            }
            // The question alone decides, so a row keeps its split when the file is sorted or grows.
            None => question_hash.is_multiple_of(ROWS_PER_TEST_ROW),
        };
        let rows = if is_test { &mut self.test } else { &mut self.train };
        rows.push(question, &answer)
    }

    /// Ends the reading, and checks what no single row shows.
    pub fn finish(mut self) -> Result<Self, DatasetError> {
        // The hash must not leave a tiny dataset with nothing to train on.
        if self.train.ends.is_empty() && self.named.is_empty() {
            self.train = std::mem::take(&mut self.test);
        }
        if self.train.ends.is_empty() && self.test.ends.is_empty() {
            return Err(DatasetError::NoRows);
        }
        check_disjoint(std::mem::take(&mut self.named))?;
        for rows in [&mut self.train, &mut self.test] {
            rows.bytes.shrink_to_fit();
            rows.ends.shrink_to_fit();
        }
        Ok(self)
    }

    pub fn digest(&self) -> [u8; 32] {
        let mut hash = Sha256::new();
        for rows in [&self.train, &self.test] {
            hash.update((rows.len() as u64).to_le_bytes());
            for ends in &rows.ends {
                hash.update(ends.question.to_le_bytes());
                hash.update(ends.answer.to_le_bytes());
            }
            hash.update(&rows.bytes);
        }
        hash.finalize().into()
    }
}

/// An answer without the worked solution before it.
fn final_answer(text: &str) -> &str {
    let text = text.trim();
    let Some((solution, answer)) = text.rsplit_once(FINAL_ANSWER_MARK) else { return text };
    // The walls of a grid or a maze are no mark: it is set apart, and the answer is on its line.
    let is_mark = if answer.is_empty() {
        solution.strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphanumeric))
    } else {
        !solution.ends_with('#')
            && answer.starts_with(|first: char| first == ' ' || first.is_ascii_digit())
            && answer.contains(char::is_alphanumeric)
            && !answer.contains(['#', '\n'])
    };
    if is_mark { answer.trim() } else { text }
}

fn is_test_name(name: &str) -> Result<bool, Problem> {
    if name.eq_ignore_ascii_case("train") {
        Ok(false)
    } else if TEST_NAMES.iter().any(|test| name.eq_ignore_ascii_case(test)) {
        Ok(true)
    } else {
        Err(Problem::UnknownSplit(quoted(name)))
    }
}

/// Questions that differ only in spacing or letter case are the same question, and have the same hash.
fn hash_question(question: &str) -> u64 {
    let words = Vec::from_iter(question.split_whitespace());
    let mut first_bytes = [0; 8];
    first_bytes.copy_from_slice(&Sha256::digest(words.join(" ").to_lowercase())[..8]);
    u64::from_be_bytes(first_bytes)
}

/// Refuses a question that is in both splits, as a test on it would measure recall.
fn check_disjoint(mut rows: Vec<Named>) -> Result<(), DatasetError> {
    rows.sort_unstable();
    let in_both = rows
        .array_windows()
        .filter(|[train, test]| train.question_hash == test.question_hash && !train.is_test && test.is_test);
    let count = in_both.clone().count();
    match in_both.min_by_key(|[train, _]| train.line) {
        Some([train, test]) => {
            Err(Problem::InBothSplits { test_line: test.line, count }.at(train.line as usize))
        }
        None => Ok(()),
    }
}
