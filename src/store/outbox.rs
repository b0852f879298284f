//! The episodes that a replica has yet to send to its hub.

use rusqlite::Connection;

use super::reader::{ReadError, Reader};

pub fn is_replica(log: &Connection) -> rusqlite::Result<bool> {
    log.prepare_cached("SELECT 1 FROM hub")?.exists([])
}

/// Makes the log a replica's, which has yet to send every episode, or nobody's.
pub fn start_afresh(log: &Connection, is_replica: bool) -> rusqlite::Result<()> {
    log.execute_batch("DELETE FROM hub; DELETE FROM outbox")?;
    if is_replica {
        log.execute_batch(
            "INSERT INTO hub VALUES (NULL);
             INSERT INTO outbox (episode) SELECT id FROM episodes WHERE outcome NOTNULL ORDER BY id",
        )?;
    }
    Ok(())
}

/// Notes that the log `log_id` has taken the changes up to `last`. If another took the earlier ones, as when the hub
/// has lost its disk, all are sent again. Returns whether that is so.
pub fn note_sent(log: &Connection, last: i64, log_id: u32) -> rusqlite::Result<bool> {
    let is_new_hub = log.prepare_cached("SELECT 1 FROM hub WHERE log_id != ?")?.exists([log_id])?;
    if is_new_hub {
        start_afresh(log, true)?;
    }
    log.prepare_cached("UPDATE hub SET log_id = ? WHERE log_id IS NULL")?.execute([log_id])?;
    log.prepare_cached("DELETE FROM outbox WHERE change <= ?")?.execute([last])?;
    Ok(is_new_hub)
}

/// An episode that is on its way gets a later number, so that its change is sent too.
pub fn add(log: &Connection, episode: i64) -> rusqlite::Result<()> {
    if is_replica(log)? {
        log.prepare_cached("REPLACE INTO outbox (episode) VALUES (?)")?.execute([episode])?;
    }
    Ok(())
}

impl Reader {
    pub fn count_unsent(&self) -> Result<i64, ReadError> {
        Ok(self.connection.query_one("SELECT count(*) FROM outbox", [], |row| row.get(0))?)
    }
}
