//! Reads a CSV file whose columns are known but for their order.

use std::collections::BTreeMap;

use csv::{Position, ReaderBuilder, StringRecord, Trim};

use super::field::Field;
use crate::graders::answer::Reading;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How far down the header may lie, under a title.
const HEADER_ROWS: usize = 5;

/// Whether pandas gives this name to a frame's index when it writes one.
pub fn names_an_index(column: &str) -> bool {
    ["", "index", "level_0", "unnamed: 0"].iter().any(|name| name.eq_ignore_ascii_case(column))
}

/// Why a file cannot be read.
pub(super) struct Unread {
    pub reason: String,
    /// The line at fault, quoted for the owner.
    pub line: Option<String>,
}

impl Unread {
    fn at(record: &StringRecord, reason: impl Into<String>) -> Self {
        let number = record.position().map_or(0, Position::line);
        let cells = Vec::from_iter(record).join(",");
        Self { reason: reason.into(), line: Some(format!("line {number}: {cells}")) }
    }
}

impl<T: Into<String>> From<T> for Unread {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), line: None }
    }
}

pub(super) fn read(
    text: &str,
    keys: &[Field],
    values: &[Field],
) -> Result<BTreeMap<Vec<String>, Vec<Reading>>, Unread> {
    let fields = || keys.iter().chain(values);
    let (header, records) = SEPARATORS
        .into_iter()
        .find_map(|separator| {
            let mut records = filled_records(text, separator);
            let names_a_field =
                |row: &StringRecord| row.iter().any(|name| fields().any(|field| field.is_called(name)));
            Some((records.by_ref().take(HEADER_ROWS).find(names_a_field)?, records))
        })
        .ok_or("the header is missing")?;
    let columns = fields().map(|field| column_of(field, &header)).collect::<Result<Vec<_>, _>>();
    let columns = columns.map_err(|reason| Unread::at(&header, reason))?;
    let is_extra = |(column, name): (usize, &str)| !columns.contains(&column) && !names_an_index(name);
    if header.iter().enumerate().any(is_extra) {
        return Err(Unread::at(&header, "there is an extra column"));
    }

    let mut rows = BTreeMap::new();
    for record in records {
        if record.len() != header.len() {
            return Err(Unread::at(&record, "a row and the header differ in length"));
        }
        let (key_columns, value_columns) = columns.split_at(keys.len());
        let key =
            keys.iter().zip(key_columns).map(|(field, &column)| field.as_key(&record[column])).collect();
        let read = |(field, &column): (&Field, &usize)| field.read(&record[column].into());
        let row = values.iter().zip(value_columns).map(read).collect::<Result<_, _>>();
        let row = row.map_err(|reason| Unread::at(&record, reason))?;
        if rows.insert(key, row).is_some() {
            return Err(Unread::at(&record, "a row is repeated"));
        }
    }
    Ok(rows)
}

fn filled_records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(separator);
    // Valid UTF-8 in rows of any length cannot fail to parse.
    let records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    records.filter(|record| record.iter().any(|cell| !cell.is_empty()))
}

fn column_of(field: &Field, header: &StringRecord) -> Result<usize, String> {
    let mut columns = (0..header.len()).filter(|&column| field.is_called(&header[column]));
    match (columns.next(), columns.next()) {
        (Some(column), None) => Ok(column),
        (None, _) => Err(format!("the column {} is missing", field.name)),
        (Some(_), Some(_)) => Err(format!("the column {} is repeated", field.name)),
    }
}
