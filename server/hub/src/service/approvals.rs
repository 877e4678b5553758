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
    /// Returns the changes of every instance, each once.
    pub fn unapproved(&self) -> Vec<Unapproved> {
        let mut changes = IndexMap::new();
        for lists in self.all_lists() {
            for change in self.unapproved_of(&lists) {
                changes.insert(change.tool.definition.clone(), change);
            }
        }
        changes.into_values().collect()
    }

    pub(crate) fn unapproved_of(&self, lists: &Arc<Lists>) -> Vec<Unapproved> {
        let approved = self.common.listing.now.lock().approved.clone();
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
        let reviewed = fingerprints.iter().map(|one| pending.get(one).cloned());
        let Some(reviewed) = reviewed.collect::<Option<Vec<_>>>() else {
            return false;
        };
        // A definition that is replaced stays approved only if another instance still lists it.
        let all_lists = self.all_lists();
        let listed = by_name(all_lists.iter().flat_map(|lists| lists.of(Kind::Tool)));
        let replacements = by_name(&reviewed);
        let stays = |old: &&Arc<Item>| !replacements.contains_key(&old.key) || has(&listed, old);
        if let Some(approved) = &mut self.common.listing.now.lock().approved {
            let tools = approved.of(Kind::Tool).iter().filter(stays);
            *approved = Arc::new(Lists::of_tools(tools.chain(&reviewed).cloned().collect()));
        }
        true
    }

    fn all_lists(&self) -> Vec<Arc<Lists>> {
        let mut all = vec![self.common.listing.lists()];
        for instance in self.instances.all() {
            let own = instance.lists();
            if !Arc::ptr_eq(&own, &all[0]) {
                all.push(own);
            }
        }
        all
    }
}

type ByName<'t> = HashMap<&'t Arc<str>, Vec<&'t Arc<Item>>>;

fn by_name<'t>(tools: impl IntoIterator<Item = &'t Arc<Item>>) -> ByName<'t> {
    let mut by_name = ByName::new();
    for tool in tools {
        by_name.entry(&tool.key).or_default().push(tool);
    }
    by_name
}

fn has(tools: &ByName<'_>, tool: &Item) -> bool {
    let mut namesakes = tools.get(&tool.key).into_iter().flatten();
    namesakes.any(|namesake| means_the_same(namesake, tool))
}

fn differences(approved: &Lists, listed: &Lists) -> Vec<Unapproved> {
    let approved = by_name(approved.of(Kind::Tool));
    let mut changes = Vec::new();
    for tool in listed.of(Kind::Tool) {
        if !has(&approved, tool) {
            let old = approved.get(&tool.key).and_then(|old| old.last());
            changes.push(Unapproved {
                tool: tool.clone(),
                approved: old.copied().cloned(),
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
