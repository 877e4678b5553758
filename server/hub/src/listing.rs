//! A service's lists and approved tools as they are stored, so that its names stay its own while it
//! is down.

use std::sync::Arc;

use parking_lot::Mutex;
use protocol::{Era, Item, Json, Kind, Lists, Object};

use crate::storage::{LISTS, Storage, file_for};

#[derive(Clone, Default)]
pub struct StoredLists {
    pub lists: Arc<Lists>,
    /// These are the tools as first listed, and as approved since. There are none until the service
    /// has connected once.
    pub approved: Option<Arc<Lists>>,
    /// This is the fingerprint of the launch that the lists came from.
    pub listed_by: String,
    /// That launch was of the legacy era, so the next start need not ask for the modern one.
    pub is_legacy: bool,
}

/// What a service lists at a fresh start, before any agent has changed it.
#[derive(Default)]
pub struct Listing {
    pub now: Mutex<StoredLists>,
    /// This is what the file holds, so that it is written only after a change.
    written: Mutex<StoredLists>,
}

impl StoredLists {
    pub fn read(storage: &dyn Storage, service: &str) -> Self {
        Self::read_file(storage, &file_for(LISTS, service))
    }

    pub fn read_file(storage: &dyn Storage, file: &str) -> Self {
        let Some(stored) = read_object(storage, file) else {
            return Self::default();
        };
        let lists = Arc::new(Lists {
            items: Kind::ALL.map(|kind| items(kind, stored.get(kind.plural()))),
            instructions: stored.text("instructions").map(Arc::from),
        });
        let approved = match stored.get("approved") {
            Some(tools) => Arc::new(Lists::of_tools(items(Kind::Tool, Some(tools)))),
            None => lists.clone(),
        };
        Self {
            lists,
            approved: Some(approved),
            listed_by: stored.text("listed_by").unwrap_or_default(),
            is_legacy: stored.parse("legacy").unwrap_or_default(),
        }
    }

    /// Returns the name of the service that a file is for.
    pub fn service_in(storage: &dyn Storage, file: &str) -> Option<String> {
        read_object(storage, file)?.text("service")
    }

    /// The approved tools are written only if they differ from the listed ones.
    pub fn write(&self, storage: &dyn Storage, service: &str) {
        let Some(approved) = &self.approved else {
            return;
        };
        let mut stored = Object::default();
        stored.set("service", Json::of(service));
        stored.set("listed_by", Json::of(&self.listed_by));
        stored.set("legacy", Json::of(&self.is_legacy));
        stored.set("instructions", Json::of(&self.lists.instructions));
        for kind in Kind::ALL {
            stored.set(kind.plural(), definitions(&self.lists, kind));
        }
        if approved.of(Kind::Tool) != self.lists.of(Kind::Tool) {
            stored.set("approved", definitions(approved, Kind::Tool));
        }
        storage.write(&file_for(LISTS, service), stored.to_json().as_bytes());
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let approved = |stored: &Self| stored.approved.as_ref().map(Arc::as_ptr);
        self.listed_by == other.listed_by
            && self.is_legacy == other.is_legacy
            && Arc::ptr_eq(&self.lists, &other.lists)
            && approved(self) == approved(other)
    }
}

impl Listing {
    pub fn new(stored: StoredLists) -> Self {
        Self {
            now: Mutex::new(stored.clone()),
            written: Mutex::new(stored),
        }
    }

    pub fn lists(&self) -> Arc<Lists> {
        self.now.lock().lists.clone()
    }

    /// Whether the service has ever listed anything under this name.
    pub fn is_known(&self) -> bool {
        !self.now.lock().listed_by.is_empty()
    }

    /// Returns the service's era, if its lists came from the launch with this fingerprint.
    pub fn era_of(&self, launch: &str) -> Option<Era> {
        let now = self.now.lock();
        let era = if now.is_legacy {
            Era::Legacy
        } else {
            Era::Modern
        };
        (now.listed_by == launch).then_some(era)
    }

    /// The tools of the very first list count as approved.
    pub fn replace(&self, lists: Arc<Lists>, launch: String, era: Era) {
        let mut now = self.now.lock();
        now.approved.get_or_insert_with(|| lists.clone());
        now.lists = lists;
        now.listed_by = launch;
        now.is_legacy = era == Era::Legacy;
    }

    /// Writes the file if anything in it has changed. It blocks.
    pub fn store(&self, storage: &dyn Storage, service: &str) {
        let now = self.now.lock().clone();
        let mut written = self.written.lock();
        if !now.is_same_as(&written) {
            now.write(storage, service);
            *written = now;
        }
    }
}

fn read_object(storage: &dyn Storage, file: &str) -> Option<Object> {
    Json::from_stored(storage.read(file)?)?.object()
}

fn definitions(lists: &Lists, kind: Kind) -> Json {
    Json::array(lists.of(kind).iter().map(|item| &item.definition))
}

fn items(kind: Kind, stored: Option<&Json>) -> Vec<Arc<Item>> {
    let definitions = stored.and_then(Json::items).unwrap_or_default();
    definitions
        .iter()
        .filter_map(|definition| Item::read(kind, definition).map(Arc::new))
        .collect()
}
