//! How much of the log is kept, and keeping it beyond a restart that wipes the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use clap::value_parser;

use crate::store::{Log, Snapshots};

const SPACE_BUCKET: &str = "/data";
const NO_BUCKET: &str = "This Space has no bucket, so its history will not last beyond the next restart. Mount one at /data to keep it.";

#[derive(clap::Args)]
pub struct HistoryOptions {
    /// Prune the oldest transcripts past this size; their episodes and all statistics stay
    #[arg(long, env = "DESKGYM_MAX_TRANSCRIPTS_MIB", value_name = "MIB", default_value_t = 10_240,
          value_parser = value_parser!(u32).range(1..))]
    max_transcripts_mib: u32,
    /// Keep snapshots of the log here, and restore the newest at a start without a log
    #[arg(long, env = "DESKGYM_SNAPSHOT_DIR", value_name = "DIR")]
    snapshot_dir: Option<PathBuf>,
    /// Without --snapshot-dir, keep them under this folder if it exists [default: /data on a Space]
    #[arg(long, env = "DESKGYM_BUCKET", value_name = "DIR")]
    bucket: Option<PathBuf>,
    /// The time between snapshots
    #[arg(long, env = "DESKGYM_SNAPSHOT_S", value_name = "SECONDS", default_value_t = 300,
          value_parser = value_parser!(u32).range(1..))]
    snapshot_s: u32,
}

/// Takes a last snapshot when it is dropped, which must be after the log has closed.
pub struct Keeper(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

fn is_space() -> bool {
    std::env::var_os("SPACE_ID").is_some()
}

impl HistoryOptions {
    pub fn folder(&self) -> Option<PathBuf> {
        let bucket = self.bucket.as_deref().or(is_space().then_some(Path::new(SPACE_BUCKET)));
        self.snapshot_dir
            .clone()
            .or(bucket.filter(|bucket| bucket.is_dir()).map(|bucket| bucket.join("deskgym")))
    }

    /// Opens the log in `data_dir`, from a snapshot if need be.
    pub fn open_log(&self, data_dir: &Path) -> Result<(Arc<Log>, Keeper)> {
        let snapshots =
            self.folder().map(|folder| Snapshots::new(folder, data_dir.to_owned())).transpose()?;
        snapshots.iter().try_for_each(Snapshots::restore)?;
        let log = Arc::new(Log::open(data_dir)?);
        log.limit_transcripts(i64::from(self.max_transcripts_mib) << 20);
        let Some(snapshots) = snapshots else {
            if is_space() {
                warn(&log, Some(NO_BUCKET.into()));
            }
            return Ok((log, Keeper(None)));
        };
        let (stop, stopped) = mpsc::channel();
        let (watched, interval) = (log.clone(), Duration::from_secs(self.snapshot_s.into()));
        let mut changes = log.changes();
        let keep = move || {
            let mut is_stopping = false;
            while !is_stopping {
                is_stopping = stopped.recv_timeout(interval) != Err(RecvTimeoutError::Timeout);
                if changes.borrow_and_update().has_changed() {
                    let failure = snapshots.take().inspect_err(|_| changes.mark_changed()).err();
                    warn(&watched, failure.map(|error| format!("History is not being kept: {error:#}.")));
                }
            }
        };
        Ok((log, Keeper(Some((stop, std::thread::Builder::new().name("snapshots".into()).spawn(keep)?)))))
    }
}

fn warn(log: &Log, warning: Option<String>) {
    warning.iter().for_each(|warning| tracing::warn!("{warning}"));
    log.set_warning(warning);
}

impl Drop for Keeper {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
