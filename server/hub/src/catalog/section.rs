//! The entries of one kind: who gets each name, and what is listed.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use model::{BUILT_IN_TOOLS, Code, Message, ServiceSettings, Settings, ToolNames};
use protocol::{Item, Json, Kind};

use super::entry::{Entry, Obstacle};
use super::names;
use crate::service::Service;

pub struct Section {
    kind: Kind,
    pub entries: Vec<Entry>,
    /// This gives the position of the entry that has each name.
    pub owners: HashMap<Arc<str>, usize>,
    pub json: OnceLock<Json>,
    pub fingerprint: u64,
}

impl Section {
    pub fn build(kind: Kind, services: &[Arc<Service>], settings: &Settings) -> Self {
        let mut section = Self {
            kind,
            entries: Vec::new(),
            owners: HashMap::new(),
            json: OnceLock::new(),
            fingerprint: 0,
        };
        for service in services {
            section.add(service, settings);
        }
        let mut hash = DefaultHasher::new();
        for entry in section.entries.iter().filter(|entry| entry.is_listed()) {
            (&entry.name, entry.item.hash).hash(&mut hash);
        }
        section.fingerprint = hash.finish();
        section
    }

    fn add(&mut self, service: &Arc<Service>, settings: &Settings) {
        let tuning = service.tuning();
        let status = service.status();
        let is_tool = self.kind == Kind::Tool;
        let mut unapproved = HashSet::new();
        if is_tool && tuning.settings.pinned {
            for change in service.unapproved_of(&status.lists) {
                unapproved.insert(change.tool.key.clone());
            }
        }
        for item in status.lists.of(self.kind) {
            // Names are given out before filters apply, so that switching a tool off never hands
            // its name to another.
            let name = self.name_for(&service.name, item, &tuning.settings, settings);
            let conflict = self.conflict(&name, settings);
            if conflict.is_none() {
                self.owners.insert(name.clone(), self.entries.len());
            }
            let allowed = !is_tool || tuning.filter.allows(&item.key);
            let obstacle = if conflict.is_some() {
                Some(Obstacle::Conflict)
            } else if !allowed {
                Some(Obstacle::Filter)
            } else if tuning.withheld {
                Some(Obstacle::Withheld)
            } else if unapproved.contains(&item.key) {
                Some(Obstacle::Unapproved)
            } else if !status.is_listed() {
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
                obstacle,
                always_listed,
            });
        }
    }

    fn name_for(
        &self,
        service: &str,
        item: &Item,
        own: &ServiceSettings,
        settings: &Settings,
    ) -> Arc<str> {
        let name = match own.rename_tools.get(&*item.key) {
            Some(renamed) if self.kind == Kind::Tool => renamed.as_str().into(),
            _ => item.key.clone(),
        };
        let is_named = matches!(self.kind, Kind::Tool | Kind::Prompt);
        if !is_named || settings.gateway.tool_names != ToolNames::Prefixed {
            return name;
        }
        let prefixed = names::prefixed(service, &name);
        // Service "a_b" with tool "c" has the same plain name as "a" with "b_c".
        if self.owners.contains_key(prefixed.as_str()) {
            names::hashed(service, &name).into()
        } else {
            prefixed.into()
        }
    }

    /// Applies MaiBot's three layers: built-in names, reserved names, and then file order.
    fn conflict(&self, name: &str, settings: &Settings) -> Option<Message> {
        let is_tool = self.kind == Kind::Tool;
        let reserved = &settings.gateway.reserved_tools;
        let conflict: Message = if is_tool && BUILT_IN_TOOLS.contains(&name) {
            Code::NameBuiltIn.into()
        } else if is_tool && reserved.iter().any(|taken| taken == name) {
            Code::NameReserved.into()
        } else {
            let owner = &self.entries[*self.owners.get(name)?];
            Code::NameOwned.with("owner", &owner.service.name)
        };
        Some(conflict.with("name", name))
    }
}
