//! Reads a `.jsonl` file, which has one object on each line.

use serde_json::{Map, Value};

use super::columns::Columns;
use super::error::{DatasetError, Problem};
use super::rows::Splits;
use crate::text::text_of;

pub fn read(text: &str) -> Result<Splits, DatasetError> {
    let mut splits = Splits::default();
    let mut first_columns = None;
    for (line, json) in (1..).zip(text.lines()) {
        add_line(line, json, &mut first_columns, &mut splits).map_err(|problem| problem.at(line))?;
    }
    splits.finish()
}

fn add_line(
    line: usize,
    json: &str,
    first_columns: &mut Option<Columns>,
    splits: &mut Splits,
) -> Result<(), Problem> {
    // Joining two files leaves the second one's byte-order mark at the start of a line.
    let json = json.trim_start_matches('\u{feff}');
    if json.trim().is_empty() {
        return Ok(());
    }
    let object: Map<String, Value> = serde_json::from_str(json).map_err(not_an_object)?;
    let (keys, mut values): (Vec<String>, Vec<Value>) = object.into_iter().unzip();
    // A spreadsheet's empty row is exported as such an object.
    if values.iter().all(|value| value.is_null() || value == "") {
        return Ok(());
    }
    let columns = Columns::find(&keys)?;
    // A row that lacks its `question` must not be served with the `prompt` that stood beside it.
    let first = *first_columns.get_or_insert(columns);
    if !columns.names().eq(first.names()) {
        return Err(Problem::OtherColumns { here: listed(columns), first: listed(first) });
    }
    let question = question_text(values[columns.question.index].take()).ok_or(Problem::QuestionNotText)?;
    let answer = values[columns.answer.index].take();
    let split = columns.split.map(|column| text_of(&values[column.index]));
    splits.add(line, &question, answer, split.as_deref())
}

/// The text of a question. Each message of a chat becomes a paragraph.
fn question_text(question: Value) -> Option<String> {
    match question {
        Value::String(text) => Some(text),
        Value::Null => Some(String::new()),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(messages) => {
            let contents = messages.iter().map(|message| message["content"].as_str());
            Some(contents.collect::<Option<Vec<_>>>()?.join("\n\n"))
        }
        Value::Bool(_) | Value::Object(_) => None,
    }
}

fn listed(columns: Columns) -> String {
    format!("`{}`", Vec::from_iter(columns.names()).join("`, `"))
}

/// The parser saw this line alone, so its own line number would mislead.
fn not_an_object(error: serde_json::Error) -> Problem {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    Problem::NotAnObject(format!("{cause} at column {}", error.column().max(1)))
}
