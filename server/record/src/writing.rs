//! Writes a batch of entries, and follows the renames of services.

use std::collections::hash_map::Entry as Slot;

use foldhash::HashMap;
use model::Choice;
use model::api::{EntryKind, Outcome};
use rusqlite::{Connection, OptionalExtension, Result, params};

use crate::block::{Block, COLUMNS};
use crate::entry::{Entry, text};

#[derive(PartialEq, Eq, Hash)]
struct Subject<'e> {
    kind: EntryKind,
    key: &'e str,
    service: &'e str,
    name: &'e str,
    own_name: &'e str,
    outcome: Outcome,
}

struct Seen {
    id: u64,
    last_at: u64,
}

/// Returns the id of each entry.
pub fn append(database: &Connection, entries: &[Entry]) -> Result<Vec<u64>> {
    let mut subjects: HashMap<Subject<'_>, Seen> = HashMap::default();
    let mut calls = Series::open(database, false)?;
    let mut events = Series::open(database, true)?;
    let mut ids = Vec::with_capacity(entries.len());
    for entry in entries {
        let seen = match subjects.entry(Subject::of(entry)) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(new) => {
                let id = new.key().id(database)?;
                new.insert(Seen { id, last_at: 0 })
            }
        };
        seen.last_at = seen.last_at.max(entry.at);
        let series = if entry.kind.is_event() {
            &mut events
        } else {
            &mut calls
        };
        ids.push(series.add(entry, seen.id)?);
    }
    calls.store()?;
    events.store()?;
    let mut touch =
        database.prepare_cached("UPDATE subjects SET last_at = max(last_at, ?2) WHERE id = ?1")?;
    for seen in subjects.values() {
        touch.execute([seen.id, seen.last_at])?;
    }
    Ok(ids)
}

/// Each pair is an old name and a new one. Two services may have swapped theirs.
pub fn rename(database: &Connection, names: &[(&str, &str)]) -> Result<()> {
    // No service's name starts with a space, so this keeps it out of the way of the other renames.
    let parked = |name: &str| format!(" {name}");
    let mut update = database.prepare("UPDATE subjects SET service = ?2 WHERE service = ?1")?;
    for (old, new) in names {
        update.execute(params![old, parked(new)])?;
        database.execute("DELETE FROM logs WHERE service = ?1", [old])?;
    }
    for (_, new) in names {
        update.execute(params![parked(new), new])?;
    }
    Ok(())
}

impl<'e> Subject<'e> {
    fn of(entry: &'e Entry) -> Self {
        Self {
            kind: entry.kind,
            key: text(&entry.key),
            service: text(&entry.service),
            name: text(&entry.name),
            own_name: text(&entry.own_name),
            outcome: entry.outcome,
        }
    }

    fn id(&self, database: &Connection) -> Result<u64> {
        let fields = params![
            self.key,
            self.service,
            self.name,
            self.own_name,
            self.kind.word(),
            self.outcome.word(),
            self.kind.is_event()
        ];
        let mut find = database.prepare_cached(
            "SELECT id FROM subjects WHERE key = ?1 AND service = ?2 AND name = ?3 AND own_name = ?4
             AND kind = ?5 AND outcome = ?6 AND is_event = ?7",
        )?;
        if let Some(id) = find.query_row(fields, |row| row.get(0)).optional()? {
            return Ok(id);
        }
        let mut insert = database.prepare_cached(
            "INSERT INTO subjects (key, service, name, own_name, kind, outcome, is_event, last_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0) RETURNING id",
        )?;
        insert.query_row(fields, |row| row.get(0))
    }
}

/// The end of the calls, or of the events.
struct Series<'d> {
    database: &'d Connection,
    is_event: bool,
    last: Block,
    has_grown: bool,
}

impl<'d> Series<'d> {
    fn open(database: &'d Connection, is_event: bool) -> Result<Self> {
        let mut newest = database.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM blocks WHERE is_event = ?1 ORDER BY first_id DESC LIMIT 1"
        ))?;
        let last = newest.query_row([is_event], Block::of_row).optional()?;
        Ok(Self {
            database,
            is_event,
            last: last.unwrap_or(Block::empty(1, 0)),
            has_grown: false,
        })
    }

    fn add(&mut self, entry: &Entry, subject: u64) -> Result<u64> {
        let id = self.last.next_id();
        if !self.last.has_room_for(entry.at) {
            self.store()?;
            self.last = Block::empty(id, entry.at);
        }
        self.last.push(subject, entry.at, entry.micros);
        self.has_grown = true;
        if let Some(reason) = entry.details.as_ref().and_then(|one| one.reason.as_ref()) {
            let message = serde_json::to_string(reason).expect("a message has string keys");
            let sql = "INSERT OR REPLACE INTO reasons VALUES (?1, ?2, ?3)";
            let mut insert = self.database.prepare_cached(sql)?;
            insert.execute(params![self.is_event, id, message])?;
        }
        Ok(id)
    }

    fn store(&self) -> Result<()> {
        if !self.has_grown {
            return Ok(());
        }
        let Block {
            first_id,
            count,
            first_at,
            last_at,
            bytes,
        } = &self.last;
        let sql = "INSERT OR REPLACE INTO blocks VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        let mut insert = self.database.prepare_cached(sql)?;
        insert.execute(params![
            self.is_event,
            first_id,
            count,
            first_at,
            last_at,
            bytes
        ])?;
        Ok(())
    }
}
