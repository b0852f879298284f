//! Keeps what the owner is shown of a grading: the expected value, what failed, and the graded files.

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::reader::{ReadError, Reader};
use crate::episode::{GradedFile, Review};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReviewRow {
    pub expected: Option<String>,
    pub explanation: Option<String>,
    pub files: Vec<FileRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRow {
    pub name: String,
    /// Its length in the workspace, and how much of it the log has.
    pub size: u64,
    pub kept: u64,
}

pub(super) fn insert(log: &Connection, episode: i64, review: &Review) -> rusqlite::Result<()> {
    if *review == Review::default() {
        return Ok(());
    }
    let row = |file: &GradedFile| FileRow {
        name: file.name.clone(),
        size: file.size,
        kept: file.bytes.len() as u64,
    };
    let files = json!(Vec::from_iter(review.files.iter().map(row)));
    let contents = json!(Vec::from_iter(review.files.iter().map(|file| BASE64_STANDARD.encode(&file.bytes))));
    let mut insert = log.prepare_cached("REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)")?;
    insert.execute(params![
        episode,
        review.expected,
        review.explanation,
        files.to_string(),
        contents.to_string()
    ])?;
    Ok(())
}

pub(super) fn read(log: &Connection, episode: i64) -> rusqlite::Result<Option<ReviewRow>> {
    let mut query =
        log.prepare_cached("SELECT expected, explanation, files FROM reviews WHERE episode = ?")?;
    let review = query.query_one([episode], |row| {
        let files = serde_json::from_str(row.get_ref(2)?.as_str()?).unwrap_or_default();
        Ok(ReviewRow { expected: row.get(0)?, explanation: row.get(1)?, files })
    });
    review.optional()
}

impl Reader {
    /// The files that were graded in an episode, as far as the log has them.
    pub fn graded_files(&self, episode: i64) -> Result<Vec<GradedFile>, ReadError> {
        let mut query = self.connection.prepare_cached(
            "SELECT file.value ->> 'name', file.value ->> 'size', contents ->> file.key
             FROM reviews, json_each(files) AS file WHERE episode = ?",
        )?;
        let files = query.query_map([episode], |row| {
            let bytes = BASE64_STANDARD.decode(row.get_ref(2)?.as_str()?).unwrap_or_default();
            Ok(GradedFile { name: row.get(0)?, size: row.get::<_, i64>(1)?.cast_unsigned(), bytes })
        })?;
        Ok(files.collect::<Result<_, _>>()?)
    }
}
