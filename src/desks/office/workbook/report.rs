//! The workbook that the agent hands in, graded as a set of rows.

use std::collections::BTreeMap;

use jiff::civil::{DateTime, Time};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, XlsxError};

use super::branch_sheet::ISO_FORMAT;
use super::cells::{self, Cell, Row};
use super::layout::bytes_of;
use crate::desks::office::documents::{Deliverable, archive};
use crate::desks::table::hundredths;
use crate::graders::names_an_index;
use crate::sandbox::{Outputs, Rejection};

/// Between the cells of a row. No cell holds one, as its white space is folded.
pub const SEPARATOR: &str = "\t";
/// How far float noise may take a number from a whole count of its unit.
const NOISE: f64 = 0.01;

pub struct Report {
    pub path: &'static str,
    pub sheet: &'static str,
    pub columns: Vec<Column>,
    /// How many of the first columns tell the rows apart.
    pub key_count: usize,
}

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Date,
    Whole,
    Money,
}

impl Column {
    /// The one spelling of the cell's value. An error completes the column's name.
    fn spell(self, cell: &Cell) -> Result<String, &'static str> {
        let count = |number: f64| ((number - number.round()).abs() <= NOISE).then_some(number.round() as i64);
        match (self.kind, cell) {
            (Kind::Text, Cell::Text(text)) => Ok(text.clone()),
            (Kind::Text, _) => Err("is not text"),
            (Kind::Date, Cell::Date(date)) => Ok(date.to_string()),
            // Text that a spreadsheet cannot misread is as good as a date.
            (Kind::Date, Cell::Text(text)) => match text.parse::<DateTime>() {
                Ok(moment) if moment.time() == Time::midnight() && text.contains('-') => {
                    Ok(moment.date().to_string())
                }
                _ => Err("is not a date"),
            },
            (Kind::Date, _) => Err("is not a date"),
            (Kind::Whole, &Cell::Number(number)) => {
                count(number).map(|whole| whole.to_string()).ok_or("is not a whole number")
            }
            (Kind::Money, &Cell::Number(number)) => {
                count(100.0 * number).map(hundredths).ok_or("is not in whole cents")
            }
            (Kind::Whole | Kind::Money, _) => Err("is not a number"),
        }
    }
}

impl Report {
    /// The place of each of `columns` in the sheet.
    fn places(&self, header: &Row) -> Result<Vec<u32>, Rejection> {
        let place_of = |column: &Column| {
            let is_named =
                |cell: &Cell| matches!(cell, Cell::Text(text) if text.eq_ignore_ascii_case(column.name));
            let found = header.iter().find(|(_, cell)| is_named(cell));
            found
                .map(|(&place, _)| place)
                .ok_or_else(|| format!("the column {} is missing", column.name).into())
        };
        self.columns.iter().map(place_of).collect()
    }

    fn spell(&self, number: u32, row: &Row, places: &[u32]) -> Result<String, Rejection> {
        let spell = |(column, place): (&Column, &u32)| {
            let cell = row.get(place).ok_or("is empty");
            cell.and_then(|cell| column.spell(cell)).map_err(|fault| {
                Rejection::explained(
                    format!("{} {fault}", column.name),
                    format!("row {number}: {:?}", row.values()),
                )
            })
        };
        Ok(self.columns.iter().zip(places).map(spell).collect::<Result<Vec<_>, _>>()?.join(SEPARATOR))
    }

    fn key(&self, row: &str) -> String {
        let end = row.match_indices(SEPARATOR).nth(self.key_count - 1).map_or(row.len(), |(end, _)| end);
        row[..end].to_ascii_lowercase()
    }

    fn workbook(&self, rows: &[String]) -> Result<Workbook, XlsxError> {
        let (mut workbook, dated) = (Workbook::new(), Format::new().set_num_format(ISO_FORMAT));
        let sheet = workbook.add_worksheet().set_name(self.sheet)?;
        sheet.write_row(0, 0, self.columns.iter().map(|column| column.name))?;
        for (number, row) in (1..).zip(rows) {
            for ((place, column), text) in (0..).zip(&self.columns).zip(row.split(SEPARATOR)) {
                match (column.kind, text.parse::<f64>()) {
                    (Kind::Date, _) => sheet.write_with_format(
                        number,
                        place,
                        &ExcelDateTime::parse_from_str(text)?,
                        &dated,
                    )?,
                    (Kind::Whole | Kind::Money, Ok(value)) => sheet.write(number, place, value)?,
                    _ => sheet.write(number, place, text)?,
                };
            }
        }
        Ok(workbook)
    }
}

impl Deliverable for Report {
    /// The rows under the header, each with its cells in the order of `columns`.
    type Contents = Vec<String>;

    fn paths(&self) -> Vec<String> {
        vec![self.path.into()]
    }

    fn read(&self, outputs: &dyn Outputs) -> Result<Vec<String>, Rejection> {
        let parts = archive::open(outputs, self.path)?;
        let mut sheets = cells::filled_sheets(parts).map_err(|fault| format!("{} {fault}", self.path))?;
        if sheets.len() > 1 {
            return Err("more than one sheet is filled".into());
        }
        let mut sheet = sheets.pop().ok_or("every sheet is empty")?;
        if !sheet.name.eq_ignore_ascii_case(self.sheet) {
            return Err(Rejection::explained("the sheet has the wrong name", format!("{:.40}", sheet.name)));
        }
        let (_, header) = sheet.rows.pop_first().unwrap_or_default();
        let places = self.places(&header)?;
        // pandas puts an index that has no name in the first column.
        let is_index = |place: &u32| match header.get(place) {
            Some(cell) => matches!(cell, Cell::Text(name) if names_an_index(name)),
            None => *place == 1,
        };
        let is_count = |cell: &Cell| matches!(cell, Cell::Number(number) if number.fract() == 0.0);
        let headings = header.keys().filter(|place| !is_index(place));
        let cells =
            sheet.rows.values().flatten().filter(|(place, cell)| !(is_index(place) && is_count(cell)));
        if let Some(place) =
            headings.chain(cells.map(|(place, _)| place)).find(|place| !places.contains(place))
        {
            return Err(Rejection::explained("there is an extra column", format!("column {place}")));
        }
        sheet.rows.iter().map(|(&number, row)| self.spell(number, row, &places)).collect()
    }

    fn write(&self, rows: &Vec<String>) -> Vec<(String, Vec<u8>)> {
        let bytes = self.workbook(rows).and_then(bytes_of);
        bytes.into_iter().map(|bytes| (self.path.into(), bytes)).collect()
    }

    fn compare(&self, given: &Vec<String>, expected: &Vec<String>) -> Result<(), Rejection> {
        let mut rows = BTreeMap::new();
        for row in given {
            if rows.insert(self.key(row), row).is_some() {
                return Err(Rejection::explained("a row is repeated", row.clone()));
            }
        }
        for right in expected {
            let Some(row) = rows.remove(&self.key(right)) else {
                return Err(Rejection::explained("a row is missing", right.clone()));
            };
            if !row.eq_ignore_ascii_case(right) {
                let cells = row.split(SEPARATOR).zip(right.split(SEPARATOR));
                let alike = cells.take_while(|(cell, right)| cell.eq_ignore_ascii_case(right)).count();
                let name = self.columns.get(alike).map_or("a row", |column| column.name);
                return Err(Rejection::explained(format!("{name} is wrong"), format!("{row}, not {right}")));
            }
        }
        match rows.pop_first() {
            Some((_, row)) => Err(Rejection::explained("there is an extra row", row.clone())),
            None => Ok(()),
        }
    }
}
