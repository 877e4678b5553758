//! Keeps the record within its age and its size.

use rusqlite::{Connection, Result, params};

/// Events are deleted for the size only beyond this many, or when no call is left.
const MOST_EVENTS: u64 = 50_000;

/// Deletes what ended before `oldest_at`.
pub fn by_age(database: &Connection, oldest_at: u64) -> Result<()> {
    database.execute("DELETE FROM blocks WHERE last_at < ?1", [oldest_at])?;
    database.execute("DELETE FROM logs WHERE at < ?1", [oldest_at])?;
    database.execute(
        "DELETE FROM blocks WHERE is_event
         AND first_id + count + ?1 < (SELECT max(first_id + count) FROM blocks WHERE is_event)",
        [MOST_EVENTS],
    )?;
    remove_leftovers(database)
}

/// Deletes the oldest twentieth of the calls until the rest fits.
pub fn by_size(database: &Connection, most_bytes: u64) -> Result<()> {
    for is_event in [false, true] {
        while used_bytes(database)? > most_bytes {
            // The newest block stays, since the ids count on from it.
            let deleted = database.execute(
                "DELETE FROM blocks WHERE is_event = ?1 AND first_id IN (
                    SELECT first_id FROM blocks WHERE is_event = ?1 ORDER BY first_id
                    LIMIT (SELECT (count(*) + 18) / 20 FROM blocks WHERE is_event = ?1))",
                [is_event],
            )?;
            if deleted == 0 {
                break;
            }
            remove_leftovers(database)?;
        }
    }
    Ok(())
}

fn used_bytes(database: &Connection) -> Result<u64> {
    let mut size = database.prepare_cached(
        "SELECT (page_count - freelist_count) * page_size
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
    )?;
    size.query_row([], |row| row.get(0))
}

/// Deletes the reasons and subjects that no block refers to.
fn remove_leftovers(database: &Connection) -> Result<()> {
    for is_event in [false, true] {
        database.execute(
            "DELETE FROM reasons WHERE is_event = ?1
             AND id < coalesce((SELECT min(first_id) FROM blocks WHERE is_event = ?1), ?2)",
            params![is_event, i64::MAX],
        )?;
        database.execute(
            "DELETE FROM subjects WHERE is_event = ?1
             AND last_at < coalesce((SELECT min(first_at) FROM blocks WHERE is_event = ?1), ?2)",
            params![is_event, i64::MAX],
        )?;
    }
    Ok(())
}
