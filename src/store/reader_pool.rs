//! Keeps readers between requests, as opening one costs more than most queries.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::reader::{ReadError, Reader};

const MAX_IDLE: usize = 32;

pub struct ReaderPool {
    path: PathBuf,
    /// Each reader has the inode that it opened, since a damaged or deleted log is replaced.
    idle: Mutex<Vec<(u64, Reader)>>,
}

impl ReaderPool {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    /// Runs `read` in one transaction.
    pub fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T, ReadError>) -> Result<T, ReadError> {
        let inode = self.path.metadata().map_or(0, |file| file.ino());
        let kept = self.idle.lock().pop();
        let reader = match kept {
            Some((opened, reader)) if opened == inode => reader,
            _ => Reader::open(&self.path)?,
        };
        let transaction = reader.connection.unchecked_transaction()?;
        let value = read(&reader)?;
        drop(transaction);
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE {
            idle.push((inode, reader));
        }
        Ok(value)
    }

    /// The last connection to close folds the WAL into the file, and only the writer's can.
    pub fn close(&self) {
        self.idle.lock().clear();
    }
}
