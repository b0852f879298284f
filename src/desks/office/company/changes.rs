//! What differs between the books at the start and the books now.

use super::books::{Books, PROSE, Record};

pub enum Change<'a> {
    Created(&'a Record),
    Updated { record: &'a Record, column: &'static str, before: &'a str, after: &'a str },
    Removed(&'a Record),
}

/// A table's name and one of its columns.
pub type Column = (&'static str, &'static str);

pub fn changes<'a>(start: &'a Books, now: &'a Books) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (old_records, records) in now.written_since(start) {
        for record in records {
            let Some(old) = start.find(record.id()) else {
                changes.push(Change::Created(record));
                continue;
            };
            if old.as_text() == record.as_text() {
                continue;
            }
            for ((column, before), (_, after)) in old.fields().zip(record.fields()) {
                if before != after {
                    changes.push(Change::Updated { record, column, before, after });
                }
            }
        }
        changes.extend(old_records.iter().filter(|old| now.find(old.id()).is_none()).map(Change::Removed));
    }
    changes
}

impl Change<'_> {
    /// For the owner.
    pub fn in_full(&self) -> String {
        match *self {
            Self::Created(record) => {
                format!("+ {} {}: {}", record.table.name, record.id(), listed(record, |_| true))
            }
            Self::Removed(record) => {
                format!("- {} {}: {}", record.table.name, record.id(), listed(record, |_| true))
            }
            Self::Updated { record, column, before, after } => {
                format!("~ {} {}: {column} {before} → {after}", record.table.name, record.id())
            }
        }
    }

    /// What must be the same in every right outcome: neither a new record's id, nor prose, nor a `free` column.
    /// `None` if nothing is left.
    pub fn as_graded(&self, free: &[Column]) -> Option<String> {
        let counts =
            |record: &Record, column| column != PROSE && !free.contains(&(record.table.name, column));
        match *self {
            Self::Created(record) => {
                Some(format!("+ {}: {}", record.table.name, listed(record, |column| counts(record, column))))
            }
            Self::Updated { record, column, .. } => counts(record, column).then(|| self.in_full()),
            Self::Removed(_) => Some(self.in_full()),
        }
    }
}

/// The cells after the id, each with its column.
fn listed(record: &Record, is_shown: impl Fn(&'static str) -> bool) -> String {
    let fields = record.fields().skip(1).filter(|&(column, cell)| is_shown(column) && !cell.is_empty());
    Vec::from_iter(fields.map(|(column, cell)| [column, cell].join(" "))).join(", ")
}
