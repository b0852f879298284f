//! Opens, migrates and checks the SQLite file.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

use super::records;

pub const FILE_NAME: &str = "episodes.sqlite";
const MIGRATIONS: &[M] = &[
    M::up(include_str!("../../migrations/0001_episodes.sql")),
    M::up(include_str!("../../migrations/0002_owner_and_identity.sql")),
];
const CACHED_STATEMENTS: usize = 64;
const LOCK_WAIT: Duration = Duration::from_secs(2);
/// Checking a larger file would hold up the start. The writer sets it aside if it meets damage.
const MAX_CHECKED_BYTES: u64 = 256 << 20;
/// The WAL grows while a long read lasts, and would keep that size for good.
const KEPT_WAL_BYTES: i64 = 64 << 20;

/// What has gone wrong with the log since the server started.
#[derive(Default)]
pub struct Health {
    pub missed: AtomicU64,
    pub set_aside: Mutex<Option<PathBuf>>,
    pub warning: Mutex<Option<String>>,
}

/// The newest episode in the log.
pub struct Latest {
    pub id: i64,
    pub started_ms: i64,
}

/// A damaged file is set aside for a new one.
pub fn open_for_writing(path: &Path, health: &Health) -> Result<(Connection, Latest)> {
    // SQLite would start afresh, and delete the journal with the rows in it.
    let length = |path: &Path| fs::metadata(path).map_or(0, |file| file.len());
    if length(path) == 0 && length(&with_suffix(path, "-wal")) > 0 {
        return replace(path, health);
    }
    match prepare(path) {
        Err(error) if error.chain().filter_map(|cause| cause.downcast_ref()).any(is_damage) => {
            replace(path, health)
        }
        opened => opened,
    }
}

/// Moves a damaged log aside, never deleting it, and starts a new one.
pub fn replace(path: &Path, health: &Health) -> Result<(Connection, Latest)> {
    let aside = path.with_extension(format!("damaged-{}.sqlite", jiff::Timestamp::now().as_millisecond()));
    for suffix in ["", "-wal", "-shm"] {
        let [from, to] = [path, &aside].map(|path| with_suffix(path, suffix));
        if from.exists() {
            fs::rename(from, to)?;
        }
    }
    tracing::error!("the log was damaged; it is kept as {} and a new one begins", aside.display());
    *health.set_aside.lock() = Some(aside);
    prepare(path)
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn prepare(path: &Path) -> Result<(Connection, Latest)> {
    // Read-only, as closing a writable connection would fold the WAL into a damaged file and delete it.
    if fs::metadata(path).is_ok_and(|file| file.len() <= MAX_CHECKED_BYTES) {
        check_integrity(&open_for_reading(path)?)?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "journal_size_limit", KEPT_WAL_BYTES)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // A commit then survives the server's death, though not the machine's, and costs no fsync.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    match Migrations::from_slice(MIGRATIONS).to_latest(&mut connection) {
        Err(rusqlite_migration::Error::MigrationDefinition(
            MigrationDefinitionError::DatabaseTooFarAhead,
        )) => {
            bail!("a newer Deskgym wrote it; upgrade, or choose another --data-dir")
        }
        migrated => migrated?,
    }
    match records::abandon_open_episodes(&mut connection) {
        // A later start ends them.
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::DiskFull) => {
            tracing::warn!("cannot end the episodes that the last server left open: {error}");
        }
        abandoned => abandoned?,
    }
    // A step can outlive a lost episode row, and its id must not be given out again.
    let (id, started_ms) = connection.query_one(
        "SELECT max((SELECT ifnull(max(id), 0) FROM episodes), (SELECT ifnull(max(episode), 0) FROM steps)),
                (SELECT ifnull(max(started_ms), 0) FROM episodes)",
        [],
        |row| row.try_into(),
    )?;
    Ok((connection, Latest { id, started_ms }))
}

pub fn open_for_reading(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_timeout(LOCK_WAIT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    Ok(connection)
}

pub fn check_integrity(connection: &Connection) -> rusqlite::Result<()> {
    match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict == "ok" => Ok(()),
        finding => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(finding))),
    }
}
