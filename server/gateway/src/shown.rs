//! Which service each name meant when a client last saw it. A name passes to another service when
//! the admin reorders or disables one, and a call must not follow it unnoticed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use hub::{Catalog, Entry, Owners, Storage};
use model::{Code, Message, Settings};
use parking_lot::Mutex;
use protocol::{Json, Kind};

use crate::client::Client;

const FILE: &str = "shown-names.json";

#[derive(Clone, Default)]
pub struct Shown {
    listed: Option<Arc<Owners>>,
    /// The client has learnt of these since, by a search or a call.
    since: Owners,
}

/// This serves clients without a session, and sessions that are revived.
pub struct ShownByClient {
    by_name: Mutex<HashMap<String, Shown>>,
    is_unsaved: AtomicBool,
}

impl Shown {
    /// Returns whether any name means something else than in the last list.
    pub fn note_list(&mut self, catalog: &Catalog) -> bool {
        let now = catalog.owners();
        self.since.clear();
        let before = self.listed.replace(now.clone());
        before.is_none_or(|before| !Arc::ptr_eq(&before, now) && before != *now)
    }

    pub fn note(&mut self, tool: &Entry) {
        let service = tool.service.name.clone();
        self.since.insert(tool.name.clone(), service);
    }

    /// Fails, once, if the name has passed to another service.
    pub fn check(&mut self, catalog: &Catalog, name: &str) -> Result<(), Message> {
        let listed = self.listed.get_or_insert_with(|| catalog.owners().clone());
        if self.since.is_empty() && Arc::ptr_eq(listed, catalog.owners()) {
            return Ok(());
        }
        let Some(tool) = catalog.find(Kind::Tool, name) else {
            return Ok(());
        };
        let before = self.since.get(name).or(listed.get(name)).cloned();
        if before
            .as_ref()
            .is_some_and(|before| tool.service.is_or_was(before))
        {
            return Ok(());
        }
        self.since.insert(name.into(), tool.service.name.clone());
        let Some(before) = before else { return Ok(()) };
        let moved = Code::NameMoved.with("name", name).with("before", before);
        Err(moved.with("now", &tool.service.name))
    }
}

impl ShownByClient {
    pub fn read(storage: &dyn Storage) -> Self {
        let bytes = storage.read(FILE).unwrap_or_default();
        let stored: HashMap<String, Arc<Owners>> =
            serde_json::from_slice(&bytes).unwrap_or_default();
        let shown = |listed| Shown {
            listed: Some(listed),
            since: Owners::new(),
        };
        let by_name = stored
            .into_iter()
            .map(|(name, listed)| (name, shown(listed)));
        Self {
            by_name: Mutex::new(by_name.collect()),
            is_unsaved: AtomicBool::new(false),
        }
    }

    pub fn with<T>(&self, client: &Client, work: impl FnOnce(&mut Shown) -> T) -> T {
        work(self.by_name.lock().entry(client.name()).or_default())
    }

    /// Returns whether there is something to store.
    pub fn note_list(&self, client: &Client, catalog: &Catalog) -> bool {
        let is_changed = self.with(client, |shown| shown.note_list(catalog));
        self.is_unsaved.fetch_or(is_changed, SeqCst);
        is_changed
    }

    /// It blocks.
    pub fn store(&self, storage: &dyn Storage, settings: &Settings) {
        if !self.is_unsaved.swap(false, SeqCst) {
            return;
        }
        let is_revoked = |client: &str| {
            let mut keys = settings.keys.values();
            !client.starts_with('(') && !keys.any(|key| client.starts_with(&key.sha256))
        };
        let mut stored = HashMap::new();
        self.by_name.lock().retain(|client, shown| {
            let is_kept = !is_revoked(client);
            if is_kept && let Some(listed) = &shown.listed {
                stored.insert(client.clone(), listed.clone());
            }
            is_kept
        });
        storage.write(FILE, Json::of(&stored).as_bytes());
    }
}
