//! Opens, migrates and checks SQLite files. The log, its overflow and its snapshots share one schema.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

pub const FILE_NAME: &str = "episodes.sqlite";
const MIGRATIONS: &[M] = &[
    M::up(include_str!("../../migrations/0001_episodes.sql")),
    M::up(include_str!("../../migrations/0002_owner_and_identity.sql")),
    M::up(include_str!("../../migrations/0003_flags.sql")),
    M::up(include_str!("../../migrations/0004_native_tools.sql")),
];
/// The flag of an episode that was logged before format 3, as the migration gives it.
pub const FLAG_FROM_REASON: &str = "iif(reason GLOB 'flagged: *', reason, NULL)";
const CACHED_STATEMENTS: usize = 96;
const LOCK_WAIT: Duration = Duration::from_secs(2);
/// Checking a larger file would hold up the start. Whoever meets damage in it later reports that.
const MAX_CHECKED_BYTES: u64 = 256 << 20;
/// The WAL grows while a long read lasts, and would keep that size for good.
const KEPT_WAL_BYTES: i64 = 64 << 20;

/// Opens a file whose commits must survive the server's death. It is made if need be.
pub fn open_for_writing(path: &Path) -> Result<Connection> {
    let length = |path: &Path| fs::metadata(path).map_or(0, |file| file.len());
    // SQLite would start afresh, and delete the journal with the rows in it.
    if length(path) == 0 && length(&with_suffix(path, "-wal")) > 0 {
        bail!(damage("the file is empty, and its journal is not".into()));
    }
    // Read-only, as closing a writable connection would fold the WAL into a damaged file and delete it.
    if (1..=MAX_CHECKED_BYTES).contains(&length(path)) {
        check_integrity(&open_for_reading(path)?)?;
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "journal_size_limit", KEPT_WAL_BYTES)?;
    // A commit then survives the server's death, though not the machine's, and costs no fsync.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    migrate(connection)
}

/// Opens a working copy, which nobody needs after a crash. It is made if need be.
pub fn open_scratch(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.pragma_update(None, "journal_mode", "MEMORY")?;
    connection.pragma_update(None, "synchronous", "OFF")?;
    migrate(connection)
}

pub fn open_in_memory() -> Result<Connection> {
    migrate(Connection::open_in_memory()?)
}

fn migrate(mut connection: Connection) -> Result<Connection> {
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    match Migrations::from_slice(MIGRATIONS).to_latest(&mut connection) {
        Err(rusqlite_migration::Error::MigrationDefinition(
            MigrationDefinitionError::DatabaseTooFarAhead,
        )) => bail!("a newer Deskgym wrote it; upgrade, or choose another folder"),
        migrated => migrated?,
    }
    Ok(connection)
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

/// Readies a reader for a filter on times. Only a server migrates a log, so it may still be of format 1.
pub(super) fn ensure_minutes(connection: &Connection) -> rusqlite::Result<()> {
    if connection.table_exists(None, "minutes")? {
        return Ok(());
    }
    connection.execute_batch(
        "CREATE TEMP TABLE minutes AS
         SELECT started_ms / 60000 AS minute, min(id) AS first_id, max(id) AS last_id FROM episodes GROUP BY 1",
    )
}

/// Readies a reader for the column `flag`, which a log lacks until a server has migrated it to format 3.
pub(super) fn ensure_flags(connection: &Connection) -> rusqlite::Result<()> {
    if connection.prepare_cached("SELECT * FROM episodes")?.column_index("flag").is_ok() {
        return Ok(());
    }
    connection.execute_batch(&format!(
        "CREATE TEMP VIEW IF NOT EXISTS episodes AS SELECT *, {FLAG_FROM_REASON} AS flag FROM main.episodes"
    ))
}

pub fn check_integrity(connection: &Connection) -> rusqlite::Result<()> {
    match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict == "ok" => Ok(()),
        finding => Err(damage(finding)),
    }
}

pub fn count_episodes(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_one("SELECT count(*) FROM episodes", [], |row| row.get(0))
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}

fn damage(finding: String) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(finding))
}

/// Why SQLite failed, as far as the remedy differs.
#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Damaged,
    /// Another program holds the write lock.
    Locked,
    /// The disk is full or failing, which may pass.
    Disk,
    Other,
}

impl Failure {
    pub fn of_sqlite(error: &rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(
                ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen
                | ErrorCode::ReadOnly,
            ) => Self::Disk,
            _ => Self::Other,
        }
    }

    pub fn of(error: &anyhow::Error) -> Self {
        if error.is::<std::io::Error>() {
            return Self::Disk;
        }
        error.chain().find_map(|cause| cause.downcast_ref()).map_or(Self::Other, Self::of_sqlite)
    }
}
