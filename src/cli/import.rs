//! `deskgym import`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::log_writer::LogWriter;
use super::options::LogSource;
use super::output::{print, progress_bar};
use crate::store::{self, Import, Receipt};

#[derive(clap::Args)]
pub struct Args {
    /// Logs or snapshots of any version, or their folders. They are only read
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    log: LogSource,
}

#[tokio::main]
pub async fn run(args: &Args) -> Result<ExitCode> {
    let mut files = Vec::new();
    for path in &args.files {
        files.extend(logs_at(path)?);
    }
    let writer = LogWriter::open(&args.log)?;
    for file in &files {
        let Receipt { added, known, deleted, .. } =
            import(file, &writer).await.with_context(|| format!("cannot import {}", file.display()))?;
        let left_out = if deleted > 0 {
            format!("; left out, as their run was deleted: {deleted}")
        } else {
            String::new()
        };
        print(format!("{}: episodes added: {added}; already in the log: {known}{left_out}", file.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The file itself, a data folder's log, or all snapshots in a folder of those.
fn logs_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        ensure!(path.is_file(), "there is no file {}", path.display());
        return Ok(vec![path.to_owned()]);
    }
    let log = path.join(store::FILE_NAME);
    if log.is_file() {
        return Ok(vec![log]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "sqlite"));
    ensure!(!files.is_empty(), "there is no file {}, and no snapshot beside it", log.display());
    files.sort();
    Ok(files)
}

async fn import(file: &Path, writer: &LogWriter) -> Result<Receipt> {
    let mut import = Import::open(file, &std::env::temp_dir())?;
    let bar = progress_bar(import.episodes.cast_unsigned())?;
    let mut total = Receipt::default();
    while let Some(parcel) = import.next_parcel()? {
        let Receipt { added, known, deleted, .. } = writer.take_parcel(parcel.bytes).await?;
        total = Receipt {
            added: total.added + added,
            known: total.known + known,
            deleted: total.deleted + deleted,
            ..total
        };
        bar.inc(parcel.episodes as u64);
    }
    bar.finish_and_clear();
    Ok(total)
}
