//! How much of the log is kept, and keeping it beyond a restart that wipes the disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use tokio::sync::oneshot;

use crate::store::{History, Log};

const SPACE_BUCKET: &str = "/data";
const NO_BUCKET: &str = "This Space has no bucket, so its history will not last beyond the next restart. Mount one at /data to keep it.";

#[derive(clap::Args)]
pub struct HistoryOptions {
    /// Prune the oldest transcripts past this size; their episodes and all statistics stay
    #[arg(long, env = "DESKGYM_MAX_TRANSCRIPTS_MIB", value_name = "MIB", default_value_t = 10_240,
          value_parser = value_parser!(u32).range(1..))]
    max_transcripts_mib: u32,
    /// Keep snapshots of the log here, and bring into the log all that they hold
    #[arg(long, env = "DESKGYM_SNAPSHOT_DIR", value_name = "DIR")]
    snapshot_dir: Option<PathBuf>,
    /// Without --snapshot-dir, keep them under this folder if it exists [default: /data on a Space]
    #[arg(long, env = "DESKGYM_BUCKET", value_name = "DIR")]
    bucket: Option<PathBuf>,
    /// The longest time between snapshots
    #[arg(long, env = "DESKGYM_SNAPSHOT_S", value_name = "SECONDS", default_value_t = 10,
          value_parser = value_parser!(u32).range(1..))]
    snapshot_s: u32,
}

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

    /// Opens the log in `data_dir`, from its snapshots if need be. That takes long for a large log, and
    /// the program may exit meanwhile: the next start goes on from any point.
    pub async fn open_log(&self, data_dir: &Path, is_replica: bool) -> Result<Arc<Log>> {
        if let Some(folder) = self.folder() {
            let made = fs::create_dir_all(&folder);
            // A folder that the user named must work. The log warns of a default one that does not.
            if self.snapshot_dir.is_some() {
                made.with_context(|| format!("cannot keep snapshots in {}", folder.display()))?;
            }
        }
        let history = History {
            max_transcript_bytes: Some(i64::from(self.max_transcripts_mib) << 20),
            snapshot_folder: self.folder(),
            snapshot_interval: Duration::from_secs(self.snapshot_s.into()),
            is_replica,
        };
        let (sender, opened) = oneshot::channel();
        let data_dir = data_dir.to_owned();
        // Not on the runtime's blocking pool, which an exit waits for.
        std::thread::spawn(move || drop(sender.send(Log::open_with(&data_dir, &history))));
        let log = opened.await??;
        if self.folder().is_none() && is_space() {
            log.warn(NO_BUCKET);
        }
        Ok(Arc::new(log))
    }
}
