//! The ZIP archive that a workbook or a Word document is.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use super::xml::{self, CORRUPT, Fault};
use crate::sandbox::{Outputs, Rejection};

/// For the instruction of each task whose output is an archive.
pub const LIMITS: &str = "An output may take 2 MiB, and 8 MiB unzipped.";
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_UNZIPPED_BYTES: u64 = 8 << 20;
const MAX_PARTS: usize = 200;
const REQUIRED_PARTS: [&str; 2] = ["[Content_Types].xml", "_rels/.rels"];

/// An archive's files, by name.
pub type Parts = BTreeMap<String, Vec<u8>>;

/// The parts of a file that the agent left.
pub fn open(outputs: &dyn Outputs, path: &str) -> Result<Parts, Rejection> {
    unzip(&outputs.bytes(path, MAX_FILE_BYTES)?).map_err(|fault| format!("{path} {fault}").into())
}

pub fn unzip(bytes: &[u8]) -> Result<Parts, Fault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| "is not a ZIP archive")?;
    if archive.len() > MAX_PARTS {
        return Err("has too many parts");
    }
    let (mut parts, mut room, mut unread) = (Parts::new(), MAX_UNZIPPED_BYTES, bytes.len() as u64);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|_| CORRUPT)?;
        // Parts that overlap would have the same bytes inflated again and again.
        unread = unread.checked_sub(part.compressed_size()).ok_or(CORRUPT)?;
        let (name, mut bytes) = (part.name().map_err(|_| CORRUPT)?.into_owned(), Vec::new());
        // The sizes that an archive states may be false, so the bytes are counted as they come.
        part.take(room + 1).read_to_end(&mut bytes).map_err(|_| CORRUPT)?;
        room = room.checked_sub(bytes.len() as u64).ok_or("expands past 8 MiB")?;
        if name.ends_with(".xml") || name.ends_with(".rels") {
            xml::check(&bytes)?;
        }
        parts.insert(name, bytes);
    }
    if !REQUIRED_PARTS.iter().all(|name| parts.contains_key(*name)) {
        return Err("is not an Office file");
    }
    Ok(parts)
}

/// Nothing is compressed, as a compressor's output may depend on the processor.
pub fn zip(parts: &Parts) -> Vec<u8> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Dos);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts.iter().filter(|(name, _)| !name.ends_with('/')) {
        archive.start_file(name, options).expect("the names differ");
        archive.write_all(bytes).expect("memory takes any bytes");
    }
    archive.finish().expect("memory takes any bytes").into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_that_share_their_bytes_are_refused() {
        let mut parts = Parts::from_iter(REQUIRED_PARTS.map(|name| (name.into(), b"<a/>".into())));
        parts.insert("large".into(), vec![0; 10_000]);
        let sound = zip(&parts);
        assert_eq!(unzip(&sound), Ok(parts));

        let mut twin = ZipWriter::new_append(Cursor::new(sound)).unwrap();
        twin.shallow_copy_file("large", "twin").unwrap();
        assert_eq!(unzip(&twin.finish().unwrap().into_inner()), Err(CORRUPT));
    }
}
