//! When things were last used, and how much lately.

use std::collections::HashMap;

use indexmap::IndexMap;
use rusqlite::{Connection, Result};

use crate::reading::{Period, each_since};

/// This marks the event of a pause, as its `own_name`.
pub const PAUSE: &str = "pause";

#[derive(Default)]
pub struct LastUses {
    /// By service, and by the service's own name for the tool.
    pub tools: HashMap<String, HashMap<String, u64>>,
    /// Prompts and resources count too.
    pub services: HashMap<String, u64>,
    /// Since this, every call is in the record.
    pub since: Option<u64>,
}

/// A call that was refused is no use.
pub fn last_uses(database: &Connection) -> Result<LastUses> {
    let sql = "SELECT min(first_at) FROM blocks WHERE NOT is_event
               AND first_at > (SELECT coalesce(max(last_at), 0) FROM subjects WHERE is_event AND own_name = ?1)";
    let mut uses = LastUses {
        since: database.query_row(sql, [PAUSE], |row| row.get(0))?,
        ..LastUses::default()
    };
    let mut select = database.prepare_cached(
        "SELECT service, own_name, kind = 'tool', max(last_at) FROM subjects
         WHERE NOT is_event AND outcome != 'refused' GROUP BY 1, 2, 3",
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let service: String = row.get(0)?;
        let at = row.get(3)?;
        if row.get(2)? {
            let tools = uses.tools.entry(service.clone()).or_default();
            tools.insert(row.get(1)?, at);
        }
        let last = uses.services.entry(service).or_default();
        *last = at.max(*last);
    }
    Ok(uses)
}

pub fn last_call_of(database: &Connection, key: &str) -> Result<Option<u64>> {
    let sql = "SELECT max(last_at) FROM subjects WHERE key = ?1 AND NOT is_event";
    database.query_row(sql, [key], |row| row.get(0))
}

/// Returns the calls in each step, for the services that had any.
pub fn calls_by_service(
    database: &Connection,
    period: Period,
) -> Result<IndexMap<String, Vec<u64>>> {
    let mut select = database.prepare_cached(
        "SELECT id, service FROM subjects WHERE NOT is_event AND service != '' AND last_at >= ?1",
    )?;
    let mut services = IndexMap::new();
    let mut positions = foldhash::HashMap::default();
    let mut rows = select.query([period.start])?;
    while let Some(row) = rows.next()? {
        let (position, _) = services.insert_full(row.get(1)?, vec![0; period.steps]);
        positions.insert(row.get::<_, u64>(0)?, position);
    }
    each_since(database, false, period.start, |entry| {
        if let Some(&position) = positions.get(&entry.subject)
            && let Some(step) = period.step_of(entry.at)
        {
            services[position][step] += 1;
        }
    })?;
    Ok(services)
}
