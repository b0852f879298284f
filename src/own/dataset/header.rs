//! Finds a CSV file's header, and with it the separator.

use std::cmp::Reverse;

use super::columns;
use super::records::Records;

const SEPARATORS: [u8; 3] = *b",;\t";
/// How many rows of a title and notes may come before the header.
const MAX_ROWS_ABOVE: usize = 50;

pub struct Header {
    pub line: usize,
    pub separator: u8,
    pub names: Vec<String>,
}

/// The first row that names both required columns, under any separator. Failing that, it is the row that
/// looks most like a header, so that the refusal can list its columns. None if the text is empty.
pub fn find(text: &str) -> Option<Header> {
    let separators = declared_separator(text).map_or(SEPARATORS.to_vec(), |separator| vec![separator]);
    let mut candidates = Vec::new();
    for separator in separators {
        let mut records = Records::new(text, separator);
        for _ in 0..=MAX_ROWS_ABOVE {
            let Some(record) = records.next_filled() else { break };
            let names = (0..record.width()).map(|index| record.cell(index).into_owned()).collect();
            candidates.push(Header { line: record.line, separator, names });
        }
    }
    candidates.into_iter().max_by_key(|header| {
        let filled = header.names.iter().filter(|name| !name.is_empty()).count();
        (columns::count_required(&header.names), filled > 1, Reverse(header.line), filled)
    })
}

/// Excel takes a first line such as `sep=;` to name the separator.
fn declared_separator(text: &str) -> Option<u8> {
    match text.lines().next()?.trim_matches('"').as_bytes() {
        [word @ .., separator] if word.eq_ignore_ascii_case(b"sep=") => Some(*separator),
        _ => None,
    }
}
