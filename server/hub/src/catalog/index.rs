//! A catalog, and looking things up in it by name.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use model::{Policy, Settings, ToolNames};
use protocol::{Era, Json, Kind};

use super::entry::Entry;
use super::names;
use super::offer::Offer;
use super::paging;
use super::scope::Scope;
use super::section::{Naming, Section};
use crate::instance::Instance;
use crate::service::Service;

/// The name of the service that has each tool's name.
pub type Owners = HashMap<Arc<str>, Arc<str>>;

pub struct Catalog {
    pub generation: u64,
    pub scope: Scope,
    /// These are the services that may expose something, in file order.
    pub(super) offers: Vec<Offer>,
    /// The owners of these instances need a catalog of their own.
    pub(crate) differing: Vec<Arc<Instance>>,
    /// These services have never listed anything, so any name may turn out to be theirs.
    pub(crate) unknown: Vec<Arc<Service>>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) policy: Policy,
    /// Some result may be cut, so there is a tool for reading the rest.
    pub cuts_results: bool,
    sections: [Section; 4],
    owners: OnceLock<Arc<Owners>>,
}

impl Catalog {
    /// `own` are the client's instances that differ from their services.
    pub(crate) fn build<'s>(
        all: impl Iterator<Item = &'s Arc<Service>> + Clone,
        own: &[Arc<Instance>],
        settings: &Arc<Settings>,
        scope: &Scope,
        generation: u64,
    ) -> Self {
        let names: Vec<_> = all.clone().map(|service| &*service.name).collect();
        let members = scope.members(settings);
        let is_member = |name: &str| members.as_ref().is_none_or(|all| all.contains(name));
        let mut offers: Vec<_> = all
            .filter(|service| service.tuning().enabled && is_member(&service.name))
            .map(|service| Offer::new(service, own))
            .collect();
        let policy = scope.policy(settings, &names);
        let cuts_results = offers
            .iter()
            .any(|offer| most_chars(&policy, &offer.service).is_some());
        let naming = Naming {
            settings,
            scope,
            policy: &policy,
            cuts_results,
        };
        let sections = Kind::ALL.map(|kind| Section::build(kind, &offers, &naming));
        let differing = offers.iter().flat_map(Offer::differing).collect();
        let services = offers.iter().map(|offer| &offer.service);
        let unknown = services.filter(|service| !service.common.listing.is_known());
        let unknown = unknown.cloned().collect();
        offers.retain(|offer| !offer.service.is_withheld());
        Self {
            generation,
            scope: scope.clone(),
            offers,
            differing,
            unknown,
            settings: settings.clone(),
            policy,
            cuts_results,
            sections,
            owners: OnceLock::new(),
        }
    }

    pub fn services(&self) -> impl Iterator<Item = &Arc<Service>> {
        self.offers.iter().map(|offer| &offer.service)
    }

    /// Returns the service that has this name, or else had it.
    pub(crate) fn service_named(&self, name: &str) -> Option<&Arc<Service>> {
        let now = self.services().find(|service| *service.name == *name);
        now.or_else(|| self.services().find(|service| service.is_or_was(name)))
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
        let by_alias = || {
            let is_auto = self.settings.gateway.tool_names == ToolNames::Auto;
            (is_auto && name.starts_with("mcp_")).then(|| section.by_alias(name))?
        };
        let position = section.owners.get(name).copied().or_else(by_alias)?;
        Some(&section.entries[position])
    }

    pub fn owners(&self) -> &Arc<Owners> {
        self.owners.get_or_init(|| {
            let open = self.entries(Kind::Tool).iter().filter(|one| one.is_open());
            let owners = open.map(|entry| (entry.name.clone(), entry.service.name.clone()));
            Arc::new(owners.collect())
        })
    }

    /// Returns a name to which this tool can be renamed without a new conflict.
    pub fn free_name(&self, tool: &Entry) -> String {
        let is_taken = |name: &str| {
            let reserved = &self.settings.gateway.reserved_tools;
            self.owner(Kind::Tool, name).is_some() || reserved.iter().any(|taken| taken == name)
        };
        names::free(&tool.service.name, &tool.item.key, is_taken)
    }

    /// Returns the array of listed definitions.
    pub fn json(&self, kind: Kind, era: Era) -> &Json {
        self.section(kind).json[era as usize].get_or_init(|| {
            let definitions = self.listed(kind).map(|entry| entry.definition(era));
            let added = self.added_tool().filter(|_| kind == Kind::Tool);
            Json::array(&definitions.chain(added).collect::<Vec<_>>())
        })
    }

    /// Returns the definition of the tool for reading results, if the client needs it.
    pub fn added_tool(&self) -> Option<Json> {
        self.cuts_results.then(paging::definition)
    }

    pub(crate) fn most_result_chars(&self, service: &Service) -> Option<usize> {
        self.cuts_results
            .then(|| most_chars(&self.policy, service))?
    }

    /// The fingerprint differs whenever `json` does.
    pub fn fingerprint(&self, kind: Kind) -> u64 {
        self.section(kind).fingerprint
    }

    fn section(&self, kind: Kind) -> &Section {
        &self.sections[kind as usize]
    }
}

fn most_chars(policy: &Policy, service: &Service) -> Option<usize> {
    policy.most_result_chars(&service.name, service.tuning().settings.max_result_chars)
}
