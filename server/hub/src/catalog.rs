//! Everything that a set of services offers, under the names that agents see. Built once per change.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use model::{BUILT_IN_TOOLS, Code, Message, Settings, ToolNames};

use crate::lists::{Item, Kind};
use crate::names;
use crate::protocol::Json;
use crate::service::Service;

/// The groups that a caller reaches; `None` is every service.
pub type Scope = Option<Arc<[String]>>;

pub struct Catalog {
    pub generation: u64,
    pub scope: Scope,
    /// Those that may expose something, in file order.
    pub services: Vec<Arc<Service>>,
    shelves: [Shelf; 4],
}

#[derive(Default)]
struct Shelf {
    entries: Vec<Entry>,
    owners: HashMap<Arc<str>, usize>,
    json: OnceLock<Json>,
    fingerprint: u64,
}

#[derive(Clone)]
pub struct Entry {
    pub name: Arc<str>,
    pub service: Arc<Service>,
    pub item: Arc<Item>,
    /// Who has this name instead.
    pub conflict: Option<Message>,
    /// The service's filters let it through.
    pub allowed: bool,
    /// What keeps it from being listed.
    obstacle: Option<Obstacle>,
    /// It is listed even with discovery on.
    pub always_listed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    Conflict,
    Filter,
    Withheld,
    Unapproved,
    ServiceDown,
}

impl Catalog {
    pub(crate) fn build<'s>(
        all: impl Iterator<Item = &'s Arc<Service>>,
        settings: &Settings,
        scope: &Scope,
        generation: u64,
    ) -> Self {
        let members: Option<HashSet<_>> = scope.as_ref().map(|groups| {
            let groups = groups.iter().filter_map(|name| settings.groups.get(name));
            groups
                .flat_map(|group| &group.services)
                .map(|name| name.trim())
                .collect()
        });
        let in_scope = |service: &&Arc<Service>| {
            members
                .as_ref()
                .is_none_or(|members| members.contains(&*service.name))
        };
        let services: Vec<_> = all
            .filter(in_scope)
            .filter(|service| service.policy.load().enabled)
            .cloned()
            .collect();
        let shelves = Kind::ALL.map(|kind| Shelf::build(kind, &services, settings));
        let exposing = services
            .into_iter()
            .filter(|service| !service.is_withheld());
        Self {
            generation,
            scope: scope.clone(),
            services: exposing.collect(),
            shelves,
        }
    }

    /// Hidden ones too.
    pub fn entries(&self, kind: Kind) -> &[Entry] {
        &self.shelves[kind as usize].entries
    }

    pub fn listed(&self, kind: Kind) -> impl Iterator<Item = &Entry> {
        self.entries(kind).iter().filter(|entry| entry.is_listed())
    }

    /// The only way from a name to something that may be called.
    pub fn find(&self, kind: Kind, name: &str) -> Option<&Entry> {
        let shelf = &self.shelves[kind as usize];
        Some(&shelf.entries[*shelf.owners.get(name)?]).filter(|entry| entry.is_open())
    }

    /// The array of listed definitions.
    pub fn json(&self, kind: Kind) -> &Json {
        self.shelves[kind as usize].json.get_or_init(|| {
            Json::array(&self.listed(kind).map(Entry::definition).collect::<Vec<_>>())
        })
    }

    /// Differs whenever `json` does.
    pub fn fingerprint(&self, kind: Kind) -> u64 {
        self.shelves[kind as usize].fingerprint
    }

    /// The service that lists this URI or a template for it. Tools also link to resources that nobody lists; those
    /// go to the one service that they can be from.
    pub fn service_for(&self, uri: &str) -> Option<&Arc<Service>> {
        let open = |kind| self.entries(kind).iter().filter(|entry| entry.is_open());
        let listed = self
            .find(Kind::Resource, uri)
            .or_else(|| self.find(Kind::Template, uri));
        if let Some(entry) =
            listed.or_else(|| open(Kind::Template).find(|entry| fits(&entry.name, uri)))
        {
            return Some(&entry.service);
        }
        let scheme = |uri: &str| uri.split(':').next().map(str::to_owned);
        let same_scheme = open(Kind::Resource)
            .chain(open(Kind::Template))
            .filter(|entry| scheme(&entry.name) == scheme(uri));
        let has_resources = |service: &&Arc<Service>| {
            service
                .status()
                .peer()
                .is_some_and(|peer| peer.capabilities.resources.is_some())
        };
        only(same_scheme.map(|entry| &entry.service))
            .or_else(|| only(self.services.iter().filter(has_resources)))
    }
}

impl Shelf {
    fn build(kind: Kind, services: &[Arc<Service>], settings: &Settings) -> Self {
        let (mut shelf, mut hash) = (Self::default(), DefaultHasher::new());
        let prefixes = settings.gateway.tool_names == ToolNames::Prefixed
            && matches!(kind, Kind::Tool | Kind::Prompt);
        for service in services {
            let (policy, status) = (service.policy.load(), service.status());
            let pinned = kind == Kind::Tool && policy.settings.pinned;
            let unapproved = if pinned {
                service.unapproved_of(&status.lists)
            } else {
                Vec::new()
            };
            let unapproved: HashSet<_> = unapproved.iter().map(|change| &change.tool.key).collect();
            for item in status.lists.of(kind) {
                let renamed = policy
                    .settings
                    .rename_tools
                    .get(&*item.key)
                    .filter(|_| kind == Kind::Tool);
                let mut name =
                    renamed.map_or_else(|| item.key.clone(), |name| name.as_str().into());
                if prefixes {
                    // Service "a_b" with tool "c", and "a" with "b_c".
                    let plain = Some(names::prefixed(&service.name, &name))
                        .filter(|plain| !shelf.owners.contains_key(plain.as_str()));
                    name = plain
                        .unwrap_or_else(|| names::hashed(&service.name, &name))
                        .into();
                }
                // Names are given out before filters apply: switching a tool off never hands its name to another.
                let conflict = shelf.conflict(kind, &name, settings);
                if conflict.is_none() {
                    shelf.owners.insert(name.clone(), shelf.entries.len());
                }
                let allowed = kind != Kind::Tool || policy.filter.allows(&item.key);
                let obstacle = if conflict.is_some() {
                    Some(Obstacle::Conflict)
                } else if !allowed {
                    Some(Obstacle::Filter)
                } else if policy.withheld {
                    Some(Obstacle::Withheld)
                } else if unapproved.contains(&item.key) {
                    Some(Obstacle::Unapproved)
                } else if !status.is_listed() {
                    Some(Obstacle::ServiceDown)
                } else {
                    None
                };
                let always_listed = policy
                    .settings
                    .always_listed
                    .iter()
                    .any(|tool| **tool == *item.key);
                if obstacle.is_none() {
                    (&name, item.hash).hash(&mut hash);
                }
                shelf.entries.push(Entry {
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
        Self {
            fingerprint: hash.finish(),
            ..shelf
        }
    }

    /// MaiBot's three layers.
    fn conflict(&self, kind: Kind, name: &str, settings: &Settings) -> Option<Message> {
        let conflict = match self.owners.get(name) {
            _ if kind == Kind::Tool && BUILT_IN_TOOLS.contains(&name) => Code::NameBuiltIn.into(),
            _ if kind == Kind::Tool
                && settings
                    .gateway
                    .reserved_tools
                    .iter()
                    .any(|taken| taken == name) =>
            {
                Code::NameReserved.into()
            }
            owner => Code::NameOwned.with("owner", &self.entries[*owner?].service.name),
        };
        Some(Message::with(conflict, "name", name))
    }
}

impl Entry {
    pub fn is_listed(&self) -> bool {
        self.obstacle.is_none()
    }

    /// It may be called, though its service may be down.
    fn is_open(&self) -> bool {
        matches!(self.obstacle, None | Some(Obstacle::ServiceDown))
    }

    /// Why it is not listed. This is for the admin: an agent must not learn that it exists.
    pub fn why_not_listed(&self) -> Option<Message> {
        Some(match self.obstacle? {
            Obstacle::Conflict => self.conflict.clone()?,
            Obstacle::Filter => self.service.policy.load().filter.why_denied(&self.item.key),
            Obstacle::Withheld => Code::ToolWithheld.into(),
            Obstacle::Unapproved => Code::ToolUnapproved.into(),
            Obstacle::ServiceDown => match self.service.status().reason.clone() {
                Some(cause) => Code::ToolServiceDown.with_message("cause", cause),
                None => Code::ToolServiceDown.into(),
            },
        })
    }

    /// As the service sent it, but for the name.
    pub fn definition(&self) -> Json {
        let renamed = || {
            Some(
                self.item
                    .definition
                    .object()?
                    .with("name", Json::of(&*self.name))
                    .to_json(),
            )
        };
        (self.name != self.item.key)
            .then(renamed)
            .flatten()
            .unwrap_or_else(|| self.item.definition.clone())
    }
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
