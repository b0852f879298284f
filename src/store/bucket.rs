//! The folder of snapshots, which outlasts the machine and which several servers may use at once.
//!
//! SQLite never opens a file there, as a bucket has no locks to rely on. No file is ever changed. A name
//! holds the hash of the bytes, so a file that was torn on its way is known by reading it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Advice, fadvise};
use sha2::{Digest, Sha256};

const CHUNK_BYTES: usize = 1 << 20;
/// Writeback begins after this much, so that a long copy leaves no backlog for an fsync to wait behind.
const WRITEBACK_BYTES: u64 = 16 << 20;

#[derive(Clone)]
pub struct Bucket {
    pub folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The episodes that ended since the last snapshot.
    Changes,
    /// A whole log of format 1.
    Format1,
    Whole,
}

impl Kind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Changes => "changes",
            Self::Format1 => "snapshot",
            Self::Whole => "whole",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    /// More than any in the folder when the snapshot was begun, whatever the clocks of the machines say.
    pub number: u64,
    pub kind: Kind,
    /// In bytes. Format 1 counted episodes.
    pub size: u64,
    hash: u64,
}

impl Name {
    pub fn parse(file_name: &str) -> Option<Self> {
        let parts: Vec<_> = file_name.strip_suffix(".sqlite")?.split('-').collect();
        let [prefix, number, size, hash] = parts[..] else {
            return None;
        };
        let name = Self {
            number: number.parse().ok()?,
            kind: [Kind::Changes, Kind::Format1, Kind::Whole]
                .into_iter()
                .find(|kind| kind.prefix() == prefix)?,
            size: size.parse().ok()?,
            hash: u64::from_str_radix(hash, 16).ok()?,
        };
        (name.to_string() == file_name).then_some(name)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{:08}-{}-{:016x}.sqlite", self.kind.prefix(), self.number, self.size, self.hash)
    }
}

#[derive(Default)]
pub struct Listing {
    /// Oldest first.
    pub snapshots: Vec<Name>,
    /// The highest number of a snapshot that was found torn.
    pub last_torn: Option<u64>,
    /// Files that a server is writing, or was when it was killed, with their numbers.
    pub parts: Vec<(u64, PathBuf)>,
}

impl Listing {
    pub fn next_number(&self) -> u64 {
        self.snapshots.last().map(|name| name.number).max(self.last_torn).unwrap_or(0).saturating_add(1)
    }
}

/// A snapshot on its way to the bucket. Dropping it unfinished removes its file.
pub struct Upload {
    number: u64,
    path: PathBuf,
    file: Option<File>,
}

impl Bucket {
    pub fn list(&self) -> Result<Listing> {
        let entries = match fs::read_dir(&self.folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            listed => {
                listed.with_context(|| format!("cannot list the snapshots in {}", self.folder.display()))?
            }
        };
        let mut listing = Listing::default();
        for entry in entries {
            let file_name = entry.file_name().to_string_lossy().into_owned();
            let number = file_name.split('-').nth(1).and_then(|number| number.parse().ok());
            match (Name::parse(&file_name), number) {
                (Some(name), _) => listing.snapshots.push(name),
                (None, Some(_)) if file_name.ends_with(".torn") => {
                    listing.last_torn = listing.last_torn.max(number)
                }
                (None, Some(number)) if file_name.starts_with("upload-") && file_name.ends_with(".part") => {
                    listing.parts.push((number, entry.path()));
                }
                _ => {}
            }
        }
        listing.snapshots.sort();
        Ok(listing)
    }

    pub fn path(&self, name: Name) -> PathBuf {
        self.folder.join(name.to_string())
    }

    /// Copies a snapshot to `local`. Returns false if it is gone, or is torn and has been set aside.
    pub fn download(&self, name: Name, local: &Path, is_cancelled: &dyn Fn() -> bool) -> Result<bool> {
        let path = self.path(name);
        let mut local = File::create(local)?;
        let hash = match File::open(&path).and_then(|file| copy(file, Some(&mut local), is_cancelled)) {
            // Another server has replaced it with a whole snapshot.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            copied => copied.with_context(|| format!("cannot read the snapshot {}", path.display()))?,
        };
        if hash != name.hash {
            tracing::warn!("the snapshot {} is torn, and is set aside", path.display());
            if let Err(error) = fs::rename(&path, path.with_extension("torn")) {
                tracing::warn!("cannot rename {}: {error}", path.display());
            }
        }
        Ok(hash == name.hash)
    }

    /// This comes before the work of making a snapshot, which an unwritable folder would waste.
    pub fn begin_upload(&self) -> Result<Upload> {
        fs::create_dir_all(&self.folder)?;
        let number = self.list()?.next_number();
        let path = self.folder.join(format!("upload-{number:08}-{:016x}.part", rand::random::<u64>()));
        // A snapshot holds answers and the drawn token.
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        Ok(Upload { number, file: Some(file), path })
    }

    pub fn warning(&self, error: &anyhow::Error) -> String {
        let is_denied = error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::PermissionDenied);
        let uid = rustix::process::geteuid().as_raw();
        let remedy = if is_denied { format!(" Let uid {uid} write there.") } else { String::new() };
        format!(
            "History is not being kept: cannot write a snapshot to {}: {error:#}.{remedy}",
            self.folder.display()
        )
    }
}

impl Upload {
    pub fn finish(
        mut self,
        kind: Kind,
        snapshot: impl Read,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Name> {
        let mut file = self.file.take().context("the upload has ended")?;
        let hash = copy(snapshot, Some(&mut file), is_cancelled)?;
        let size = file.stream_position()?;
        // Closing sends it to a remote bucket. On a local disk, an fsync could wait for seconds behind a whole
        // snapshot and hold up a stop, and nothing is deleted on the strength of the newest file alone.
        drop(file);
        ensure!(
            copy(File::open(&self.path)?, None, is_cancelled)? == hash,
            "it does not read back as it was written"
        );
        let name = Name { number: self.number, kind, size, hash };
        fs::rename(&self.path, self.path.with_file_name(name.to_string()))?;
        Ok(name)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Returns the hash of what it read.
fn copy(mut from: impl Read, mut to: Option<&mut File>, is_cancelled: &dyn Fn() -> bool) -> io::Result<u64> {
    let mut digest = Sha256::new();
    let mut chunk = vec![0; CHUNK_BYTES];
    let mut unflushed = 0;
    while let count @ 1.. = from.read(&mut chunk)? {
        if is_cancelled() {
            return Err(io::Error::other("the server is stopping"));
        }
        digest.update(&chunk[..count]);
        if let Some(to) = &mut to {
            to.write_all(&chunk[..count])?;
            unflushed += count as u64;
            if unflushed >= WRITEBACK_BYTES {
                let _ = fadvise(&**to, 0, None, Advice::DontNeed);
                unflushed = 0;
            }
        }
    }
    Ok(digest.finalize()[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte)))
}
