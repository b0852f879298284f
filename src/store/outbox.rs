//! The episodes that a replica has yet to send to its hub.

use rusqlite::Connection;

use super::reader::{ReadError, Reader};

/// Makes the log a replica's of the hub whose address has this hash, or nobody's. A new hub is sent every episode.
pub fn set_hub(log: &Connection, address_hash: Option<i64>) -> rusqlite::Result<()> {
    if has_hub(log, address_hash)? {
        return Ok(());
    }
    log.execute_batch("DELETE FROM hub; DELETE FROM outbox")?;
    if let Some(hash) = address_hash {
        log.execute("INSERT INTO hub VALUES (?)", [hash])?;
        log.execute(
            "INSERT INTO outbox (episode) SELECT id FROM episodes WHERE outcome NOTNULL ORDER BY id",
            [],
        )?;
    }
    Ok(())
}

pub fn has_hub(log: &Connection, address_hash: Option<i64>) -> rusqlite::Result<bool> {
    log.query_one("SELECT (SELECT address_hash FROM hub) IS ?", [address_hash], |row| row.get(0))
}

/// An episode that is on its way gets a later number, so that its change is sent too.
pub fn add(log: &Connection, episode: i64) -> rusqlite::Result<()> {
    if log.prepare_cached("SELECT 1 FROM hub")?.exists([])? {
        log.prepare_cached("REPLACE INTO outbox (episode) VALUES (?)")?.execute([episode])?;
    }
    Ok(())
}

impl Reader {
    pub fn count_unsent(&self) -> Result<i64, ReadError> {
        Ok(self.connection.query_one("SELECT count(*) FROM outbox", [], |row| row.get(0))?)
    }
}
