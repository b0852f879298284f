//! The records of a CSV text, each with its line.

use std::borrow::Cow;

use csv::{Reader, ReaderBuilder, StringRecord};

pub struct Records<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    cells: StringRecord,
}

pub struct Record<'a> {
    /// The line on which it starts, from 1.
    pub line: usize,
    cells: &'a StringRecord,
    source: &'a str,
}

impl<'a> Records<'a> {
    /// `separator` must be ASCII.
    pub fn new(text: &'a str, separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        Self { text, reader, cells: StringRecord::new() }
    }

    /// The next record that has anything in it.
    pub fn next_filled(&mut self) -> Option<Record<'_>> {
        loop {
            let start = self.reader.position().clone();
            if !self.reader.read_record(&mut self.cells).expect("any UTF-8 in memory is flexible CSV") {
                return None;
            }
            if self.cells.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            let read = &self.text[start.byte() as usize..self.reader.position().byte() as usize];
            // The reader's position is before the empty lines that it skips.
            let source = read.trim_start_matches('\n');
            let line = start.line() as usize + read.len() - source.len();
            return Some(Record { line, cells: &self.cells, source });
        }
    }
}

impl Record<'_> {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// A cell without the spaces around it. One past the record's end is empty.
    pub fn cell(&self, index: usize) -> Cow<'_, str> {
        let written = self.cells.get(index).unwrap_or_default();
        let cell = written.trim();
        // The reader does not take a quote after a space, as in `"a", "b"`, to open a cell.
        if written.starts_with(' ')
            && let Some(inner) = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'))
            && !inner.replace("\"\"", "").contains('"')
            && self.source_from(index).is_some_and(|source| source.starts_with(' '))
        {
            return inner.trim().replace("\"\"", "\"").into();
        }
        cell.into()
    }

    /// Whether a cell starts with a quote and does not end with one. The reader accepts such a cell: it
    /// drops the quotes of `"A" or B`, and lets `"A` swallow the rows after it.
    pub fn has_unclosed_quote(&self) -> bool {
        self.source_from(self.width()).is_none()
    }

    /// The record as it is written, from a cell on. None if a cell before that one is wrongly quoted.
    fn source_from(&self, index: usize) -> Option<&str> {
        let mut rest = self.source;
        for cell in self.cells.iter().take(index) {
            // The separator is one byte, and the last cell may have none.
            rest = after_cell(rest, cell)?.get(1..).unwrap_or_default();
        }
        Some(rest)
    }
}

/// What follows `cell` at the start of `source`. None if the cell is not written there as CSV requires.
fn after_cell<'a>(source: &'a str, cell: &str) -> Option<&'a str> {
    let Some(opened) = source.strip_prefix('"') else { return source.strip_prefix(cell) };
    // The reader adds the spaces after a closing quote to the cell.
    let escaped = cell.trim_end_matches(' ').replace('"', "\"\"");
    let closed = opened.strip_prefix(&escaped)?.trim_start_matches(' ').strip_prefix('"')?;
    Some(closed.trim_start_matches(' '))
}
