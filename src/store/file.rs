//! The log's file, as the threads that write it share it.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, TransactionBehavior};

use super::database;
use super::numbering::Numbering;
use super::{owner, records};

/// How long a reward waits for another program's lock before it goes to the overflow.
pub const LOCK_WAIT: Duration = Duration::from_secs(1);

pub struct LogFile {
    pub path: PathBuf,
    pub connection: Connection,
    /// Holds what could not go to the log while that was locked.
    pub overflow: Option<Connection>,
    pub numbering: Numbering,
    /// Rises whenever a new file takes the place of a damaged or deleted one.
    pub generation: u64,
    pub is_tidy: bool,
}

impl LogFile {
    pub fn new(path: &Path, connection: Connection, mut numbering: Numbering) -> Result<Self> {
        numbering.pass(&connection)?;
        connection.busy_timeout(LOCK_WAIT)?;
        Ok(Self {
            path: path.to_owned(),
            connection,
            overflow: None,
            numbering,
            generation: 0,
            is_tidy: false,
        })
    }

    /// Begins a new file where the last one was.
    pub fn reopen(&mut self, token: Option<&str>) -> Result<()> {
        if let Some(folder) = self.path.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        let connection = database::open_for_writing(&self.path)?;
        connection.busy_timeout(LOCK_WAIT)?;
        self.numbering.pass(&connection)?;
        if let Some(token) = token {
            owner::offer_token(&connection, token)?;
        }
        self.connection = connection;
        self.generation += 1;
        Ok(())
    }

    /// Does what a start must write. A lock or a full disk can put that off.
    pub fn tidy(&mut self) -> Result<()> {
        self.transact(|log, numbering| {
            if !numbering.tracks_changes() {
                log.execute("UPDATE log SET needs_whole_snapshot = true WHERE NOT needs_whole_snapshot", [])?;
            }
            records::abandon_open_episodes(log, numbering)
        })?;
        self.is_tidy = true;
        Ok(())
    }

    pub fn transact<T>(
        &mut self,
        work: impl FnOnce(&Connection, &mut Numbering) -> rusqlite::Result<T>,
    ) -> Result<T> {
        transact(&self.connection, &mut self.numbering, work)
    }
}

/// A transaction that fails uses up no numbers.
pub fn transact<T>(
    connection: &Connection,
    numbering: &mut Numbering,
    work: impl FnOnce(&Connection, &mut Numbering) -> rusqlite::Result<T>,
) -> Result<T> {
    let transaction = rusqlite::Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let mut advanced = *numbering;
    let value = work(&transaction, &mut advanced)?;
    transaction.commit()?;
    *numbering = advanced;
    Ok(value)
}
