//! A table whose file name, separator, column names and column order are drawn.

use std::fmt::{Display, Write};

use super::Terms;
use crate::task::{Files, Stream};

/// Each with its file's extension, and as Python spells it.
const SEPARATORS: [(char, &str, &str); 4] =
    [(',', "csv", r#"",""#), (';', "csv", r#"";""#), ('\t', "tsv", r#""\t""#), ('|', "csv", r#""|""#)];

type WriteCell<'a, Row> = Box<dyn Fn(&Row, &mut String) + 'a>;

/// Sets `${key}` to the file's name, `${key.sep}` to its separator as a Python string, and each column's key to
/// its heading. Sheets that share a column's key share its heading.
pub struct Sheet<'a, Row> {
    key: &'static str,
    stems: &'a [&'a str],
    columns: Vec<Column<'a, Row>>,
}

struct Column<'a, Row> {
    key: &'static str,
    headings: &'a [&'a str],
    write_cell: WriteCell<'a, Row>,
}

impl<'a, Row> Sheet<'a, Row> {
    /// `stems` are the file's possible names, without an extension.
    pub fn new(key: &'static str, stems: &'a [&'a str]) -> Self {
        Self { key, stems, columns: Vec::new() }
    }

    pub fn column<Cell: Display>(
        mut self,
        key: &'static str,
        headings: &'a [&'a str],
        cell: impl Fn(&Row) -> Cell + 'a,
    ) -> Self {
        let write_cell = move |row: &Row, text: &mut String| {
            write!(text, "{}", cell(row)).expect("a string takes any text");
        };
        self.columns.push(Column { key, headings, write_cell: Box::new(write_cell) });
        self
    }

    /// A column that only some instances have.
    pub fn column_if<Cell: Display>(
        self,
        is_present: bool,
        key: &'static str,
        headings: &'a [&'a str],
        cell: impl Fn(&Row) -> Cell + 'a,
    ) -> Self {
        if is_present { self.column(key, headings, cell) } else { self }
    }

    /// Adds the file to `files`. A cell that holds the separator is quoted, and none may hold a quote.
    pub fn write(mut self, rows: &[Row], stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
        let (separator, extension, in_python) = stream.pick(&SEPARATORS);
        let name = format!("{}.{extension}", stream.pick(self.stems));
        terms.set(self.key, &name);
        terms.set_passage(format!("{}.sep", self.key), in_python);
        stream.shuffle(&mut self.columns);

        let mut text = String::new();
        for column in &self.columns {
            text += terms.draw(stream, column.key, column.headings);
            text.push(separator);
        }
        end_line(&mut text);
        for row in rows {
            for column in &self.columns {
                let start = text.len();
                (column.write_cell)(row, &mut text);
                if text.as_bytes()[start..].contains(&(separator as u8)) {
                    text.insert(start, '"');
                    text.push('"');
                }
                text.push(separator);
            }
            end_line(&mut text);
        }
        text.shrink_to_fit();
        files.insert(name, text);
    }
}

/// Replaces the separator that follows the last cell.
fn end_line(text: &mut String) {
    text.pop();
    text.push('\n');
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_layout_reads_back_as_the_same_rows() {
        let mut headers = BTreeSet::new();
        for seed in 0..40 {
            let (mut terms, mut files) = (Terms::default(), Files::new());
            Sheet::new("stock", &["stock", "count"])
                .column("name", &["item", "article"], |row: &(&str, u8)| row.0)
                .column("units", &["units", "qty"], |row| row.1)
                .column_if(false, "bin", &["bin"], |_| "")
                .write(&[("1,5;a|b\tc", 7)], &mut Stream::new("sheet", seed, ""), &mut terms, &mut files);
            let separator: char = serde_json::from_str(terms.get("stock.sep")).unwrap();
            let text = files.text(terms.get("stock")).unwrap();
            let mut reader =
                csv::ReaderBuilder::new().delimiter(separator as u8).from_reader(text.as_bytes());
            let row: std::collections::BTreeMap<String, String> =
                reader.deserialize().next().unwrap().unwrap();
            assert_eq!(
                (row.len(), &*row[terms.get("name")], &*row[terms.get("units")]),
                (2, "1,5;a|b\tc", "7")
            );
            headers.insert(text.lines().next().unwrap().to_owned());
        }
        assert!(headers.len() > 15);
    }
}
