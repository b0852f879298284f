//! Checks every order in the files by year, a line at a time.

use std::io::{BufRead, BufReader, Read};

use super::books::Books;
use super::orders::{CALENDAR, CATEGORIES, Order, YEARS};
use super::summaries::TOLERANCE;
use crate::graders::names_an_index;
use crate::sandbox::{Outputs, Rejection};

const COLUMNS: [&str; 8] =
    ["order_id", "date", "category", "year", "month", "revenue", "profit_margin", "tax"];
/// Twice what the longest year takes with every digit written out.
const MAX_BYTES: u64 = 32 << 20;
const MAX_LINE_BYTES: u64 = 1024;

type Row<'a> = [&'a str; COLUMNS.len()];

pub fn path_of(year: i16) -> String {
    format!("output/data_{year}.csv")
}

pub fn check(orders: &[Order], first_id: u32, books: &Books, outputs: &dyn Outputs) -> Result<(), Rejection> {
    let mut is_listed = vec![false; orders.len()];
    let id_of = |index: usize| first_id as usize + index;
    for year in YEARS {
        let path = path_of(year);
        let check_row = |row: Row<'_>| {
            let rejected = |fault, expected: String| {
                Rejection::explained(fault, format!("{}\ngot {}{expected}", COLUMNS.join(","), row.join(",")))
            };
            let index = row[0]
                .parse::<u32>()
                .ok()
                .and_then(|id| id.checked_sub(first_id))
                .map(|index| index as usize);
            let Some(index) = index.filter(|&index| index < orders.len()) else {
                return Err(rejected("an order_id is unknown", String::new()));
            };
            if std::mem::replace(&mut is_listed[index], true) {
                return Err(rejected("a row is repeated", String::new()));
            }
            check_order(row, orders[index], year, books).map_err(|fault| {
                rejected(fault, format!("\nexpected {}", right_row(id_of(index), orders[index], books)))
            })
        };
        match for_each_row(outputs.open_output(&path, MAX_BYTES)?, check_row) {
            Err(Rejection::Wrong { reason, explanation }) => {
                return Err(Rejection::explained(format!("{path}: {reason}"), explanation));
            }
            other => other?,
        }
        let is_due = |order: Order| books.lists(order) && CALENDAR[usize::from(order.day)].year == year;
        let mut missing = (0..orders.len()).filter(|&index| !is_listed[index] && is_due(orders[index]));
        if let Some(first) = missing.next() {
            let row = right_row(id_of(first), orders[first], books);
            let explanation = format!("missing rows: {}, of which the first is {row}", 1 + missing.count());
            return Err(Rejection::explained(format!("{path}: a row is missing"), explanation));
        }
    }
    Ok(())
}

/// For the owner: the order's cells, in the order of `COLUMNS`.
fn right_row(id: usize, order: Order, books: &Books) -> String {
    if !books.lists(order) {
        return "no row".into();
    }
    let (day, category) = (&CALENDAR[usize::from(order.day)], CATEGORIES[usize::from(order.category)]);
    let [revenue, profit_margin, tax] = books.amounts(order);
    format!("{id},{},{category},{},{},{revenue},{profit_margin},{tax}", day.text, day.year, day.month)
}

fn check_order(row: Row<'_>, order: Order, file_year: i16, books: &Books) -> Result<(), &'static str> {
    let [_, date, category, year, month, revenue, profit_margin, tax] = row;
    let day = &CALENDAR[usize::from(order.day)];
    let is = |cell: &str, right: f64| {
        cell.parse().is_ok_and(|value: f64| (value - right).abs() <= TOLERANCE * right)
    };
    if !books.lists(order) {
        Err("a cancelled order is listed")
    } else if day.year != file_year {
        Err("an order is of another year")
    } else if date != day.text || !is(year, day.year.into()) || !is(month, day.month.into()) {
        Err("a date is wrong")
    } else if category != CATEGORIES[usize::from(order.category)] {
        Err("a category is wrong")
    } else if ![revenue, profit_margin, tax]
        .into_iter()
        .zip(books.amounts(order))
        .all(|(cell, right)| is(cell, right))
    {
        Err("an amount is wrong")
    } else {
        Ok(())
    }
}

/// Gives each row's cells in the order of `COLUMNS`. No CSV reader bounds a row, and no cell needs quotes.
fn for_each_row(
    file: impl Read,
    mut visit: impl FnMut(Row<'_>) -> Result<(), Rejection>,
) -> Result<(), Rejection> {
    let (mut file, mut bytes, mut header) = (BufReader::new(file), Vec::new(), None);
    loop {
        bytes.clear();
        match file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).map_err(Rejection::Io)? as u64
        {
            0 => return Ok(()),
            MAX_LINE_BYTES => return Err("a line is too long".into()),
            _ => {}
        }
        let line = str::from_utf8(&bytes).map_err(|_| "the file is not UTF-8 text")?.trim_ascii();
        if line.is_empty() {
            continue;
        }
        let unquoted = line.contains(['"', '\u{feff}']).then(|| line.replace(['"', '\u{feff}'], ""));
        let cells = Vec::from_iter(unquoted.as_deref().unwrap_or(line).split(','));
        let Some(Header { positions, width }) = header else {
            let explanation = format!("got {line}\nexpected {}", COLUMNS.join(","));
            header =
                Some(Header::of(&cells).ok_or(Rejection::explained("the columns are wrong", explanation))?);
            continue;
        };
        if cells.len() != width {
            return Err(Rejection::explained("a row and the header differ in length", format!("got {line}")));
        }
        visit(positions.map(|position| cells[position]))?;
    }
}

#[derive(Clone, Copy)]
struct Header {
    /// Where each of `COLUMNS` stands.
    positions: [usize; COLUMNS.len()],
    width: usize,
}

impl Header {
    /// `None` unless it has each column once, and no other but pandas' index.
    fn of(names: &[&str]) -> Option<Self> {
        let position = |column: &&str| names.iter().position(|name| name == column);
        let positions = COLUMNS.iter().map(position).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let indexes = names.iter().filter(|name| names_an_index(name)).count();
        (names.len() == COLUMNS.len() + indexes).then_some(Self { positions, width: names.len() })
    }
}
