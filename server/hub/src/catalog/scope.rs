//! What decides which services a client reaches, and under which names.

use std::collections::HashSet;
use std::sync::Arc;

use model::{Policy, Settings};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// `None` is every service.
    pub groups: Option<Arc<[String]>>,
    /// The client is MaiBot, whose own tools have their names first.
    pub is_maibot: bool,
    /// This names a key that is under rules. Keys that are under none share their catalogs.
    pub key: Option<Arc<str>>,
}

impl Scope {
    /// Returns the names of the services in its groups, or `None` if it has no limit.
    pub(super) fn members<'s>(&self, settings: &'s Settings) -> Option<HashSet<&'s str>> {
        // The key may have lost a group while one of its calls waits.
        let key = self
            .key
            .as_ref()
            .and_then(|name| settings.keys.get(&**name));
        let limit = key.and_then(|key| key.groups.as_deref());
        let names = self.groups.as_deref().or(limit)?.iter();
        let names = names.filter(|name| limit.is_none_or(|limit| limit.contains(name)));
        let groups = names.filter_map(|name| settings.groups.get(name));
        let members = groups.flat_map(|group| &group.services);
        Some(members.map(|name| name.trim()).collect())
    }

    pub(super) fn policy(&self, settings: &Settings, services: &[&str]) -> Policy {
        let groups = self.groups.as_deref().unwrap_or_default();
        Policy::of(self.key.as_deref(), groups, settings, services)
    }
}
