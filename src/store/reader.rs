//! The log as the rest of the crate reads it. The queries are in the files of what they read.

use std::path::Path;

use rusqlite::Connection;

use super::database::{self, Failure};

/// A read-only connection to a log, with or without a server that writes it.
pub struct Reader {
    pub(super) connection: Connection,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ReadError(#[from] rusqlite::Error);

impl Reader {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Ok(Self { connection: database::open_for_reading(path)? })
    }

    /// Reads the whole file, and fails if it is damaged.
    pub fn check_integrity(&self) -> Result<(), ReadError> {
        Ok(database::check_integrity(&self.connection)?)
    }

    /// Whether its groups and totals are of this format, which they are not until a migration has run to its end.
    pub(super) fn is_migrated(&self) -> Result<bool, ReadError> {
        Ok(database::is_migrated(&self.connection)?
            && !self.connection.prepare_cached("SELECT 1 FROM regrouping")?.exists([])?)
    }

    pub fn count_episodes(&self) -> Result<i64, ReadError> {
        Ok(database::count_episodes(&self.connection)?)
    }
}

impl ReadError {
    pub(super) fn is_damage(&self) -> bool {
        Failure::of_sqlite(&self.0) == Failure::Damaged
    }
}
