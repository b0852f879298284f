//! A company's tables of records.

use std::sync::Arc;

use jiff::civil::{Date, DateTime};

use super::values::cents;
use crate::task::Stream;

/// The column for prose. A search does not list it, and no grade depends on it.
pub const PROSE: &str = "text";
/// Drawn ids stay below the first that an agent's own records get.
const FIRST_NEW_NUMBER: u32 = 901;

/// The cells of a record, or the arguments of a call, as text.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;

pub struct Table {
    pub name: &'static str,
    /// An id is this, a dash and a number. No two tables of a family share one.
    pub prefix: &'static str,
    /// The first is `id`.
    pub columns: &'static [&'static str],
}

impl Table {
    /// `count` ids in random order, so that a record's place in a list says nothing about it.
    pub fn draw_ids(&self, stream: &mut Stream, count: usize) -> Vec<String> {
        let mut numbers = Vec::with_capacity(count);
        while numbers.len() < count {
            let number = stream.range(100..=FIRST_NEW_NUMBER - 1);
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
        numbers.into_iter().map(|number| self.id(number)).collect()
    }

    fn id(&self, number: u32) -> String {
        format!("{}-{number}", self.prefix)
    }

    pub(super) fn place_of(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name.eq_ignore_ascii_case(column))
    }
}

/// Named values that the family wrote, or that `Kind` has checked. Asking for another name or type is a fault of the
/// family, and panics.
pub trait Fields {
    fn get(&self, name: &str) -> &str;

    fn number(&self, name: &str) -> i64 {
        self.get(name).parse().expect("the field is a whole number")
    }

    fn cents(&self, name: &str) -> i64 {
        cents(self.get(name)).expect("the field is an amount")
    }

    fn date(&self, name: &str) -> Date {
        self.get(name).parse().expect("the field is a date")
    }

    fn time(&self, name: &str) -> DateTime {
        self.get(name).parse().expect("the field is a time")
    }
}

#[derive(Clone)]
pub struct Record {
    pub table: &'static Table,
    /// With tabs between them. One allocation a record keeps ten thousand open episodes small.
    cells: Arc<str>,
}

impl Record {
    fn new(table: &'static Table, cells: &[String]) -> Self {
        debug_assert_eq!(cells.len(), table.columns.len(), "a record of {} has a cell a column", table.name);
        Self { table, cells: cells.join("\t").into() }
    }

    pub fn id(&self) -> &str {
        self.cells.split('\t').next().unwrap_or_default()
    }

    /// Each column's name and cell.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.table.columns.iter().copied().zip(self.cells.split('\t'))
    }

    pub(super) fn as_text(&self) -> &str {
        &self.cells
    }
}

impl Fields for Record {
    fn get(&self, name: &str) -> &str {
        let field = self.fields().find(|&(column, _)| column == name);
        field.unwrap_or_else(|| panic!("{} has no column {name}", self.table.name)).1
    }
}

/// A copy shares each table until it changes it.
#[derive(Clone, Default)]
pub struct Books {
    /// Each table's records are in the order of their ids.
    tables: Vec<(&'static Table, Arc<Vec<Record>>)>,
    created: u32,
}

impl Books {
    /// Each row starts with its id. A table that the agent fills is added too, with no rows.
    pub fn add(&mut self, table: &'static Table, rows: impl IntoIterator<Item = Vec<String>>) {
        let mut records = Vec::from_iter(rows.into_iter().map(|cells| Record::new(table, &cells)));
        records.sort_by(|one, other| one.id().cmp(other.id()));
        self.tables.push((table, Arc::new(records)));
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &'static Table> {
        self.tables.iter().map(|&(table, _)| table)
    }

    pub fn all(&self, table: &Table) -> &[Record] {
        let found = self.tables.iter().find(|(added, _)| added.name == table.name);
        found.map_or(&[], |(_, records)| records)
    }

    pub fn find(&self, id: &str) -> Option<&Record> {
        let (table, place) = self.places_of(id)?;
        Some(&self.tables[table].1[place])
    }

    /// The record that a checked argument or another record names.
    pub fn record(&self, id: &str) -> Record {
        self.find(id).unwrap_or_else(|| panic!("there is no record {id}")).clone()
    }

    /// `cells` are all but the id, which is returned.
    pub fn create(&mut self, table: &'static Table, mut cells: Vec<String>) -> String {
        let id = table.id(FIRST_NEW_NUMBER + self.created);
        self.created += 1;
        cells.insert(0, id.clone());
        let found = self.tables.iter_mut().find(|(added, _)| added.name == table.name);
        Arc::make_mut(&mut found.expect("the table was added").1).push(Record::new(table, &cells));
        id
    }

    pub fn update(&mut self, id: &str, column: &str, value: impl ToString) {
        let (table, place) = self.places_of(id).expect("the record exists");
        let record = &mut Arc::make_mut(&mut self.tables[table].1)[place];
        let mut cells = Vec::from_iter(record.fields().map(|(_, cell)| cell.to_owned()));
        cells[record.table.place_of(column).expect("the table has the column")] = value.to_string();
        *record = Record::new(record.table, &cells);
    }

    pub fn remove(&mut self, id: &str) {
        let (table, place) = self.places_of(id).expect("the record exists");
        Arc::make_mut(&mut self.tables[table].1).remove(place);
    }

    /// The records before and after, of each table that was written to since `start`.
    pub(super) fn written_since<'a>(
        &'a self,
        start: &'a Self,
    ) -> impl Iterator<Item = (&'a [Record], &'a [Record])> {
        let pairs = start.tables.iter().zip(&self.tables).map(|((_, before), (_, after))| (before, after));
        pairs
            .filter(|(before, after)| !Arc::ptr_eq(before, after))
            .map(|(before, after)| (&before[..], &after[..]))
    }

    fn places_of(&self, id: &str) -> Option<(usize, usize)> {
        let (prefix, _) = id.split_once('-')?;
        let table = self.tables.iter().position(|(table, _)| table.prefix == prefix)?;
        let place = self.tables[table].1.binary_search_by(|record| record.id().cmp(id)).ok()?;
        Some((table, place))
    }
}
