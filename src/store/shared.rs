//! What the log's threads have in common.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};
use rusqlite::Connection;
use tempfile::TempPath;
use tokio::sync::oneshot;

use super::database::{FILE_NAME, Failure};
use super::file::LogFile;
use super::health::Health;
use super::inbox::Inbox;
use super::numbering::Numbering;
use super::owner::Runs;
use super::pruning::Pruner;
use super::unsaved::Unsaved;
use super::{damage, overflow};

pub struct Shared {
    pub folder: PathBuf,
    /// `None` once the log has closed.
    pub file: Mutex<Option<LogFile>>,
    pub inbox: Inbox,
    pub health: Health,
    pub runs: Runs,
    pub pruner: Pruner,
    /// Set once any snapshots and damaged logs have had their say.
    pub drawn_token: OnceLock<String>,
    pub unsaved: Unsaved,
    pub saver_bell: Bell,
    pub upkeep_bell: Bell,
    /// Set when the log begins to close.
    pub is_stopping: AtomicBool,
    /// Set when even a whole snapshot that is needed must give up.
    pub is_overdue: AtomicBool,
}

impl Shared {
    pub fn new(folder: &Path, file: LogFile) -> Self {
        Self {
            folder: folder.to_owned(),
            file: Mutex::new(Some(file)),
            inbox: Inbox::default(),
            health: Health::default(),
            runs: Runs::default(),
            pruner: Pruner::default(),
            drawn_token: OnceLock::new(),
            unsaved: Unsaved::default(),
            saver_bell: Bell::default(),
            upkeep_bell: Bell::default(),
            is_stopping: AtomicBool::new(false),
            is_overdue: AtomicBool::new(false),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    /// Rewards wait while `work` runs, so it must be short.
    pub fn with_file<T>(&self, work: impl FnOnce(&mut LogFile) -> Result<T>) -> Result<T> {
        let mut file = self.file.lock();
        let value = work(file.as_mut().context("the log has closed")?);
        MutexGuard::unlock_fair(file);
        value
    }

    /// Commits a short transaction to the log itself, for a caller that tries again if it cannot.
    pub fn write<T>(
        &self,
        work: impl FnOnce(&Connection, &mut Numbering) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.with_file(|file| {
            // Rows written to a file that someone has deleted would vanish.
            if !file.path.exists() {
                self.reopen(file)?;
            }
            let written = file.transact(work);
            // With the overflow open, no later caller waits for the lock while rewards wait for the file.
            if file.overflow.is_none()
                && written.as_ref().is_err_and(|error| Failure::of(error) == Failure::Locked)
            {
                overflow::open(file)?;
                self.inbox.add_reader(oneshot::channel().0);
            }
            written
        })
        .inspect_err(|error| {
            if Failure::of(error) == Failure::Damaged {
                self.suspect_damage();
            }
        })
    }

    /// Begins a new log, which the upkeep thread fills from the snapshots and the damaged one.
    pub fn replace_damaged(&self, file: &mut LogFile) -> Result<()> {
        *self.health.set_aside.lock() = Some(damage::set_aside(&file.path)?);
        self.reopen(file)
    }

    pub fn reopen(&self, file: &mut LogFile) -> Result<()> {
        file.reopen(self.drawn_token.get().map(String::as_str))?;
        self.upkeep_bell.ring();
        Ok(())
    }

    /// Has the upkeep thread check the log.
    pub fn suspect_damage(&self) {
        self.health.is_suspect.store(true, Ordering::Relaxed);
        self.upkeep_bell.ring();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Acquire)
    }

    pub fn is_overdue(&self) -> bool {
        self.is_overdue.load(Ordering::Relaxed)
    }
}

/// Where working copies are made. It is emptied at each start and stop.
pub fn scratch_folder(data_folder: &Path) -> PathBuf {
    data_folder.join(format!("{FILE_NAME}-scratch"))
}

pub fn scratch_file(data_folder: &Path) -> io::Result<TempPath> {
    let folder = scratch_folder(data_folder);
    fs::create_dir_all(&folder)?;
    Ok(tempfile::NamedTempFile::new_in(folder)?.into_temp_path())
}

/// Wakes one thread. A ring that comes while it is at work is kept for it.
#[derive(Default)]
pub struct Bell {
    is_rung: Mutex<bool>,
    rung: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.is_rung.lock() = true;
        self.rung.notify_one();
    }

    /// Says whether it was rung in time.
    pub fn wait(&self, limit: Duration) -> bool {
        let mut is_rung = self.is_rung.lock();
        self.rung.wait_while_until(&mut is_rung, |is_rung| !*is_rung, Instant::now() + limit);
        std::mem::take(&mut *is_rung)
    }
}
