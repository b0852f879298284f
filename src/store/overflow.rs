//! A second file, which takes the log's records while another program holds its write lock.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use rusqlite::Connection;

use super::database::{self, Failure};
use super::file::{LOCK_WAIT, LogFile, transact};
use super::records::Record;
use super::{damage, merge, owner};

/// Rewards wait for the same thread, so one turn moves episodes for only this long.
const TURN: Duration = Duration::from_millis(20);

pub fn path(log: &Path) -> PathBuf {
    database::with_suffix(log, "-overflow")
}

/// Opens the overflow, which is made if need be.
pub fn open(file: &mut LogFile) -> Result<()> {
    let path = path(&file.path);
    let overflow = match database::open_for_writing(&path) {
        Err(error) if Failure::of(&error) == Failure::Damaged => {
            damage::set_aside(&path)?;
            database::open_for_writing(&path)?
        }
        opened => opened?,
    };
    file.numbering.pass(&overflow)?;
    // The lock has been waited for once.
    file.connection.busy_timeout(Duration::ZERO)?;
    file.overflow = Some(overflow);
    Ok(())
}

pub fn write(file: &mut LogFile, records: &[Record]) -> Result<()> {
    if file.overflow.is_none() {
        open(file)?;
    }
    let Some(overflow) = &file.overflow else { return Ok(()) };
    transact(overflow, &mut file.numbering, |overflow, numbering| {
        records.iter().try_for_each(|record| record.write(overflow, numbering))
    })
}

/// Moves some episodes to the log, and removes the overflow once it is empty.
pub fn drain(file: &mut LogFile) -> Result<()> {
    let Some(overflow) = &file.overflow else { return Ok(()) };
    let moved = transact(&file.connection, &mut file.numbering, |log, numbering| {
        let moved = merge::merge_some(overflow, 0, log, numbering, true, Instant::now() + TURN)?;
        if moved.is_none() {
            copy_runs(overflow, log)?;
        }
        Ok(moved)
    });
    match moved {
        // A crash before this costs nothing, as merging an episode again changes nothing.
        Ok(Some(last)) => transact(overflow, &mut file.numbering, |overflow, _| {
            for sql in [
                "DELETE FROM episodes WHERE id <= ?",
                "DELETE FROM steps WHERE episode <= ?",
                "DELETE FROM reviews WHERE episode <= ?",
                "DELETE FROM unsaved WHERE episode <= ?",
            ] {
                overflow.execute(sql, [last])?;
            }
            Ok(())
        }),
        Ok(None) => {
            close(file)?;
            Ok(fs::remove_file(path(&file.path))?)
        }
        Err(error)
            if Failure::of(&error) == Failure::Damaged && database::check_integrity(overflow).is_err() =>
        {
            damage::set_aside(&path(&file.path))?;
            close(file)
        }
        Err(error) => Err(error),
    }
}

fn close(file: &mut LogFile) -> Result<()> {
    file.overflow = None;
    Ok(file.connection.busy_timeout(LOCK_WAIT)?)
}

fn copy_runs(overflow: &Connection, log: &Connection) -> rusqlite::Result<()> {
    let mut query = overflow.prepare("SELECT name, is_owners FROM runs")?;
    for run in query.query_map([], |row| <(String, bool)>::try_from(row))? {
        let (name, is_owners) = run?;
        owner::insert_run(log, &name, is_owners)?;
    }
    Ok(())
}
