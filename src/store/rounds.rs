//! Remembers the first answer that each round of training was given. A trainer's processes draw their rows
//! apart, and with different weights they would put different tasks in one group.

use rusqlite::{Connection, OptionalExtension, params};

use super::reader::{ReadError, Reader};

const KEPT_ROUNDS: i64 = 1024;

#[derive(Clone)]
pub struct Round {
    /// Strangers' rounds are kept apart, so that they can neither fix an answer of the owner's early nor push one out.
    pub is_owners: bool,
    pub run: String,
    /// All else that the request named.
    pub question: String,
}

impl Reader {
    pub fn answer_of(&self, round: &Round) -> Result<Option<String>, ReadError> {
        Ok(find(&self.connection, round)?)
    }
}

fn find(log: &Connection, round: &Round) -> rusqlite::Result<Option<String>> {
    let mut query =
        log.prepare_cached("SELECT answer FROM rounds WHERE run = ? AND question = ? AND is_owners = ?")?;
    query.query_one(params![round.run, round.question, round.is_owners], |row| row.get(0)).optional()
}

pub(super) fn first_answer(log: &Connection, round: &Round, answer: String) -> rusqlite::Result<String> {
    if let Some(first) = find(log, round)? {
        return Ok(first);
    }
    let mut insert = log.prepare_cached(
        "INSERT INTO rounds SELECT ?1, ?2, ?3, ifnull(max(number), 0) + 1, ?4 FROM rounds WHERE is_owners = ?1
         RETURNING number",
    )?;
    let number: i64 =
        insert.query_one(params![round.is_owners, round.run, round.question, answer], |row| row.get(0))?;
    log.prepare_cached("DELETE FROM rounds WHERE is_owners = ? AND number <= ?")?
        .execute(params![round.is_owners, number - KEPT_ROUNDS])?;
    Ok(answer)
}
