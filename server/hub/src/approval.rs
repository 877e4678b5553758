//! Tools that a service has added or changed since the admin last looked.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Hub, Item, Kind, Lists, Service};

pub struct Unapproved {
    pub tool: Arc<Item>,
    /// `None` for a new tool.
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
        let Some(approved) = self
            .approved
            .lock()
            .clone()
            .filter(|approved| !Arc::ptr_eq(approved, lists))
        else {
            return Vec::new();
        };
        let approved: HashMap<_, _> = approved
            .of(Kind::Tool)
            .iter()
            .map(|tool| (&tool.key, tool))
            .collect();
        let change = |tool: &Arc<Item>| match approved.get(&tool.key) {
            Some(old) if means_the_same(old, tool) => None,
            old => Some(Unapproved {
                tool: tool.clone(),
                approved: old.copied().cloned(),
            }),
        };
        lists.of(Kind::Tool).iter().filter_map(change).collect()
    }
}

impl Hub {
    /// Approves all of these changes, or none if one of them is no longer what the service lists.
    pub async fn approve(self: &Arc<Self>, service: &Service, fingerprints: &[String]) -> bool {
        let pending: HashMap<_, _> = service
            .unapproved()
            .into_iter()
            .map(|change| (change.fingerprint(), change.tool))
            .collect();
        let reviewed: Option<Vec<_>> = fingerprints
            .iter()
            .map(|fingerprint| pending.get(fingerprint))
            .collect();
        let Some(reviewed) = reviewed else {
            return false;
        };
        if let Some(approved) = service.approved.lock().as_mut() {
            let all = approved.of(Kind::Tool).iter().chain(reviewed);
            let by_name: IndexMap<_, _> =
                all.map(|tool| (tool.key.clone(), tool.clone())).collect();
            *approved = Arc::new(Lists::of_tools(by_name.into_values().collect()));
        }
        service.shared.changed(true);
        self.store_lists().await;
        true
    }
}

/// Some servers write the keys in a different order at each start.
fn means_the_same(a: &Item, b: &Item) -> bool {
    a.definition == b.definition
        || a.definition
            .parse::<Value>()
            .is_some_and(|a| Some(a) == b.definition.parse())
}
