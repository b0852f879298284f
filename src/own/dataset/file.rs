//! Reads a dataset's file into its two splits.

use std::fs;
use std::path::Path;

use super::error::{DatasetError, Problem};
use super::rows::{Row, Splits};
use super::{jsonl, table};

/// The rows of one file, in their two splits. Either split may be empty, but not both.
#[derive(Debug)]
pub struct Dataset {
    splits: Splits,
}

impl Dataset {
    pub fn read(path: &Path) -> Result<Self, DatasetError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let splits = match extension.to_str() {
            Some("jsonl") => jsonl::read(&read_text(path)?)?,
            Some("csv" | "tsv") => table::read(&read_text(path)?)?,
            _ => return Err(DatasetError::UnknownExtension),
        };
        Ok(Self { splits })
    }

    /// The number of rows in a split.
    pub fn len(&self, is_test: bool) -> usize {
        self.splits.get(is_test).len()
    }

    /// A row of a split, which keeps the file's order.
    ///
    /// # Panics
    /// If `index` is not below `len(is_test)`.
    pub fn row(&self, is_test: bool, index: usize) -> Row {
        self.splits.get(is_test).row(index)
    }

    /// A hash of the rows and their splits. Saving the same rows in another way does not change it.
    /// Each call reads every row.
    pub fn digest(&self) -> [u8; 32] {
        self.splits.digest()
    }
}

/// The file's text, without a byte-order mark and with `\n` for every line ending.
fn read_text(path: &Path) -> Result<String, DatasetError> {
    let mut bytes = fs::read(path).map_err(DatasetError::Unreadable)?;
    // Editing in place keeps a large file from being held twice.
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    if bytes.contains(&b'\r') {
        let mut previous = 0;
        bytes.retain_mut(|byte| {
            let ends_crlf = previous == b'\r' && *byte == b'\n';
            previous = *byte;
            if *byte == b'\r' {
                *byte = b'\n';
            }
            !ends_crlf
        });
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Problem::NotUtf8.at(1 + memchr::memchr_iter(b'\n', valid).count())
    })
}
