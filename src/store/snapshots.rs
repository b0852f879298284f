//! Copies of the log in a folder that outlasts the machine, such as a Space's bucket.
//!
//! SQLite never opens a file there, as a bucket has no locks to rely on. A copy's name holds the hash of
//! its bytes, so one that was torn on its way is known by reading it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::{FILE_NAME, check_integrity, count_episodes, open_for_reading};

/// More than one, as a bucket may lose a write some time after accepting it.
const KEPT: usize = 3;
const PART_FILE: &str = "snapshot.part";

pub struct Snapshots {
    folder: PathBuf,
    data_dir: PathBuf,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    /// Each snapshot's is one more than the last's, whatever the clocks of the machines say.
    number: u64,
    episodes: u64,
    hash: u64,
}

impl Name {
    fn parse(file_name: &str) -> Option<Self> {
        let parts: Vec<_> =
            file_name.strip_prefix("snapshot-")?.strip_suffix(".sqlite")?.split('-').collect();
        let [number, episodes, hash] = parts[..] else {
            return None;
        };
        Some(Self {
            number: number.parse().ok()?,
            episodes: episodes.parse().ok()?,
            hash: u64::from_str_radix(hash, 16).ok()?,
        })
    }

    fn in_folder(&self, folder: &Path) -> PathBuf {
        folder.join(format!("snapshot-{:08}-{}-{:016x}.sqlite", self.number, self.episodes, self.hash))
    }
}

impl Snapshots {
    pub fn new(folder: PathBuf, data_dir: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot keep snapshots in {}", folder.display()))?;
        Ok(Self { folder, data_dir })
    }

    /// Brings back the newest sound snapshot, unless there is a log. One that cannot be read at all is an
    /// error: it may be sound, and starting afresh would bury it.
    pub fn restore(&self) -> Result<()> {
        let log = self.data_dir.join(FILE_NAME);
        if log.exists() {
            return Ok(());
        }
        for name in self.newest_first()? {
            let path = name.in_folder(&self.folder);
            let mut local = NamedTempFile::new_in(&self.data_dir)?;
            let hash = copy(&path, &mut local)
                .with_context(|| format!("cannot read the snapshot {}", path.display()))?;
            if hash == name.hash {
                local.persist(&log)?;
                tracing::info!("restored {} episodes from {}", name.episodes, path.display());
                return Ok(());
            }
            tracing::warn!("the snapshot {} is torn, and is set aside", path.display());
            fs::rename(&path, path.with_extension("torn"))?;
        }
        Ok(())
    }

    /// Safe while the log is being written.
    pub fn take(&self) -> Result<()> {
        let local = self.data_dir.join(PART_FILE);
        let taken = self.take_by_way_of(&local);
        let _ = fs::remove_file(local);
        taken.with_context(|| format!("cannot write a snapshot to {}", self.folder.display()))
    }

    fn take_by_way_of(&self, local: &Path) -> Result<()> {
        // SQLite takes only an empty file, and a killed server may have left a full one.
        File::create(local)?;
        open_for_reading(&self.data_dir.join(FILE_NAME))?
            .execute("VACUUM INTO ?", [local.to_string_lossy()])?;
        let copied = open_for_reading(local)?;
        check_integrity(&copied)?;
        let episodes = count_episodes(&copied)?.unsigned_abs();

        let part = self.folder.join(PART_FILE);
        let mut remote = File::create(&part)?;
        let hash = copy(local, &mut remote)?;
        remote.sync_all()?;
        drop(remote);
        ensure!(copy(&part, &mut io::sink())? == hash, "it does not read back as it was written");
        let earlier = self.newest_first()?;
        let name = Name { number: earlier.first().map_or(1, |newest| newest.number + 1), episodes, hash };
        fs::rename(part, name.in_folder(&self.folder))?;

        // One with more episodes is of another log, or of this one before it was damaged.
        for outdated in earlier.iter().skip(KEPT - 1).filter(|earlier| earlier.episodes <= episodes) {
            fs::remove_file(outdated.in_folder(&self.folder))?;
        }
        Ok(())
    }

    fn newest_first(&self) -> Result<Vec<Name>> {
        let entries = fs::read_dir(&self.folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries =
            entries.with_context(|| format!("cannot list the snapshots in {}", self.folder.display()))?;
        let mut names: Vec<_> =
            entries.iter().filter_map(|entry| Name::parse(entry.file_name().to_str()?)).collect();
        names.sort_by(|one, other| other.cmp(one));
        Ok(names)
    }
}

/// Returns the hash of what it copied.
fn copy(from: &Path, to: &mut impl Write) -> io::Result<u64> {
    let (mut from, mut digest, mut chunk) = (File::open(from)?, Sha256::new(), vec![0; 1 << 20]);
    while let count @ 1.. = from.read(&mut chunk)? {
        digest.update(&chunk[..count]);
        to.write_all(&chunk[..count])?;
    }
    Ok(digest.finalize()[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte)))
}
