//! The pictures in an episode's working folder. Each is opened as a grader would open it.

use std::cmp::Reverse;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::sandbox::{Folder, Outputs, Rejection};

const MAX_BYTES: u64 = 5 << 20;
const MAX_LISTED: usize = 12;
/// The agent decides how many files there are.
const MAX_VISITED: usize = 10_000;
const MEDIA_TYPES: [(&str, &str); 6] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("svg", "image/svg+xml"),
];

/// Its methods block, and no call of the episode may run meanwhile.
pub struct Pictures {
    root: PathBuf,
    outputs: Arc<dyn Outputs>,
}

#[derive(Serialize)]
pub struct Listed {
    path: String,
    /// This changes whenever the file is written.
    version: String,
}

pub struct Picture {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Pictures {
    /// Returns `None` until a call has made the folder.
    pub fn in_folder(folder: &Folder) -> Option<Self> {
        Some(Self { root: folder.path()?, outputs: folder.outputs() })
    }

    /// The newest pictures outside hidden folders, oldest first.
    pub fn list(&self) -> Vec<Listed> {
        let is_hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(&self.root).follow_root_links(false).into_iter();
        let mut found = Vec::new();
        for entry in walk.filter_entry(|entry| !is_hidden(entry)).take(MAX_VISITED).flatten() {
            let Some(path) = entry.path().strip_prefix(&self.root).ok().and_then(Path::to_str) else {
                continue;
            };
            // One that is too large is listed too, so that the player is told why it is not shown.
            if media_type(path).is_some()
                && self.outputs.open_output(path, u64::MAX).is_ok()
                && let Ok(metadata) = entry.metadata()
            {
                found.push(((metadata.ctime(), metadata.ctime_nsec()), path.to_owned()));
            }
        }
        found.sort_by_key(|(changed, _)| Reverse(*changed));
        found.truncate(MAX_LISTED);
        let listed =
            |((seconds, nanoseconds), path)| Listed { path, version: format!("{seconds}.{nanoseconds}") };
        found.into_iter().rev().map(listed).collect()
    }

    pub fn read(&self, path: &str) -> Result<Picture, Rejection> {
        let media_type = media_type(path).ok_or_else(|| format!("{path} is not a picture"))?;
        Ok(Picture { media_type, bytes: self.outputs.bytes(path, MAX_BYTES)? })
    }
}

fn media_type(path: &str) -> Option<&'static str> {
    let extension = Path::new(path).extension()?;
    let (_, media_type) = MEDIA_TYPES.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known))?;
    Some(media_type)
}
