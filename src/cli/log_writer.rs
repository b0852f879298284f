//! Changes a log from the command line: through its server if one is running, and otherwise directly.

use anyhow::{Context, Result};

use super::data_dir::{DataDir, running_server};
use super::options::{DataOptions, LogSource};
use crate::remote::Remote;
use crate::store::{self, Log, Receipt};

pub enum LogWriter {
    Server(Remote),
    /// The log closes before the folder's lock goes.
    Folder {
        log: Log,
        _data: DataDir,
    },
}

impl LogWriter {
    pub fn open(source: &LogSource) -> Result<Self> {
        if let Some(remote) = source.remote()? {
            return Ok(Self::Server(remote));
        }
        let folder = source.data.folder();
        if let Some(url) = running_server(&folder) {
            let token =
                source.token().map_or_else(|| store::read_drawn_token(&folder), |given| Ok(Some(given)))?;
            return Ok(Self::Server(Remote::new(&url, token)?));
        }
        let data = DataDir::claim(&DataOptions { data_dir: Some(folder) })
            .context("cannot open the log; to reach one that a server has, pass --url")?;
        Ok(Self::Folder { log: Log::open(&data.path)?, _data: data })
    }

    pub async fn delete_run(&self, run: &str) -> Result<usize> {
        match self {
            Self::Server(remote) => remote.delete_run(run).await,
            Self::Folder { log, .. } => log.delete_run(run),
        }
    }

    pub async fn take_parcel(&self, bytes: Vec<u8>) -> Result<Receipt> {
        match self {
            Self::Server(remote) => remote.send_parcel(bytes).await,
            Self::Folder { log, .. } => {
                let receipt = log.take_parcel(&bytes)?;
                log.catch_up().await;
                Ok(receipt)
            }
        }
    }
}
