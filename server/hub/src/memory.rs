//! What the hub keeps across restarts: each service's approved tools, and its lists, so that its names stay its own
//! while it is down.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::Service;
use crate::lists::{Item, Kind, Lists};
use crate::protocol::{Json, Object};

const VOUCHED_FOR: &str = "known-services.json";

/// Private files. The methods may block.
pub trait Shelf: Send + Sync {
    fn read(&self, name: &str) -> Option<Vec<u8>>;
    fn write(&self, name: &str, bytes: &[u8]);
    fn remove(&self, name: &str);
}

#[derive(Clone, Default)]
pub struct Remembered {
    pub lists: Arc<Lists>,
    pub approved: Option<Arc<Lists>>,
    pub listed_by: String,
}

pub struct Memory {
    shelf: Arc<dyn Shelf>,
    /// What the shelf holds, to write only what changed.
    lists: Mutex<HashMap<Arc<str>, Remembered>>,
    writing: Mutex<()>,
    vouched_for: Mutex<BTreeSet<String>>,
}

/// A file name for a service, whatever characters its name has.
pub fn file_for(folder: &str, service: &str) -> String {
    format!(
        "{folder}/{}.json",
        hex::encode(&Sha256::digest(service)[..12])
    )
}

impl Memory {
    pub fn new(shelf: Arc<dyn Shelf>) -> Self {
        let vouched_for = shelf
            .read(VOUCHED_FOR)
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self {
            shelf,
            lists: Mutex::default(),
            writing: Mutex::default(),
            vouched_for: Mutex::new(vouched_for.unwrap_or_default()),
        }
    }

    pub fn vouch(
        &self,
        next: impl FnOnce(&BTreeSet<String>) -> BTreeSet<String>,
    ) -> BTreeSet<String> {
        let mut known = self.vouched_for.lock();
        let next = next(&known);
        if next != *known {
            self.shelf.write(VOUCHED_FOR, Json::of(&next).as_bytes());
            known.clone_from(&next);
        }
        next
    }

    /// A renamed service keeps what was stored under its old name.
    pub fn inherit(&self, old: &str, new: &str) {
        for folder in ["lists", "oauth"] {
            if let Some(bytes) = self.shelf.read(&file_for(folder, old)) {
                self.shelf.write(&file_for(folder, new), &bytes);
                self.shelf.remove(&file_for(folder, old));
            }
        }
        self.lists.lock().remove(old);
    }

    pub fn recall(&self, service: &str) -> Remembered {
        let stored = self
            .shelf
            .read(&file_for("lists", service))
            .and_then(Json::from_stored);
        let remembered =
            stored
                .and_then(|stored| stored.object())
                .map_or_else(Remembered::default, |stored| {
                    let lists = Arc::new(Lists(
                        Kind::ALL.map(|kind| items(kind, stored.get(kind.plural()))),
                    ));
                    let approved = stored
                        .get("approved")
                        .map(|tools| Lists::of_tools(items(Kind::Tool, Some(tools))));
                    Remembered {
                        approved: Some(approved.map_or_else(|| lists.clone(), Arc::new)),
                        lists,
                        listed_by: stored.text("listed_by").unwrap_or_default(),
                    }
                });
        self.lists.lock().insert(service.into(), remembered.clone());
        remembered
    }

    /// `approved` is written only where it differs from the tools.
    pub fn keep(&self, service: &Service) {
        let _in_order = self.writing.lock();
        let lists = service.status().lists.clone();
        let Some(approved) = service.approved.lock().clone() else {
            return;
        };
        let listed_by = service.listed_by.lock().clone();
        let now = Remembered {
            lists: lists.clone(),
            approved: Some(approved.clone()),
            listed_by: listed_by.clone(),
        };
        let is_same = |kept: Remembered| {
            kept.listed_by == listed_by
                && Arc::ptr_eq(&kept.lists, &lists)
                && kept
                    .approved
                    .is_some_and(|kept| Arc::ptr_eq(&kept, &approved))
        };
        if self
            .lists
            .lock()
            .insert(service.name.clone(), now)
            .is_some_and(is_same)
        {
            return;
        }
        let array =
            |lists: &Lists, kind| Json::array(lists.of(kind).iter().map(|item| &item.definition));
        let mut stored = Object::default()
            .with("service", Json::of(&*service.name))
            .with("listed_by", Json::of(&listed_by));
        Kind::ALL
            .into_iter()
            .for_each(|kind| stored.set(kind.plural(), array(&lists, kind)));
        if approved.of(Kind::Tool) != lists.of(Kind::Tool) {
            stored.set("approved", array(&approved, Kind::Tool));
        }
        self.shelf.write(
            &file_for("lists", &service.name),
            stored.to_json().as_bytes(),
        );
    }
}

fn items(kind: Kind, stored: Option<&Json>) -> Vec<Arc<Item>> {
    let definitions = stored.and_then(Json::items).unwrap_or_default();
    definitions
        .iter()
        .filter_map(|definition| Item::read(kind, definition).map(Arc::new))
        .collect()
}
