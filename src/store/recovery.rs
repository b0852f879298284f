//! Brings into the log what it lacks: snapshots, whoever took them, and what damaged logs still hold.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::bucket::{Bucket, Kind, Name};
use super::shared::{Shared, scratch_file};
use super::{damage, database, deletion, merge, owner};

/// Rewards wait for the same file, so one transaction merges for only this long.
const TURN: Duration = Duration::from_millis(20);

/// Puts the newest sound whole snapshot at `log`, where there is no file, and returns its name.
pub fn restore_whole(bucket: &Bucket, folder: &Path, log: &Path) -> Result<Option<Name>> {
    let mut tried = Vec::new();
    loop {
        // Listed each time, as another server may be replacing them.
        let mut wholes = bucket.list()?.snapshots;
        wholes.retain(|name| name.kind != Kind::Changes && !tried.contains(name));
        let Some(name) = wholes.into_iter().max_by_key(|name| (name.kind, name.number)) else {
            return Ok(None);
        };
        let local = scratch_file(folder)?;
        if bucket.download(name, &local, &|| false)? {
            local.persist(log)?;
            return Ok(Some(name));
        }
        tried.push(name);
    }
}

pub fn merged_files(log: &Connection) -> rusqlite::Result<HashSet<String>> {
    log.prepare("SELECT name FROM merged_files")?.query_map([], |row| row.get(0))?.collect()
}

pub fn note_merged(log: &Connection, name: &str) -> rusqlite::Result<()> {
    log.execute("INSERT OR IGNORE INTO merged_files (name) VALUES (?)", [name]).map(drop)
}

/// Merges the `wanted` snapshots that the log does not hold yet. One that fails holds up no other.
pub fn merge_snapshots(shared: &Shared, bucket: &Bucket, wanted: fn(Kind) -> bool) -> Result<()> {
    let listing = bucket.list()?;
    let mut merged = merged_files(&database::open_for_reading(&shared.path())?)?;
    let mut outcome = Ok(());
    for name in listing.snapshots.into_iter().filter(|name| wanted(name.kind)) {
        if shared.is_stopping() || merged.contains(&name.to_string()) {
            continue;
        }
        let mut merge = || {
            let local = scratch_file(&shared.folder)?;
            if bucket.download(name, &local, &|| shared.is_stopping())? {
                let snapshot = database::open_scratch(&local)?;
                merge_file(shared, &snapshot, &name.to_string(), false)?;
                merged.extend(merged_files(&snapshot)?);
            }
            anyhow::Ok(())
        };
        outcome =
            outcome.and(merge().with_context(|| format!("cannot merge {}", bucket.path(name).display())));
    }
    outcome
}

/// Recovers each damaged log in the data folder, once.
pub fn salvage_damaged(shared: &Shared) -> Result<()> {
    let mut names = damage::list(&shared.folder)?;
    if !names.is_empty() {
        let merged = merged_files(&database::open_for_reading(&shared.path())?)?;
        names.retain(|name| !merged.contains(name));
    }
    for name in names {
        let path = shared.folder.join(&name);
        let salvage = || {
            let local = scratch_file(&shared.folder)?;
            let salvaged = database::open_scratch(&local)?;
            damage::salvage(&path, &salvaged, || shared.is_stopping())?;
            merge_file(shared, &salvaged, &name, true)?;
            anyhow::Ok(database::count_episodes(&salvaged)?)
        };
        let episodes = salvage().with_context(|| format!("cannot recover {}", path.display()))?;
        tracing::info!("recovered {episodes} episodes from {}", path.display());
    }
    Ok(())
}

/// Notes the file's `name` once all of it is in the log. Episodes that `are_unsaved` go in the next snapshot.
fn merge_file(shared: &Shared, source: &Connection, name: &str, are_unsaved: bool) -> Result<()> {
    let generation = shared.with_file(|file| Ok(file.generation))?;
    let token = owner::stored_token(source)?;
    let its_files = merged_files(source)?;
    let mut after = Some(0);
    while let Some(last) = after {
        ensure!(!shared.is_stopping(), "the server is stopping");
        after = shared.with_file(|file| file.transact(|log, _| deletion::merge_some(source, last, log)))?;
    }
    after = Some(0);
    while let Some(last) = after {
        ensure!(!shared.is_stopping(), "the server is stopping");
        after = shared.with_file(|file| {
            ensure!(file.generation == generation, "the log was replaced meanwhile");
            file.transact(|log, numbering| {
                let reached =
                    merge::merge_some(source, last, log, numbering, are_unsaved, Instant::now() + TURN)?;
                if reached.is_none() {
                    its_files
                        .iter()
                        .map(String::as_str)
                        .chain([name])
                        .try_for_each(|name| note_merged(log, name))?;
                    if let Some(token) = &token {
                        owner::offer_token(log, token)?;
                    }
                }
                Ok(reached)
            })
        })?;
        // The writer then counts them.
        shared.inbox.add_reader(oneshot::channel().0);
    }
    // At a start, these are read once everything is in.
    if shared.drawn_token.get().is_some() {
        let log = database::open_for_reading(&shared.path())?;
        shared.runs.load(&log)?;
        shared.pruner.load(&log)?;
    }
    if are_unsaved {
        shared.saver_bell.ring();
    }
    shared.inbox.changes.send_replace(());
    Ok(())
}
