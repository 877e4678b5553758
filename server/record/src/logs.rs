//! The last lines of each service's log, so that a restart does not erase why it failed.

use model::api::LogLine;
use model::now_ms;
use rusqlite::{Connection, OptionalExtension, Result, params};

pub fn store(database: &Connection, service: &str, lines: &[LogLine]) -> Result<()> {
    let lines = serde_json::to_string(lines).expect("a line has string keys");
    let mut insert = database.prepare_cached("INSERT OR REPLACE INTO logs VALUES (?1, ?2, ?3)")?;
    insert.execute(params![service, now_ms(), lines])?;
    Ok(())
}

pub fn read(database: &Connection, service: &str) -> Result<Vec<LogLine>> {
    let mut select = database.prepare_cached("SELECT lines FROM logs WHERE service = ?1")?;
    let lines: Option<String> = select.query_row([service], |row| row.get(0)).optional()?;
    Ok(lines
        .and_then(|json| serde_json::from_str(&json).ok())
        .unwrap_or_default())
}
