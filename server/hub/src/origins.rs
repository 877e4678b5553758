//! Which service gave a key each link and each task. No list says so.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use protocol::{Json, Object};

use crate::principal::Principal;

/// Past these limits, a key's oldest half is forgotten.
const MOST_LINKS: usize = 20_000;
const MOST_TASKS: usize = 2000;

const MOST_TASK_ID_BYTES: usize = 1024;

/// The deepest URI is that of a resource, in the content of a prompt's message.
const MOST_DEPTH: usize = 3;

#[derive(Default)]
pub struct Origins {
    by_principal: Mutex<HashMap<Principal, Given>>,
    hasher: RandomState,
}

/// Each value is the name of a service. The newest entry is last.
#[derive(Default)]
struct Given {
    /// A URI may be of any length, so its hash stands for it.
    links: IndexMap<u64, Arc<str>>,
    tasks: IndexMap<String, Arc<str>>,
}

impl Origins {
    pub fn note_links(&self, principal: &Principal, service: &Arc<str>, result: &Json) {
        if !result.contains("\"uri\"") {
            return;
        }
        let uris = uris_in(&result.object().unwrap_or_default(), 0);
        for uri in uris {
            self.note_link(principal, service, &uri);
        }
    }

    pub fn note_link(&self, principal: &Principal, service: &Arc<str>, uri: &str) {
        let mut all = self.by_principal.lock();
        let links = &mut all.entry(principal.clone()).or_default().links;
        make_room(links, MOST_LINKS);
        links.insert(self.hasher.hash_one(uri), service.clone());
    }

    pub fn of_link(&self, principal: &Principal, uri: &str) -> Option<Arc<str>> {
        let all = self.by_principal.lock();
        let links = &all.get(principal)?.links;
        links.get(&self.hasher.hash_one(uri)).cloned()
    }

    /// Afterwards these URIs mean what the lists say again.
    pub fn forget_links<'u>(&self, principal: &Principal, uris: impl Iterator<Item = &'u str>) {
        if let Some(given) = self.by_principal.lock().get_mut(principal) {
            for uri in uris {
                given.links.swap_remove(&self.hasher.hash_one(uri));
            }
        }
    }

    pub fn note_task(&self, principal: &Principal, service: &Arc<str>, id: String) {
        if id.len() <= MOST_TASK_ID_BYTES {
            let mut all = self.by_principal.lock();
            let tasks = &mut all.entry(principal.clone()).or_default().tasks;
            make_room(tasks, MOST_TASKS);
            tasks.insert(id, service.clone());
        }
    }

    pub fn of_task(&self, principal: &Principal, id: &str) -> Option<Arc<str>> {
        let all = self.by_principal.lock();
        all.get(principal)?.tasks.get(id).cloned()
    }

    pub fn tasks(&self, principal: &Principal) -> Vec<String> {
        let all = self.by_principal.lock();
        let given = all.get(principal).into_iter();
        given.flat_map(|own| own.tasks.keys().cloned()).collect()
    }

    pub fn keep_only(&self, is_kept: impl Fn(&Principal) -> bool) {
        let mut all = self.by_principal.lock();
        all.retain(|principal, _| is_kept(principal));
    }
}

fn make_room<K>(entries: &mut IndexMap<K, Arc<str>>, most: usize) {
    if entries.len() >= most {
        entries.drain(..most / 2);
    }
}

/// Finds the links and embedded resources in the result of a tool, a prompt or a read.
fn uris_in(fields: &Object, depth: usize) -> Vec<String> {
    let mut uris: Vec<_> = fields.text("uri").into_iter().collect();
    if depth == MOST_DEPTH {
        return uris;
    }
    for key in ["content", "contents", "messages", "resource", "result"] {
        let Some(inner) = fields.get(key) else {
            continue;
        };
        let items = inner.items().unwrap_or_else(|| vec![inner.clone()]);
        for item in items.iter().filter_map(Json::object) {
            uris.extend(uris_in(&item, depth + 1));
        }
    }
    uris
}
