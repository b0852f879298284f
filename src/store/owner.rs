//! What the log keeps for its owner: the drawn token, and which runs are theirs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};

use super::database::{FILE_NAME, open_for_reading};

/// Whether the owner started each run. It is kept in memory, as every reset asks.
#[derive(Default)]
pub struct Runs(Mutex<BTreeMap<[u8; 16], bool>>);

/// Strangers choose the names, so a run takes the same little memory whatever its name.
fn key(run: &str) -> [u8; 16] {
    let digest = Sha256::digest(run);
    std::array::from_fn(|index| digest[index])
}

impl Runs {
    /// Takes in the runs of a log.
    pub fn load(&self, connection: &Connection) -> rusqlite::Result<()> {
        let mut query = connection.prepare("SELECT name, is_owners FROM runs")?;
        for run in query.query_map([], |row| <(String, bool)>::try_from(row))? {
            let (name, is_owners) = run?;
            *self.0.lock().entry(key(&name)).or_default() |= is_owners;
        }
        Ok(())
    }

    /// Says whether the run is new. One that is not stays whose it was.
    pub fn start(&self, run: &str, is_owner: bool) -> bool {
        match self.0.lock().entry(key(run)) {
            Entry::Vacant(new) => {
                new.insert(is_owner);
                true
            }
            Entry::Occupied(_) => false,
        }
    }

    pub fn is_owners(&self, run: &str) -> bool {
        self.0.lock().get(&key(run)) == Some(&true)
    }
}

/// Where two servers each saw a run start, the owner's claim holds.
pub fn insert_run(connection: &Connection, run: &str, is_owners: bool) -> rusqlite::Result<()> {
    let sql = "INSERT INTO runs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET is_owners = true WHERE ?2";
    connection.prepare_cached(sql)?.execute(params![run, is_owners]).map(drop)
}

pub fn stored_token(connection: &Connection) -> rusqlite::Result<Option<String>> {
    connection.query_one("SELECT drawn_token FROM log", [], |row| row.get(0))
}

/// Gives the log this token unless it has one, and returns the one that it then has.
pub fn offer_token(connection: &Connection, token: &str) -> rusqlite::Result<String> {
    if let Some(stored) = stored_token(connection)? {
        return Ok(stored);
    }
    connection.execute("UPDATE log SET drawn_token = ?", [token])?;
    Ok(token.to_owned())
}

pub fn draw_token() -> String {
    format!("{:032x}", rand::random::<u128>())
}

pub fn could_be_drawn(token: &str) -> bool {
    token.len() == 32 && token.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The token of the log in `folder`, with or without a server. `None` until a server has drawn one.
pub fn read_drawn_token(folder: &Path) -> Result<Option<String>> {
    let path = folder.join(FILE_NAME);
    let read = || {
        let log = open_for_reading(&path)?;
        if log.table_exists(None, "log")? { stored_token(&log) } else { Ok(None) }
    };
    if !path.try_exists().with_context(|| format!("cannot read {}", path.display()))? {
        return Ok(None);
    }
    read().with_context(|| format!("cannot read {}", path.display()))
}
