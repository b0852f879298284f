//! Reads a `.csv` file's rows.

use super::columns::{Columns, is_named};
use super::decimals::Decimals;
use super::error::{DatasetError, Problem};
use super::header::{self, Header};
use super::records::{Record, Records};
use super::rows::Splits;

pub fn read(text: &str) -> Result<Splits, DatasetError> {
    let header = header::find(text).ok_or(DatasetError::NoRows)?;
    let columns = Columns::find(&header.names).map_err(|problem| problem.at(header.line))?;
    let mut widths = Widths::new(&header, columns);
    let mut decimals = Decimals::default();
    let mut splits = Splits::default();
    let mut records = Records::new(text, header.separator);
    while let Some(record) = records.next_filled() {
        // Joining two files repeats the header.
        let is_header = columns.iter().all(|column| is_named(&record.cell(column.index), column.name));
        if record.line <= header.line || is_header {
            continue;
        }
        if record.has_unclosed_quote() {
            return Err(Problem::UnclosedQuote.at(record.line));
        }
        widths.check(&record)?;
        let question = record.cell(columns.question.index);
        let mut answer = record.cell(columns.answer.index).into_owned();
        if header.separator == b';' {
            answer = decimals.with_point(answer, record.line);
        }
        let split = columns.split.map(|column| record.cell(column.index));
        splits
            .add(record.line, &question, answer.into(), split.as_deref())
            .map_err(|problem| problem.at(record.line))?;
    }
    decimals.check()?;
    splits.finish()
}

/// Finds a row whose cells have been shifted by a separator outside quotes.
struct Widths<'a> {
    header: &'a Header,
    /// Whether the last column is one that is not read. A shift may then push an empty cell past the header.
    last_is_unread: bool,
    /// The line and the width of the first row.
    first: Option<(usize, usize)>,
}

impl<'a> Widths<'a> {
    fn new(header: &'a Header, columns: Columns) -> Self {
        let last_is_unread = columns.iter().all(|column| column.index + 1 < header.names.len());
        Self { header, last_is_unread, first: None }
    }

    fn check(&mut self, record: &Record) -> Result<(), DatasetError> {
        let columns = self.header.names.len();
        let separator = char::from(self.header.separator);
        let too_wide = |line, cells| Err(Problem::TooManyCells { cells, columns, separator }.at(line));
        let width = record.width();
        if (columns..width).any(|index| !record.cell(index).is_empty()) {
            return too_wide(record.line, width);
        }
        // Empty cells past the header are then harmless only if every row has as many.
        let (first_line, first_width) = *self.first.get_or_insert((record.line, width));
        if self.last_is_unread && width > first_width.max(columns) {
            return too_wide(record.line, width);
        }
        if self.last_is_unread && first_width > width.max(columns) {
            return too_wide(first_line, first_width);
        }
        Ok(())
    }
}
