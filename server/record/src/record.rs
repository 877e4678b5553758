//! The record as the rest of the console sees it. A database that fails stops nothing else.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use indexmap::IndexMap;
use model::api::{Activity, CallRecord, EntryKind, LogLine, Outcome};
use model::{ActivitySettings, Code, Message, now_ms};
use parking_lot::Mutex;
use rusqlite::Connection;

use crate::entry::{Details, Entry};
use crate::queue::Queue;
use crate::reading::{Filter, Period, Selection, names_in};
use crate::usage::{self, LastUses};
use crate::{database, logs, trimming, writing};

const MOST_PAYLOADS: usize = 5000;
const DAY_MS: u64 = 24 * 3_600_000;

pub struct Record {
    path: PathBuf,
    queue: Mutex<Queue>,
    is_paused: AtomicBool,
    keeps_payloads: AtomicBool,
    keep_days: AtomicU64,
    store: Mutex<Store>,
}

#[derive(Default)]
struct Store {
    /// It is opened when it is first needed.
    database: Option<Connection>,
    settings: ActivitySettings,
    /// These are kept by the id of their call.
    payloads: BTreeMap<u64, Box<Details>>,
    /// This says why the last write failed.
    failure: Option<Message>,
}

impl Record {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            queue: Mutex::default(),
            is_paused: AtomicBool::new(false),
            keeps_payloads: AtomicBool::new(false),
            keep_days: ActivitySettings::default().days().into(),
            store: Mutex::default(),
        }
    }

    /// Switching payloads off also forgets those that were kept.
    pub fn configure(&self, settings: &ActivitySettings) {
        if !self.is_paused.swap(settings.paused, Relaxed) && settings.paused {
            self.add(Entry {
                own_name: Some(usage::PAUSE.into()),
                ..Entry::event(EntryKind::State, Outcome::Ok, Code::RecordPaused)
            });
        }
        self.keeps_payloads.store(settings.record_payloads, Relaxed);
        self.keep_days.store(settings.days(), Relaxed);
        let mut store = self.store.lock();
        store.settings = settings.clone();
        if !settings.record_payloads {
            store.payloads.clear();
        }
    }

    pub fn keep_days(&self) -> u64 {
        self.keep_days.load(Relaxed)
    }

    pub fn keeps_payloads(&self) -> bool {
        self.keeps_payloads.load(Relaxed)
    }

    /// It does not block.
    pub fn add(&self, entry: Entry) {
        if entry.kind.is_event() || !self.is_paused.load(Relaxed) {
            self.queue.lock().push(entry);
        }
    }

    /// It does not block.
    pub fn has_unwritten(&self) -> bool {
        !self.queue.lock().entries.is_empty()
    }

    pub fn write(&self) {
        self.write_queue(&mut self.store.lock());
    }

    /// Deletes what is too old, or too much.
    pub fn trim(&self) {
        let mut store = self.store.lock();
        let oldest_at = now_ms().saturating_sub(store.settings.days() * DAY_MS);
        let most_bytes = store.settings.most_bytes();
        let _ = self.change(&mut store, |database| {
            trimming::by_age(database, oldest_at)?;
            trimming::by_size(database, most_bytes)
        });
    }

    /// Each pair is a service's old name and its new one.
    pub fn rename(&self, names: &[(&str, &str)]) {
        let mut store = self.store.lock();
        self.write_queue(&mut store);
        let _ = self.change(&mut store, |database| writing::rename(database, names));
    }

    pub fn keep_logs(&self, all: &[(Arc<str>, Vec<LogLine>)]) {
        let _ = self.change(&mut self.store.lock(), |database| {
            let mut all = all.iter();
            all.try_for_each(|(service, lines)| logs::store(database, service, lines))
        });
    }

    pub fn log_of(&self, service: &str) -> Vec<LogLine> {
        // A first start should not wait for the database to be made.
        if !self.path.exists() {
            return Vec::new();
        }
        let read = |database: &mut Connection| logs::read(database, service);
        self.with_database(&mut self.store.lock(), read)
            .unwrap_or_default()
    }

    /// Returns the figures of the period, and `most` rows from the one before the id `before`.
    pub fn activity(
        &self,
        filter: &Filter,
        period: Period,
        before: u64,
        most: usize,
    ) -> Result<Activity, Message> {
        let mut activity = self.read(|database| {
            let selection = Selection::new(database, filter)?;
            Ok(Activity {
                minutes: selection.sums(period)?,
                step_seconds: period.step_ms / 1000,
                calls: selection.rows(before, most + 1)?,
                keys: names_in(database, "key", filter.events)?,
                services: names_in(database, "service", filter.events)?,
                records_payloads: self.keeps_payloads(),
                ..Activity::default()
            })
        })?;
        if activity.calls.len() > most {
            activity.calls.pop();
            activity.next = activity.calls.last().map(|last| last.id);
        }
        let store = self.store.lock();
        for call in activity.calls.iter_mut().filter(|_| !filter.events) {
            if let Some(payloads) = store.payloads.get(&call.id) {
                call.arguments.clone_from(&payloads.arguments);
                call.result.clone_from(&payloads.result);
            }
        }
        let dropped = self.queue.lock().dropped;
        let dropped = (dropped > 0).then(|| Code::RecordDropped.with("number", dropped));
        let paused = store.settings.paused.then(|| Code::RecordPaused.into());
        activity.problems = [store.failure.clone(), dropped, paused]
            .into_iter()
            .flatten()
            .collect();
        Ok(activity)
    }

    /// Like the rows of `activity`, without payloads.
    pub fn rows(
        &self,
        filter: &Filter,
        before: u64,
        most: usize,
    ) -> Result<Vec<CallRecord>, Message> {
        self.read(|database| Selection::new(database, filter)?.rows(before, most))
    }

    pub fn last_uses(&self) -> Result<LastUses, Message> {
        self.read(usage::last_uses)
    }

    pub fn last_call_of(&self, key: &str) -> Option<u64> {
        self.read(|database| usage::last_call_of(database, key))
            .ok()?
    }

    pub fn calls_by_service(&self, period: Period) -> Result<IndexMap<String, Vec<u64>>, Message> {
        self.read(|database| usage::calls_by_service(database, period))
    }

    fn write_queue(&self, store: &mut Store) {
        let entries = self.queue.lock().take();
        if entries.is_empty() {
            return;
        }
        let most_bytes = store.settings.most_bytes();
        let written = self.change(store, |database| {
            let ids = writing::append(database, &entries)?;
            trimming::by_size(database, most_bytes)?;
            Ok(ids)
        });
        match written {
            Ok(ids) if store.settings.record_payloads => store.keep_payloads(ids, entries),
            Ok(_) => {}
            Err(_) => self.queue.lock().put_back(entries),
        }
    }

    /// A reader sees all that was added before it began, and nothing that changes meanwhile.
    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Message> {
        let mut store = self.store.lock();
        self.write_queue(&mut store);
        self.with_database(&mut store, |database| {
            let reading =
                database.transaction_with_behavior(rusqlite::TransactionBehavior::Deferred)?;
            work(&reading)
        })
    }

    fn change<T>(
        &self,
        store: &mut Store,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Message> {
        let outcome = self.with_database(store, |database| {
            let transaction = database.transaction()?;
            let value = work(&transaction)?;
            transaction.commit()?;
            Ok(value)
        });
        let failure = outcome.as_ref().err().cloned();
        if let Some(failure) = failure.as_ref().filter(|_| store.failure.is_none()) {
            tracing::warn!("{failure}");
        }
        store.failure = failure;
        outcome
    }

    fn with_database<T>(
        &self,
        store: &mut Store,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Message> {
        // Someone who is short of space may have deleted the file.
        let open = store.database.take().filter(|_| self.path.exists());
        if open.is_none() {
            store.payloads.clear();
        }
        let opened = open.map_or_else(|| database::open(&self.path), Ok);
        let outcome = opened.and_then(|database| work(store.database.insert(database)));
        outcome.map_err(|error| {
            if database::is_damage(&error) {
                store.database = None;
                self.set_aside();
            }
            Code::RecordFailed
                .with("path", self.path.display())
                .with("cause", error)
        })
    }

    /// The next use starts a new record. What is left of the old one may still be worth rescuing.
    fn set_aside(&self) {
        let aside = self
            .path
            .with_extension(format!("damaged-{}", now_ms() / 1000));
        if std::fs::rename(&self.path, &aside).is_ok() {
            let what = Code::RecordSetAside.with("path", aside.display());
            tracing::warn!("{what}");
            self.add(Entry::event(EntryKind::State, Outcome::Failed, what));
        }
    }
}

impl Store {
    fn keep_payloads(&mut self, ids: Vec<u64>, entries: Vec<Entry>) {
        for (id, entry) in ids.into_iter().zip(entries) {
            if let Some(details) = entry.details.filter(|_| !entry.kind.is_event()) {
                self.payloads.insert(id, details);
            }
            if self.payloads.len() > MOST_PAYLOADS {
                self.payloads.pop_first();
            }
        }
    }
}
