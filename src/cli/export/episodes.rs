//! `deskgym export episodes`

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::cli::data_dir::ensure_not_servers_own;
use crate::cli::options::DataOptions;
use crate::store::export::{Export, Format};
use crate::store::{EpisodeFilter, Reader};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or - for standard output
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// [default: csv for a path that ends so, else jsonl]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten, next_help_heading = "Filters")]
    filter: EpisodeFilter,
}

pub fn run(Args { out, format, data, filter }: Args) -> Result<ExitCode> {
    let log = data.open_log()?;
    let format = format.unwrap_or(Format::for_path(&out));
    let mut export = Export::new(filter, format);
    if out == Path::new("-") {
        write_all(&mut export, &log, io::stdout())?;
    } else {
        ensure_not_servers_own(&out, &data.folder())?;
        write_file(&mut export, &log, &out).with_context(|| format!("cannot write {}", out.display()))?;
    }
    eprintln!("episodes written: {}", export.episodes_written);
    if export.episodes_pruned > 0 && format != Format::Csv {
        let fate = if format == Format::Chat { "left out" } else { "written without steps" };
        eprintln!("episodes {fate}, as their transcripts were pruned: {}", export.episodes_pruned);
    }
    Ok(ExitCode::SUCCESS)
}

/// An earlier file stays until the new one is whole.
fn write_file(export: &mut Export, log: &Reader, path: &Path) -> Result<()> {
    let earlier = path.metadata().ok();
    // A device or a pipe is written to, not replaced, and so is the file behind `/dev/stdout`.
    if path.starts_with("/dev") || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return write_all(export, log, File::create(path)?);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = earlier.map_or(Permissions::from_mode(0o666), |earlier| earlier.permissions());
    let mut file =
        tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(&path))?;
    write_all(export, log, &mut file)?;
    file.persist(path)?;
    Ok(())
}

fn write_all(export: &mut Export, log: &Reader, mut sink: impl Write) -> Result<()> {
    while let Some(chunk) = export.next_chunk(log)? {
        sink.write_all(&chunk)?;
    }
    Ok(sink.flush()?)
}
