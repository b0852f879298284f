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

pub fn check(orders: &[Order], first_id: u32, books: &Books, outputs: &dyn Outputs) -> Result<(), Rejection> {
    let mut is_listed = vec![false; orders.len()];
    for year in YEARS {
        let path = format!("output/data_{year}.csv");
        let is_due = |&&order: &&Order| books.lists(order) && CALENDAR[usize::from(order.day)].year == year;
        let mut missing = orders.iter().filter(is_due).count();
        let check_row = |row: Row<'_>| {
            let index = row[0]
                .parse::<u32>()
                .ok()
                .and_then(|id| id.checked_sub(first_id))
                .map(|index| index as usize);
            let index = index.filter(|&index| index < orders.len()).ok_or("an order_id is unknown")?;
            if std::mem::replace(&mut is_listed[index], true) {
                return Err("a row is repeated");
            }
            check_order(row, orders[index], year, books)?;
            missing -= 1;
            Ok(())
        };
        let read = for_each_row(outputs.open_output(&path, MAX_BYTES)?, check_row);
        match read.and_then(|()| if missing == 0 { Ok(()) } else { Err("a row is missing".into()) }) {
            Err(Rejection::Wrong(fault)) => return Err(format!("{path}: {fault}").into()),
            other => other?,
        }
    }
    Ok(())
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
    mut visit: impl FnMut(Row<'_>) -> Result<(), &'static str>,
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
            header = Some(Header::of(&cells).ok_or("the columns are wrong")?);
            continue;
        };
        if cells.len() != width {
            return Err("a row and the header differ in length".into());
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
