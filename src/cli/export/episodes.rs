//! `deskgym export episodes`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::sink::Sink;
use crate::cli::data_dir::ensure_not_servers_own;
use crate::cli::options::DataOptions;
use crate::cli::own_tasks::OwnTasks;
use crate::desks::Catalog;
use crate::store::export::{Export, Format};
use crate::store::{EpisodeFilter, Reader};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or - for standard output. For atif, a name without an ending is a folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// [default: csv for a path that ends so, else jsonl]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten, next_help_heading = "Filters")]
    filter: EpisodeFilter,
    #[command(flatten, next_help_heading = "For the tools of your own tasks")]
    own: OwnTasks,
}

pub fn run(Args { out, format, data, filter, own }: &Args, catalog: Catalog) -> Result<ExitCode> {
    let log = data.open_log()?;
    let format = format.unwrap_or(Format::for_path(out));
    // Loading a user's tasks can take long, so it is done only for their tools or their versions.
    let needs_own = matches!(format, Format::ToolCalls | Format::Atif) || filter.needs_current_versions();
    let catalog = &if needs_own { own.with(catalog)? } else { catalog };
    let mut export = Export::new(filter.clone().for_catalog(catalog), format);
    ensure_not_servers_own(out, &data.folder())?;
    if format == Format::Atif && means_a_folder(out) {
        write_folder(&mut export, &log, catalog, out)
            .with_context(|| format!("cannot write {}", out.display()))?;
    } else {
        let mut sink = Sink::open(out)?;
        while let Some(chunk) = export.next_chunk(&log, catalog)? {
            sink.write(&chunk)?;
        }
        sink.finish()?;
    }
    report(&export);
    Ok(ExitCode::SUCCESS)
}

fn means_a_folder(path: &Path) -> bool {
    path.is_dir() || (path.extension().is_none() && !path.exists() && path != Path::new("-"))
}

/// Harbor reads one trajectory from a file.
fn write_folder(export: &mut Export, log: &Reader, catalog: &Catalog, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    // An earlier export's files would pass for this one's, whatever it has left out.
    ensure!(fs::read_dir(folder)?.next().is_none(), "the folder is not empty");
    while let Some(chunk) = export.next_chunk(log, catalog)? {
        for line in chunk.split_inclusive(|&byte| byte == b'\n') {
            let Named { session_id } = serde_json::from_slice(line)?;
            fs::write(folder.join(format!("{session_id}.json")), line)?;
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct Named {
    session_id: String,
}

fn report(export: &Export) {
    eprintln!("episodes written: {}", export.episodes_written);
    if export.episodes_pruned > 0 {
        eprintln!(
            "episodes written without steps, as their transcripts were pruned: {}",
            export.episodes_pruned
        );
    }
    for (why, count) in &export.episodes_left_out {
        eprintln!("episodes left out, as {}: {count}", why.words());
    }
    if export.turns_left_out > 0 {
        eprintln!("turns left out, as they are no call that the model wrote: {}", export.turns_left_out);
    }
}
