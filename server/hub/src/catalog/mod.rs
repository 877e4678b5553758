//! Everything that a set of services offers, under the names that agents see. A catalog is built
//! once for each change and scope.

mod entry;
mod names;
mod section;

use std::collections::HashSet;
use std::sync::Arc;

use model::Settings;
use protocol::{Json, Kind};

pub use self::entry::Entry;
use self::section::Section;
use crate::service::Service;

/// The groups that a caller reaches; `None` is every service.
pub type Scope = Option<Arc<[String]>>;

pub struct Catalog {
    pub generation: u64,
    pub scope: Scope,
    /// These are the services that may expose something, in file order.
    pub services: Vec<Arc<Service>>,
    sections: [Section; 4],
}

impl Catalog {
    pub(crate) fn build<'s>(
        all: impl Iterator<Item = &'s Arc<Service>>,
        settings: &Settings,
        scope: &Scope,
        generation: u64,
    ) -> Self {
        let mut services: Vec<_> = all
            .filter(|service| service.tuning().enabled)
            .cloned()
            .collect();
        if let Some(groups) = scope {
            let members = members_of(groups, settings);
            services.retain(|service| members.contains(&*service.name));
        }
        let sections = Kind::ALL.map(|kind| Section::build(kind, &services, settings));
        services.retain(|service| !service.is_withheld());
        Self {
            generation,
            scope: scope.clone(),
            services,
            sections,
        }
    }

    /// Returns the hidden entries too.
    pub fn entries(&self, kind: Kind) -> &[Entry] {
        &self.section(kind).entries
    }

    pub fn listed(&self, kind: Kind) -> impl Iterator<Item = &Entry> {
        self.entries(kind).iter().filter(|entry| entry.is_listed())
    }

    /// Returns the entry that has this name, if it may be called.
    pub fn find(&self, kind: Kind, name: &str) -> Option<&Entry> {
        self.owner(kind, name).filter(|entry| entry.is_open())
    }

    /// Returns the entry that has this name, even if it is hidden.
    pub(crate) fn owner(&self, kind: Kind, name: &str) -> Option<&Entry> {
        let section = self.section(kind);
        let position = *section.owners.get(name)?;
        Some(&section.entries[position])
    }

    /// Returns the array of listed definitions.
    pub fn json(&self, kind: Kind) -> &Json {
        self.section(kind).json.get_or_init(|| {
            let definitions: Vec<_> = self.listed(kind).map(Entry::definition).collect();
            Json::array(&definitions)
        })
    }

    /// The fingerprint differs whenever `json` does.
    pub fn fingerprint(&self, kind: Kind) -> u64 {
        self.section(kind).fingerprint
    }

    /// Returns the service that lists this URI or a template for it. Tools also link to resources
    /// that nobody lists; those go to the one service that they can be from.
    pub fn service_for(&self, uri: &str) -> Option<&Arc<Service>> {
        let open = |kind| self.entries(kind).iter().filter(|entry| entry.is_open());
        let listed = self
            .find(Kind::Resource, uri)
            .or_else(|| self.find(Kind::Template, uri))
            .or_else(|| open(Kind::Template).find(|entry| fits(&entry.name, uri)));
        if let Some(entry) = listed {
            return Some(&entry.service);
        }
        let same_scheme = open(Kind::Resource)
            .chain(open(Kind::Template))
            .filter(|entry| scheme(&entry.name) == scheme(uri))
            .map(|entry| &entry.service);
        let with_resources = self
            .services
            .iter()
            .filter(|service| has_resources(service));
        only(same_scheme).or_else(|| only(with_resources))
    }

    fn section(&self, kind: Kind) -> &Section {
        &self.sections[kind as usize]
    }
}

fn members_of<'s>(groups: &[String], settings: &'s Settings) -> HashSet<&'s str> {
    let groups = groups.iter().filter_map(|name| settings.groups.get(name));
    let members = groups.flat_map(|group| &group.services);
    members.map(|name| name.trim()).collect()
}

fn scheme(uri: &str) -> &str {
    uri.split_once(':').map_or(uri, |(scheme, _)| scheme)
}

fn has_resources(service: &Service) -> bool {
    let status = service.status();
    status
        .peer()
        .is_some_and(|peer| peer.capabilities.resources.is_some())
}

/// Whether the URI has the template's fixed parts, in order. The service does the real matching.
fn fits(template: &str, uri: &str) -> bool {
    let mut parts = template
        .split('{')
        .map(|part| part.split_once('}').map_or(part, |(_, fixed)| fixed));
    let start = parts.next().and_then(|first| uri.strip_prefix(first));
    start
        .and_then(|rest| parts.try_fold(rest, |rest, fixed| Some(rest.split_once(fixed)?.1)))
        .is_some()
}

fn only<'s>(mut services: impl Iterator<Item = &'s Arc<Service>>) -> Option<&'s Arc<Service>> {
    let first = services.next()?;
    services
        .all(|other| Arc::ptr_eq(other, first))
        .then_some(first)
}
