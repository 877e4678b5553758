//! The entries of one kind: who gets each name, and what is listed.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use model::{
    BUILT_IN_TOOLS, Code, Decision, Effect, Message, NEWER_BUILT_IN_TOOLS, Policy, ServiceSettings,
    Settings, ToolFacts, ToolNames,
};
use protocol::{Item, Json, Kind};

use super::entry::{Entry, Obstacle};
use super::names;
use super::offer::Offer;
use super::paging::READ_RESULT;
use super::presets::Presets;
use super::scope::Scope;

pub struct Naming<'n> {
    pub settings: &'n Settings,
    pub scope: &'n Scope,
    pub policy: &'n Policy,
    pub cuts_results: bool,
}

pub struct Section {
    kind: Kind,
    pub entries: Vec<Entry>,
    /// This gives the position of the entry that has each name.
    pub owners: HashMap<Arc<str>, usize>,
    /// This is the list for each era.
    pub json: [OnceLock<Json>; 2],
    /// Each prefixed name leads to its entry, or to nothing if several could have it.
    aliases: OnceLock<HashMap<String, Option<usize>>>,
    pub fingerprint: u64,
}

impl Section {
    pub fn build(kind: Kind, offers: &[Offer], naming: &Naming<'_>) -> Self {
        let mut section = Self {
            kind,
            entries: Vec::new(),
            owners: HashMap::new(),
            json: Default::default(),
            aliases: OnceLock::new(),
            fingerprint: 0,
        };
        for offer in offers {
            section.add(offer, naming);
        }
        let mut hash = DefaultHasher::new();
        for entry in section.entries.iter().filter(|entry| entry.is_listed()) {
            (&entry.name, entry.item.hash).hash(&mut hash);
            let presets = entry.presets.iter().flat_map(|presets| presets.names());
            presets.for_each(|name| name.hash(&mut hash));
        }
        (kind == Kind::Tool && naming.cuts_results).hash(&mut hash);
        section.fingerprint = hash.finish();
        section
    }

    /// A prefixed name stays callable after its conflict has ended, or its service was renamed.
    pub fn by_alias(&self, name: &str) -> Option<usize> {
        let aliases = self.aliases.get_or_init(|| {
            let mut aliases = HashMap::new();
            for (position, entry) in self.entries.iter().enumerate() {
                let own = self.own_name(&entry.service.tuning().settings, &entry.item);
                let former = entry.service.former_names.iter().map(String::as_str);
                for service in former.chain([&*entry.service.name]) {
                    for alias in [names::prefixed(service, &own), names::hashed(service, &own)] {
                        let claim = aliases.entry(alias).or_insert(Some(position));
                        claim.take_if(|claimant| *claimant != position);
                    }
                }
            }
            aliases
        });
        *aliases.get(name)?
    }

    fn add(&mut self, offer: &Offer, naming: &Naming<'_>) {
        let service = &offer.service;
        let tuning = service.tuning();
        let is_tool = self.kind == Kind::Tool;
        let mut unapproved = HashSet::new();
        let has_rules = is_tool && !naming.policy.is_empty();
        if has_rules || is_tool && tuning.settings.pinned {
            for change in service.unapproved_of(&offer.lists) {
                unapproved.insert(change.tool.key.clone());
            }
        }
        for item in offer.lists.of(self.kind) {
            // Names are given out before filters apply, so that switching a tool off never hands
            // its name to another.
            let own = self.own_name(&tuning.settings, item);
            let (name, conflict) = self.name_for(&service.name, own, naming);
            let has_name = conflict.is_none() || self.conflict(&name, naming).is_none();
            if has_name {
                self.owners.insert(name.clone(), self.entries.len());
            }
            let allowed = !is_tool || tuning.filter.allows(&item.key);
            let is_approved = !unapproved.contains(&item.key);
            let ruling = has_rules.then(|| {
                naming.policy.decide(ToolFacts {
                    service: &service.name,
                    former_names: &service.former_names,
                    name: &item.key,
                    new_name: tuning
                        .settings
                        .rename_tools
                        .get(&*item.key)
                        .map(String::as_str),
                    effect: if is_approved {
                        effect_of(item)
                    } else {
                        Effect::Destroys
                    },
                })
            });
            let ruling = ruling.filter(|ruling| *ruling != Decision::Allow);
            let presets = tuning
                .settings
                .arguments
                .get(&*item.key)
                .filter(|_| is_tool);
            let obstacle = if !has_name {
                Some(Obstacle::Conflict)
            } else if !allowed {
                Some(Obstacle::Filter)
            } else if matches!(ruling, Some(Decision::Deny(_))) {
                Some(Obstacle::Rule)
            } else if tuning.withheld {
                Some(Obstacle::Withheld)
            } else if tuning.settings.pinned && !is_approved {
                Some(Obstacle::Unapproved)
            } else if !offer.is_up {
                Some(Obstacle::ServiceDown)
            } else {
                None
            };
            let always_listed = &tuning.settings.always_listed;
            let always_listed = always_listed.iter().any(|tool| **tool == *item.key);
            self.entries.push(Entry {
                name,
                service: service.clone(),
                item: item.clone(),
                conflict,
                allowed,
                ruling: ruling.map(Arc::new),
                presets: presets.map(|values| Arc::new(Presets::new(values))),
                obstacle,
                always_listed,
            });
        }
    }

    fn own_name(&self, settings: &ServiceSettings, item: &Item) -> Arc<str> {
        match settings.rename_tools.get(&*item.key) {
            Some(renamed) if self.kind == Kind::Tool => renamed.as_str().into(),
            _ => item.key.clone(),
        }
    }

    /// Returns the name to offer, and who has the name that the entry wanted.
    fn name_for(
        &self,
        service: &str,
        own: Arc<str>,
        naming: &Naming<'_>,
    ) -> (Arc<str>, Option<Message>) {
        let style = match self.kind {
            Kind::Tool | Kind::Prompt => naming.settings.gateway.tool_names,
            Kind::Resource | Kind::Template => ToolNames::Original,
        };
        let wanted = match style {
            ToolNames::Prefixed => self.prefixed(service, &own),
            ToolNames::Auto | ToolNames::Original => own,
        };
        match self.conflict(&wanted, naming) {
            Some(conflict) if style == ToolNames::Auto => {
                (self.prefixed(service, &wanted), Some(conflict))
            }
            conflict => (wanted, conflict),
        }
    }

    fn prefixed(&self, service: &str, name: &str) -> Arc<str> {
        let prefixed = names::prefixed(service, name);
        // Service "a_b" with tool "c" has the same plain name as "a" with "b_c".
        if self.owners.contains_key(prefixed.as_str()) {
            names::hashed(service, name).into()
        } else {
            prefixed.into()
        }
    }

    /// Applies MaiBot's three layers: built-in names, reserved names, and then file order.
    fn conflict(&self, name: &str, naming: &Naming<'_>) -> Option<Message> {
        let is_tool = self.kind == Kind::Tool;
        let conflict: Message = if is_tool && naming.is_built_in(name) {
            Code::NameBuiltIn.into()
        } else if is_tool && naming.is_reserved(name) {
            Code::NameReserved.into()
        } else {
            let owner = &self.entries[*self.owners.get(name)?];
            Code::NameOwned.with("owner", &owner.service.name)
        };
        Some(conflict.with("name", name))
    }
}

/// The protocol's default for a tool that says nothing is that it may destroy.
fn effect_of(tool: &Item) -> Effect {
    let hints = tool
        .definition
        .object()
        .and_then(|fields| fields.object("annotations"));
    let hints = hints.unwrap_or_default();
    if hints.parse("readOnlyHint") == Some(true) {
        Effect::Reads
    } else if hints.parse("destructiveHint") == Some(false) {
        Effect::Adds
    } else {
        Effect::Destroys
    }
}

impl Naming<'_> {
    fn is_reserved(&self, name: &str) -> bool {
        let reserved = &self.settings.gateway.reserved_tools;
        reserved.iter().any(|taken| taken == name) || self.cuts_results && name == READ_RESULT
    }

    fn is_built_in(&self, name: &str) -> bool {
        if self.scope.is_maibot {
            return BUILT_IN_TOOLS.contains(&name) || NEWER_BUILT_IN_TOOLS.contains(&name);
        }
        self.settings.gateway.tool_names == ToolNames::Original && BUILT_IN_TOOLS.contains(&name)
    }
}
