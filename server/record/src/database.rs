//! Opens the database, and says what its tables are.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, Error, ErrorCode, TransactionBehavior};

/// Another console may share the data folder.
const WAIT_FOR_LOCK: Duration = Duration::from_secs(2);

/// With a write-ahead log, what is committed survives a kill without a sync for each batch.
const SETTINGS: &str = "
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 4194304;
    PRAGMA cache_size = -256;";

/// Calls and events are two series, so that a flood of calls pushes out no sign-in or approval.
/// A subject is all that many entries have in common.
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS subjects (
        id INTEGER PRIMARY KEY, is_event INTEGER NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
        service TEXT NOT NULL, name TEXT NOT NULL, own_name TEXT NOT NULL, outcome TEXT NOT NULL,
        last_at INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS subjects_by_name ON subjects (key, service, name);
    CREATE TABLE IF NOT EXISTS blocks (
        is_event INTEGER NOT NULL, first_id INTEGER NOT NULL, count INTEGER NOT NULL,
        first_at INTEGER NOT NULL, last_at INTEGER NOT NULL, entries BLOB NOT NULL,
        PRIMARY KEY (is_event, first_id));
    CREATE TABLE IF NOT EXISTS reasons (
        is_event INTEGER NOT NULL, id INTEGER NOT NULL, message TEXT NOT NULL,
        PRIMARY KEY (is_event, id)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS logs (
        service TEXT PRIMARY KEY, at INTEGER NOT NULL, lines TEXT NOT NULL);";

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    // SQLite gives its other files the permissions of this one, and says why if it cannot be opened.
    if !path.exists() {
        let _ = system::open_private(path);
    }
    let mut database = Connection::open(path)?;
    database.busy_timeout(WAIT_FOR_LOCK)?;
    database.set_transaction_behavior(TransactionBehavior::Immediate);
    database.execute_batch(SETTINGS)?;
    let creating = database.transaction()?;
    creating.execute_batch(TABLES)?;
    creating.commit()?;
    Ok(database)
}

pub fn is_damage(error: &Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}
