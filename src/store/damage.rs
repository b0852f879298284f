//! Sets a damaged log aside, and recovers the episodes that can still be read in it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rusqlite::Connection;
use rusqlite::types::Value;

use super::database::{FLAG_FROM_REASON, Failure, with_suffix};
use super::merge::insert_row;
use super::pages::Pages;
use super::records::SERVER_STOPPED;

const PREFIX: &str = "episodes.damaged-";
const SUFFIX: &str = ".sqlite";
/// A page does not say which table it is of, but the number of columns does.
const FORMAT_1_EPISODE_COLUMNS: usize = 25;
const STEP_COLUMNS: usize = 10;
const REVIEW_COLUMNS: usize = 5;

/// Renames a file with its side files, never deleting or replacing any.
pub fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let named = |time| path.with_file_name(format!("{PREFIX}{time}{SUFFIX}"));
    let mut time = jiff::Timestamp::now().as_millisecond();
    while named(time).exists() {
        time += 1;
    }
    let aside = named(time);
    // A journal may have lost its file, and is found by that file's name.
    fs::File::create_new(&aside)?;
    for suffix in ["-wal", "-shm", ""] {
        let from = with_suffix(path, suffix);
        if from.exists() {
            fs::rename(from, with_suffix(&aside, suffix))?;
        }
    }
    tracing::error!(
        "the log was damaged; it is kept as {}, and is recovered into a new one",
        aside.display()
    );
    Ok(aside)
}

/// The names of the files that were set aside in `folder`, oldest first.
pub fn list(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with(PREFIX) && name.ends_with(SUFFIX) {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// Fills the empty log `target` with the episodes and the token of a damaged one.
pub fn salvage(damaged: &Path, target: &Connection, is_cancelled: impl Fn() -> bool) -> Result<()> {
    let pages = Pages::open(damaged)?;
    let episode_columns = target.prepare("SELECT * FROM episodes")?.column_count();
    let transaction = target.unchecked_transaction()?;
    // A page that is no longer in use may hold an earlier version of a row.
    transaction.execute_batch("CREATE TABLE versions AS SELECT * FROM episodes")?;
    for number in pages.numbers()? {
        ensure!(!is_cancelled(), "the server is stopping");
        for (rowid, values) in pages.rows(number) {
            match keep_row(&transaction, rowid, values, episode_columns) {
                // The schema refuses a row that is of another table, or garbled.
                Err(error) if Failure::of_sqlite(&error) == Failure::Other => {}
                kept => kept?,
            }
        }
    }
    // The uid is the one that the migration gives.
    transaction.execute_batch(
        "UPDATE versions SET uid = printf('%x-%x-%s-%s', started_ms, id, seed, episode_id) WHERE uid IS NULL;
         DELETE FROM versions WHERE id < 1 OR seed GLOB '*[^0-9]*'
             OR uid IN (SELECT uid FROM deleted_episodes) OR (outcome IS NULL) != (reason IS NULL) OR (outcome NOTNULL AND (ended_ms IS NULL OR calls IS NULL));",
    )?;
    transaction
        .execute_batch(&format!("UPDATE versions SET flag = {FLAG_FROM_REASON} WHERE flag IS NULL"))?;
    keep_latest_versions(&transaction, episode_columns)?;
    transaction.execute_batch(
        "DELETE FROM steps WHERE episode IN (SELECT id FROM episodes WHERE pruned)
             OR NOT (json_valid(ifnull(action, 0)) AND json_valid(ifnull(observation, 0)) AND json_valid(ifnull(report, 0)));
         DELETE FROM reviews WHERE episode IN (SELECT id FROM episodes WHERE pruned)
             OR NOT (json_valid(files) AND json_valid(contents));
         UPDATE episodes SET conduct = NULL WHERE NOT json_valid(conduct)",
    )?;
    Ok(transaction.commit()?)
}

fn keep_row(
    target: &Connection,
    rowid: i64,
    mut values: Vec<Value>,
    episode_columns: usize,
) -> rusqlite::Result<()> {
    match &values[..] {
        // A column that is the rowid is stored as NULL.
        [Value::Null, ..] if values.len() >= FORMAT_1_EPISODE_COLUMNS => {
            values[0] = rowid.into();
            values.resize(episode_columns, Value::Null);
            insert_row(target, "INSERT INTO versions", &values)
        }
        [Value::Null, .., Value::Text(_)] if values.len() == REVIEW_COLUMNS => {
            values[0] = rowid.into();
            insert_row(target, "INSERT INTO reviews", &values)
        }
        [Value::Text(_)] => insert_row(target, "INSERT INTO deleted_episodes", &values),
        [Value::Integer(_), ..] if values.len() == STEP_COLUMNS => {
            insert_row(target, "INSERT INTO steps", &values)
        }
        [Value::Text(token), Value::Integer(_)] if rowid == 1 && super::owner::could_be_drawn(token) => {
            target.execute("UPDATE log SET drawn_token = ?", [token]).map(drop)
        }
        _ => Ok(()),
    }
}

/// An episode only ever goes from open to presumed abandoned to ended, and from whole to pruned.
fn keep_latest_versions(target: &Connection, columns: usize) -> rusqlite::Result<()> {
    let mut query = target.prepare(
        "SELECT * FROM versions ORDER BY id, outcome IS NULL, reason IS ?, flag IS NULL, pruned DESC, length(conduct) DESC",
    )?;
    let mut rows = query.query([SERVER_STOPPED])?;
    while let Some(row) = rows.next()? {
        let values: Vec<Value> = (0..columns).map(|column| row.get(column)).collect::<Result<_, _>>()?;
        match insert_row(target, "INSERT INTO episodes", &values) {
            Err(error) if Failure::of_sqlite(&error) == Failure::Other => {}
            inserted => inserted?,
        }
    }
    Ok(())
}
