//! Reads rows straight from the pages of a damaged SQLite file, which SQLite itself refuses to open.
//!
//! It trusts neither the header nor the schema nor any tree, so damage costs only the rows that it hit.
//! The layout is that of <https://www.sqlite.org/fileformat2.html>.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::types::Value;

use super::database::with_suffix;

/// SQLite's default, which every log has.
const PAGE_BYTES: usize = 4096;
const TABLE_LEAF: u8 = 0x0d;
const LEAF_HEADER_BYTES: usize = 8;
/// A longer row goes on in overflow pages, and then has at least the minimum in its leaf.
const MAX_LOCAL_BYTES: usize = PAGE_BYTES - 35;
const MIN_LOCAL_BYTES: usize = (PAGE_BYTES - 12) * 32 / 255 - 23;
const OVERFLOW_BYTES: usize = PAGE_BYTES - 4;
/// Far past any row of the log, so a greater length is damage.
const MAX_ROW_BYTES: usize = 256 << 20;
const WAL_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: usize = 24;

type Page = [u8; PAGE_BYTES];

pub struct Pages {
    file: Option<File>,
    wal: Option<File>,
    /// Where in the WAL the last committed version of a page is.
    frames: BTreeMap<u32, u64>,
}

impl Pages {
    pub fn open(path: &Path) -> io::Result<Self> {
        let open = |path: &Path| match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        };
        let wal = open(&with_suffix(path, "-wal"))?;
        let frames = wal.as_ref().map(committed_frames).unwrap_or_default();
        Ok(Self { file: open(path)?, wal, frames })
    }

    pub fn numbers(&self) -> io::Result<BTreeSet<u32>> {
        let bytes = self.file.as_ref().map(File::metadata).transpose()?.map_or(0, |file| file.len());
        let count = u32::try_from(bytes / PAGE_BYTES as u64).unwrap_or(u32::MAX);
        Ok((1..=count).chain(self.frames.keys().copied()).collect())
    }

    /// The readable rows of a page, each with its rowid. A page that is no table's leaf has none.
    pub fn rows(&self, number: u32) -> Vec<(i64, Vec<Value>)> {
        let Some(page) = self.read(number).filter(|page| page[0] == TABLE_LEAF) else {
            return Vec::new();
        };
        let offsets = page[LEAF_HEADER_BYTES..].chunks_exact(2).take(big_endian(&page[3..5]) as usize);
        offsets.filter_map(|offset| self.row(page.get(big_endian(offset) as usize..)?)).collect()
    }

    fn read(&self, number: u32) -> Option<Page> {
        let (file, offset) = match self.frames.get(&number) {
            Some(&offset) => (&self.wal, offset),
            None => (&self.file, u64::from(number.checked_sub(1)?) * PAGE_BYTES as u64),
        };
        let mut page = [0; PAGE_BYTES];
        file.as_ref()?.read_exact_at(&mut page, offset).ok()?;
        Some(page)
    }

    fn row(&self, mut cell: &[u8]) -> Option<(i64, Vec<Value>)> {
        let length = usize::try_from(varint(&mut cell)?).ok().filter(|&length| length <= MAX_ROW_BYTES)?;
        let rowid = varint(&mut cell)?.cast_signed();
        if length <= MAX_LOCAL_BYTES {
            return Some((rowid, decode(cell.get(..length)?)?));
        }
        let surplus = MIN_LOCAL_BYTES + (length - MIN_LOCAL_BYTES) % OVERFLOW_BYTES;
        let local = if surplus <= MAX_LOCAL_BYTES { surplus } else { MIN_LOCAL_BYTES };
        let mut record = cell.split_off(..local)?.to_vec();
        let mut next = big_endian(cell.get(..4)?) as u32;
        while record.len() < length {
            let page = self.read(next)?;
            next = big_endian(&page[..4]) as u32;
            record.extend(&page[4..][..OVERFLOW_BYTES.min(length - record.len())]);
        }
        if next != 0 {
            return None;
        }
        Some((rowid, decode(&record)?))
    }
}

/// A frame counts if it has the header's salt, and a commit follows it.
fn committed_frames(wal: &File) -> BTreeMap<u32, u64> {
    let mut committed = BTreeMap::new();
    let mut salt = [0; 8];
    if wal.read_exact_at(&mut salt, 16).is_err() {
        return committed;
    }
    let mut pending = Vec::new();
    let mut frame = [0; FRAME_HEADER_BYTES + PAGE_BYTES];
    for offset in (WAL_HEADER_BYTES..).step_by(frame.len()) {
        if wal.read_exact_at(&mut frame, offset).is_err() {
            break;
        }
        if frame[8..16] != salt {
            continue;
        }
        pending.push((big_endian(&frame[..4]) as u32, offset + FRAME_HEADER_BYTES as u64));
        let is_commit = big_endian(&frame[4..8]) != 0;
        if is_commit {
            committed.extend(pending.drain(..));
        }
    }
    committed
}

/// `None` unless the record's header accounts for exactly its bytes.
fn decode(record: &[u8]) -> Option<Vec<Value>> {
    let header_bytes = usize::try_from(varint(&mut &*record)?).ok()?;
    let (mut header, mut body) = record.split_at_checked(header_bytes)?;
    varint(&mut header)?;
    let mut values = Vec::new();
    while !header.is_empty() {
        values.push(match usize::try_from(varint(&mut header)?).ok()? {
            0 => Value::Null,
            kind @ 1..=6 => {
                let bytes = body.split_off(..[1, 2, 3, 4, 6, 8][kind - 1])?;
                let unused_bits = 64 - 8 * bytes.len();
                Value::Integer((big_endian(bytes) << unused_bits).cast_signed() >> unused_bits)
            }
            7 => Value::Real(f64::from_bits(big_endian(body.split_off(..8)?))),
            8 => Value::Integer(0),
            9 => Value::Integer(1),
            kind @ 13.. if kind % 2 == 1 => {
                Value::Text(str::from_utf8(body.split_off(..(kind - 13) / 2)?).ok()?.to_owned())
            }
            // The log has no blobs.
            _ => return None,
        });
    }
    body.is_empty().then_some(values)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rusqlite::Connection;

    use super::*;

    fn all_rows(path: &Path) -> BTreeMap<i64, Vec<Value>> {
        let pages = Pages::open(path).unwrap();
        pages.numbers().unwrap().into_iter().flat_map(|number| pages.rows(number)).collect()
    }

    /// Rows of every width of integer, and of every length around a page's.
    fn fill(connection: &Connection) -> BTreeMap<i64, Vec<Value>> {
        connection.execute_batch("CREATE TABLE t (a, b, c, d); BEGIN").unwrap();
        let mut rows = BTreeMap::new();
        for (number, length) in (0..64).chain(4000..4100).chain(8100..8200).chain([50_000]).enumerate() {
            let integer = [i64::MAX, i64::MIN][number % 2] >> (number % 64);
            let values = vec![integer.into(), 0.5.into(), Value::Null, "x".repeat(length).into()];
            connection
                .execute("INSERT INTO t VALUES (?, ?, ?, ?)", rusqlite::params_from_iter(&values))
                .unwrap();
            rows.insert(connection.last_insert_rowid(), values);
        }
        connection.execute_batch("COMMIT").unwrap();
        rows
    }

    #[test]
    fn it_reads_what_sqlite_wrote_to_the_file_or_committed_to_the_wal() {
        for mode in ["DELETE", "WAL"] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("t");
            let connection = Connection::open(&path).unwrap();
            connection.pragma_update(None, "journal_mode", mode).unwrap();
            let written = fill(&connection);
            if mode == "WAL" {
                connection.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE t SET b = 1.5").unwrap();
            }
            assert!(all_rows(&path) == written, "{mode}");
        }
    }

    #[test]
    fn a_damaged_byte_costs_at_most_the_rows_of_its_page() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t");
        let written = fill(&Connection::open(&path).unwrap());
        let sound = std::fs::read(&path).unwrap();
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..200 {
            let mut bytes = sound.clone();
            // The structure is near a page's start.
            let page = random.random_range(0..bytes.len() / PAGE_BYTES);
            bytes[page * PAGE_BYTES + random.random_range(0..16)] = random.random();
            std::fs::write(&path, bytes).unwrap();
            let found = all_rows(&path);
            let lost = written.iter().filter(|&(rowid, values)| found.get(rowid) != Some(values)).count();
            assert!(lost <= 64, "{lost} rows lost to page {page}");
        }
    }
}
