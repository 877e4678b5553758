//! Finds entries, and sums them up. Rows and figures come from the same blocks by the same
//! filter, and so agree.

use foldhash::HashMap;
use model::Choice;
use model::api::{CallRecord, EntryKind, Minute, Outcome, Span};
use rusqlite::{Connection, OptionalExtension, Result, Row, params};

use crate::block::{Block, COLUMNS, Packed};

const MINUTE_MS: u64 = 60_000;
const DAY_MS: u64 = 24 * 60 * MINUTE_MS;

/// An empty text and `None` narrow nothing.
#[derive(Clone, Default)]
pub struct Filter {
    /// Events instead of calls.
    pub events: bool,
    pub kind: Option<EntryKind>,
    pub key: String,
    pub service: String,
    pub outcome: Option<Outcome>,
    /// A part of the name, in any case.
    pub name: String,
    pub since: u64,
}

/// Equal steps of time, of which the last holds the present.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: u64,
    pub step_ms: u64,
    pub steps: usize,
}

/// The entries that pass a filter.
pub struct Selection<'d> {
    database: &'d Connection,
    is_event: bool,
    since: u64,
    /// Each subject that passes, and whether its outcome is an error.
    subjects: HashMap<u64, bool>,
}

impl Period {
    pub fn of(span: Span, keep_days: u64, now: u64) -> Self {
        match span {
            Span::Hour => Self::minutes(60, now),
            Span::Day => Self::ending_at(now, 30 * MINUTE_MS, 48),
            Span::Month => Self::ending_at(now, DAY_MS / 2, 60),
            Span::All => Self::ending_at(now, keep_days * DAY_MS / 60, 61),
        }
    }

    pub fn minutes(count: usize, now: u64) -> Self {
        Self::ending_at(now, MINUTE_MS, count)
    }

    fn ending_at(now: u64, step_ms: u64, steps: usize) -> Self {
        let start = (now / step_ms + 1).saturating_sub(steps as u64) * step_ms;
        Self {
            start,
            step_ms,
            steps,
        }
    }

    /// What a clock that was set back has left in the future counts as the present.
    pub(crate) fn step_of(&self, at: u64) -> Option<usize> {
        let step = at.checked_sub(self.start)? / self.step_ms;
        Some((step as usize).min(self.steps - 1))
    }
}

impl<'d> Selection<'d> {
    pub fn new(database: &'d Connection, filter: &Filter) -> Result<Self> {
        let mut select = database.prepare_cached(
            "SELECT id, name, outcome FROM subjects WHERE is_event = ?1 AND last_at >= ?2
             AND ?3 IN ('', key) AND ?4 IN ('', service) AND ?5 IN ('', kind) AND ?6 IN ('', outcome)",
        )?;
        let mut rows = select.query(params![
            filter.events,
            filter.since,
            filter.key,
            filter.service,
            filter.kind.map_or("", Choice::word),
            filter.outcome.map_or("", Choice::word),
        ])?;
        let part = filter.name.trim().to_lowercase();
        let mut subjects = HashMap::default();
        while let Some(row) = rows.next()? {
            if part.is_empty() || row.get_ref(1)?.as_str()?.to_lowercase().contains(&part) {
                subjects.insert(row.get(0)?, choice::<Outcome>(row, 2)?.is_error());
            }
        }
        Ok(Self {
            database,
            is_event: filter.events,
            since: filter.since,
            subjects,
        })
    }

    pub fn sums(&self, period: Period) -> Result<Vec<Minute>> {
        let mut sums = vec![Minute::default(); period.steps];
        if self.subjects.is_empty() {
            return Ok(sums);
        }
        each_since(self.database, self.is_event, period.start, |entry| {
            if let Some(is_error) = self.subjects.get(&entry.subject)
                && let Some(step) = period.step_of(entry.at)
            {
                sums[step].calls += 1;
                sums[step].errors += u64::from(*is_error);
                sums[step].micros += entry.micros;
            }
        })?;
        Ok(sums)
    }

    /// Newest first, from the one before this id.
    pub fn rows(&self, before: u64, most: usize) -> Result<Vec<CallRecord>> {
        let mut select = self.database.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM blocks WHERE is_event = ?1 AND first_id < ?2 AND last_at >= ?3
             ORDER BY first_id DESC"
        ))?;
        let before = before.min(i64::MAX as u64);
        let mut blocks =
            select.query_map(params![self.is_event, before, self.since], Block::of_row)?;
        let passes = |entry: &Packed| {
            entry.id < before
                && entry.at >= self.since
                && self.subjects.contains_key(&entry.subject)
        };
        let mut found = Vec::new();
        while found.len() < most
            && !self.subjects.is_empty()
            && let Some(block) = blocks.next()
        {
            let passing: Vec<_> = block?.entries().filter(passes).collect();
            found.extend(passing.into_iter().rev());
        }
        found.truncate(most);
        found.into_iter().map(|entry| self.unpack(entry)).collect()
    }

    fn unpack(&self, entry: Packed) -> Result<CallRecord> {
        let sql = "SELECT message FROM reasons WHERE is_event = ?1 AND id = ?2";
        let mut reason = self.database.prepare_cached(sql)?;
        let reason: Option<String> = reason
            .query_row(params![self.is_event, entry.id], |row| row.get(0))
            .optional()?;
        let sql = "SELECT kind, key, service, name, outcome FROM subjects WHERE id = ?1";
        let mut subject = self.database.prepare_cached(sql)?;
        subject.query_row([entry.subject], |row| {
            Ok(CallRecord {
                id: entry.id,
                at: entry.at,
                kind: choice(row, 0)?,
                key: row.get(1)?,
                service: row.get(2)?,
                tool: row.get(3)?,
                micros: entry.micros,
                outcome: choice(row, 4)?,
                reason: reason.and_then(|json| serde_json::from_str(&json).ok()),
                arguments: None,
                result: None,
            })
        })
    }
}

/// Visits all entries of the blocks that reach this time, and so some earlier ones too.
pub fn each_since(
    database: &Connection,
    is_event: bool,
    since: u64,
    mut visit: impl FnMut(Packed),
) -> Result<()> {
    let mut select = database.prepare_cached(&format!(
        "SELECT {COLUMNS} FROM blocks WHERE is_event = ?1 AND last_at >= ?2"
    ))?;
    for block in select.query_map(params![is_event, since], Block::of_row)? {
        block?.entries().for_each(&mut visit);
    }
    Ok(())
}

/// Returns what there is to filter by. `column` is `key` or `service`.
pub fn names_in(database: &Connection, column: &str, is_event: bool) -> Result<Vec<String>> {
    let mut select = database.prepare_cached(&format!(
        "SELECT DISTINCT {column} FROM subjects WHERE is_event = ?1 AND {column} != '' ORDER BY 1"
    ))?;
    select.query_map([is_event], |row| row.get(0))?.collect()
}

fn choice<T: Choice + Default>(row: &Row<'_>, column: usize) -> Result<T> {
    Ok(T::from_word(row.get_ref(column)?.as_str()?).unwrap_or_default())
}
