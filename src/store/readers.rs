//! Connections for reading, kept between requests: opening one costs more than most queries.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use parking_lot::Mutex;
use rusqlite::Connection;

use super::database::open_for_reading;

const MAX_IDLE: usize = 32;

pub struct Readers {
    path: PathBuf,
    /// Each with the inode that it has open, since a damaged or deleted log is replaced.
    idle: Mutex<Vec<(u64, Connection)>>,
}

impl Readers {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let inode = self.path.metadata().map_or(0, |file| file.ino());
        let kept = self.idle.lock().pop().filter(|&(opened, _)| opened == inode);
        let mut connection =
            kept.map_or_else(|| open_for_reading(&self.path), |(_, connection)| Ok(connection))?;
        let value = read(&*connection.transaction()?)?;
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE {
            idle.push((inode, connection));
        }
        Ok(value)
    }

    /// The last connection to close folds the WAL into the file, and only the writer's can.
    pub fn close(&self) {
        self.idle.lock().clear();
    }
}
