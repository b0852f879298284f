//! Opens the log at a server's start, whatever the last server or the disk has left of it.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};

use super::bucket::{Bucket, Kind};
use super::database::{self, FILE_NAME, Failure};
use super::file::LogFile;
use super::health::Topic;
use super::numbering::Numbering;
use super::shared::{Shared, scratch_folder};
use super::{damage, overflow, owner, recovery, regrouping, totals, upkeep};

pub fn open(folder: &Path, bucket: Option<&Bucket>, origin: u128) -> Result<Shared> {
    let path = folder.join(FILE_NAME);
    let _ = fs::remove_dir_all(scratch_folder(folder));
    let numbering = Numbering::new(origin, bucket.is_some());
    let open_file = || LogFile::new(&path, database::open_for_writing(&path)?, numbering);
    let mut set_aside = None;
    if path.exists() || database::with_suffix(&path, "-wal").exists() {
        match open_file().and_then(tidy).and_then(regroup) {
            Err(error) if Failure::of(&error) == Failure::Damaged => {
                set_aside = Some(damage::set_aside(&path)?)
            }
            Err(error) if Failure::of(&error) == Failure::Locked => {
                bail!("another program has locked it; end that program's transaction")
            }
            opened => return finish(Shared::new(folder, opened?)),
        }
    }

    // What fails here is tried again while the server runs, and no snapshot is deleted unread.
    let restored = bucket.map_or(Ok(None), |bucket| recovery::restore_whole(bucket, folder, &path));
    let file = regroup(tidy(open_file()?)?)?;
    if let Ok(Some(name)) = &restored {
        recovery::note_merged(&file.connection, &name.to_string())?;
    }
    let shared = Shared::new(folder, file);
    *shared.health.set_aside.lock() = set_aside;
    let merged = bucket
        .map_or(Ok(()), |bucket| recovery::merge_snapshots(&shared, bucket, |kind| kind == Kind::Changes));
    if let Err(error) = restored.and(merged).and(recovery::salvage_damaged(&shared)) {
        shared.health.warn(Topic::Merging, upkeep::missing_history(&error));
    }
    let episodes = shared.with_file(|file| {
        while totals::count_some(&mut file.connection)? {}
        Ok(database::count_episodes(&file.connection)?)
    })?;
    if episodes > 0 {
        tracing::info!("restored {episodes} episodes");
    }
    finish(shared)
}

/// Takes in the last server's overflow, and ends the episodes that it left open.
fn tidy(mut file: LogFile) -> Result<LogFile> {
    let mut work = || {
        if overflow::path(&file.path).exists() {
            overflow::open(&mut file)?;
        }
        while file.overflow.is_some() {
            overflow::drain(&mut file)?;
        }
        file.tidy()
    };
    // The writer does it once it can.
    match work() {
        Err(error) if Failure::of(&error) == Failure::Locked && file.overflow.is_none() => {
            overflow::open(&mut file)?
        }
        Err(error) if matches!(Failure::of(&error), Failure::Locked | Failure::Disk) => {}
        tidied => tidied?,
    }
    Ok(file)
}

fn regroup(mut file: LogFile) -> Result<LogFile> {
    regrouping::finish(&mut file)?;
    Ok(file)
}

fn finish(shared: Shared) -> Result<Shared> {
    let token = shared.with_file(|file| {
        shared.runs.load(&file.connection)?;
        shared.pruner.load(&file.connection)?;
        Ok(owner::offer_token(&file.connection, &owner::draw_token())?)
    })?;
    shared.drawn_token.get_or_init(|| token);
    Ok(shared)
}
