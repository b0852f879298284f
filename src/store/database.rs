//! Opens, migrates and checks SQLite files. The log, its overflow and its snapshots share one schema.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, ffi};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

pub const FILE_NAME: &str = "episodes.sqlite";
const MIGRATIONS: &[M] = &[
    M::up(include_str!("../../migrations/0001_episodes.sql")),
    M::up(include_str!("../../migrations/0002_owner_and_identity.sql")),
    M::up(include_str!("../../migrations/0003_flags.sql")),
    M::up(include_str!("../../migrations/0004_native_tools.sql")),
    M::up(include_str!("../../migrations/0005_groups_and_replicas.sql")),
];
/// The flag of an episode that was logged before format 3, as the migration gives it.
pub const FLAG_FROM_REASON: &str = "iif(reason GLOB 'flagged: *', reason, NULL)";
const CACHED_STATEMENTS: usize = 160;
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
    let is_checked = (1..=MAX_CHECKED_BYTES).contains(&length(path));
    // A kill before the file turned to WAL leaves a rollback journal, which only a writer can undo.
    let needs_rollback = length(&with_suffix(path, "-journal")) > 0;
    if is_checked && !needs_rollback {
        check_integrity(&open_for_reading(path)?)?;
    }
    let connection = Connection::open(path)?;
    if is_checked && needs_rollback {
        check_integrity(&connection)?;
    }
    connection.busy_timeout(LOCK_WAIT)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "journal_size_limit", KEPT_WAL_BYTES)?;
    // A commit then survives the server's death, though not the machine's, and costs no fsync.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    if (1..MIGRATIONS.len()).contains(&format_of(&connection)?) {
        tracing::info!("migrating the log to format {}; it is safe to stop meanwhile", MIGRATIONS.len());
    }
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
    // Copying an empty log takes a fraction of the time that migrating one does.
    static EMPTY: OnceLock<Vec<u8>> = OnceLock::new();
    let mut connection = Connection::open_in_memory()?;
    if let Some(empty) = EMPTY.get() {
        connection.deserialize_read_exact(MAIN_DB, &empty[..], empty.len(), false)?;
        return migrate(connection);
    }
    // Every table and index takes a page, however little it holds.
    connection.pragma_update(None, "page_size", 1024)?;
    let mut connection = migrate(connection)?;
    let empty = connection.serialize(MAIN_DB)?.to_vec();
    EMPTY.get_or_init(|| empty);
    Ok(connection)
}

/// Opens a copy of a file's bytes, which may be of any format or none.
pub fn open_bytes(bytes: &[u8]) -> Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), false)?;
    connection.pragma_update(None, "trusted_schema", false)?;
    check_integrity(&connection)?;
    ensure!(is_log(&connection)?, "it has no episodes");
    let connection = migrate(connection)?;
    ensure!(has_all_tables(&connection)?, "its tables are not a log's");
    Ok(connection)
}

/// Opens a file that is not ours to touch. Without a journal nobody has it open, and SQLite need make no side files.
pub fn open_untouched(path: &Path) -> rusqlite::Result<Connection> {
    if with_suffix(path, "-wal").exists() {
        return open_for_reading(path);
    }
    let uri =
        format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)
}

/// Whether a migrated file has the tables that episodes are copied from, each with our columns.
pub fn has_all_tables(connection: &Connection) -> Result<bool> {
    static OURS: OnceLock<String> = OnceLock::new();
    let columns = |connection: &Connection| -> rusqlite::Result<String> {
        connection.query_one(
            "SELECT ifnull(group_concat(tables.name || '.' || columns.name ORDER BY tables.name, cid), '')
             FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
             WHERE tables.name IN ('episodes', 'steps', 'reviews', 'runs', 'pins', 'strangers_episodes')",
            [],
            |row| row.get(0),
        )
    };
    if OURS.get().is_none() {
        let ours = columns(&open_in_memory()?)?;
        OURS.get_or_init(|| ours);
    }
    Ok(OURS.get() == Some(&columns(connection)?))
}

pub fn is_log(connection: &Connection) -> rusqlite::Result<bool> {
    Ok(format_of(connection)? > 0
        && connection.table_exists(None, "steps")?
        && connection.table_exists(None, "episodes")?
        && connection.column_exists(None, "episodes", "family_version")?)
}

fn format_of(connection: &Connection) -> rusqlite::Result<usize> {
    connection.prepare_cached("PRAGMA user_version")?.query_one([], |row| Ok(row.get::<_, u32>(0)? as usize))
}

/// Only a server migrates a log, so a subcommand may be reading an older one.
pub fn is_migrated(connection: &Connection) -> rusqlite::Result<bool> {
    Ok(format_of(connection)? >= MIGRATIONS.len())
}

pub fn size(connection: &Connection) -> rusqlite::Result<i64> {
    connection
        .prepare_cached("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")?
        .query_one([], |row| row.get(0))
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

/// Lends a reader of an older log the columns and the table that it lacks.
pub(super) fn ensure_columns(connection: &Connection) -> rusqlite::Result<()> {
    if is_migrated(connection)? {
        return Ok(());
    }
    let mut columns = String::from("*");
    for (name, value) in
        [("flag", FLAG_FROM_REASON), ("native_tools", "NULL"), ("auto_id", "NULL"), ("conduct", "NULL")]
    {
        if !connection.column_exists(Some("main"), "episodes", name)? {
            columns += &format!(", {value} AS {name}");
        }
    }
    connection.execute_batch(&format!(
        "CREATE TEMP VIEW IF NOT EXISTS episodes AS SELECT {columns} FROM main.episodes;
         CREATE TEMP TABLE IF NOT EXISTS reviews (episode, expected, explanation, files, contents)"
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
