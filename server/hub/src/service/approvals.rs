//! Tools that a service has added or changed since the admin last looked.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use protocol::{Item, Kind, Lists};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::entry::Service;

pub struct Unapproved {
    pub tool: Arc<Item>,
    /// A new tool has no approved definition.
    pub approved: Option<Arc<Item>>,
}

impl Unapproved {
    pub fn fingerprint(&self) -> String {
        hex::encode(Sha256::digest(self.tool.definition.as_bytes()))
    }
}

impl Service {
    pub fn unapproved(&self) -> Vec<Unapproved> {
        self.unapproved_of(&self.status().lists)
    }

    pub(crate) fn unapproved_of(&self, lists: &Arc<Lists>) -> Vec<Unapproved> {
        let approved = self.listing.approved.lock().clone();
        match approved {
            Some(approved) if !Arc::ptr_eq(&approved, lists) => differences(&approved, lists),
            _ => Vec::new(),
        }
    }

    /// Approves all of these changes, or none if one of them is no longer what the service lists.
    pub(crate) fn approve(&self, fingerprints: &[String]) -> bool {
        let mut pending = HashMap::new();
        for change in self.unapproved() {
            pending.insert(change.fingerprint(), change.tool);
        }
        let reviewed = fingerprints.iter().map(|one| pending.get(one));
        let Some(reviewed) = reviewed.collect::<Option<Vec<_>>>() else {
            return false;
        };
        if let Some(approved) = self.listing.approved.lock().as_mut() {
            let mut by_name = IndexMap::new();
            for tool in approved.of(Kind::Tool).iter().chain(reviewed) {
                by_name.insert(tool.key.clone(), tool.clone());
            }
            *approved = Arc::new(Lists::of_tools(by_name.into_values().collect()));
        }
        true
    }
}

fn differences(approved: &Lists, listed: &Lists) -> Vec<Unapproved> {
    let approved = approved.of(Kind::Tool).iter();
    let approved: HashMap<_, _> = approved.map(|tool| (&tool.key, tool)).collect();
    let mut changes = Vec::new();
    for tool in listed.of(Kind::Tool) {
        let old = approved.get(&tool.key).copied();
        if !old.is_some_and(|old| means_the_same(old, tool)) {
            changes.push(Unapproved {
                tool: tool.clone(),
                approved: old.cloned(),
            });
        }
    }
    changes
}

/// Some servers write the keys in a different order at each start.
fn means_the_same(a: &Item, b: &Item) -> bool {
    a.definition == b.definition
        || a.definition
            .parse::<Value>()
            .is_some_and(|a| Some(a) == b.definition.parse())
}
