//! The sessions that their clients have ended, which must not be revived.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use hub::Storage;
use indexmap::IndexSet;
use parking_lot::Mutex;

/// This file has the random part of one id on each line, the newest last.
const FILE: &str = "ended-sessions";

/// Past this, the older half is forgotten. Only a session's own key could revive it then.
const MOST_ENDED: usize = 20_000;

pub struct Ended {
    ids: Mutex<IndexSet<String>>,
    is_unsaved: AtomicBool,
}

impl Ended {
    pub fn read(storage: &dyn Storage) -> Self {
        let bytes = storage.read(FILE).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        Self {
            ids: Mutex::new(text.lines().map(str::to_owned).collect()),
            is_unsaved: AtomicBool::new(false),
        }
    }

    pub fn contains(&self, id: &str) -> bool {
        self.ids.lock().contains(id)
    }

    pub fn add(&self, id: &str) {
        let mut ids = self.ids.lock();
        if ids.len() >= MOST_ENDED {
            ids.drain(..MOST_ENDED / 2);
        }
        ids.insert(id.to_owned());
        self.is_unsaved.store(true, SeqCst);
    }

    /// It blocks.
    pub fn store(&self, storage: &dyn Storage) {
        if self.is_unsaved.swap(false, SeqCst) {
            let text: String = self.ids.lock().iter().flat_map(|id| [id, "\n"]).collect();
            storage.write(FILE, text.as_bytes());
        }
    }
}
