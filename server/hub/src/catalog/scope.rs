//! What decides which services a client reaches, and under which names.

use std::collections::HashSet;
use std::sync::Arc;

use model::Settings;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// `None` is every service.
    pub groups: Option<Arc<[String]>>,
    /// The client is MaiBot, whose own tools have their names first.
    pub is_maibot: bool,
}

impl Scope {
    /// Returns the names of the services in its groups, or `None` if it has no limit.
    pub(super) fn members<'s>(&self, settings: &'s Settings) -> Option<HashSet<&'s str>> {
        let names = self.groups.as_ref()?.iter();
        let groups = names.filter_map(|name| settings.groups.get(name));
        let members = groups.flat_map(|group| &group.services);
        Some(members.map(|name| name.trim()).collect())
    }
}
