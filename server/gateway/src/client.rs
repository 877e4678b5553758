//! Who is calling, and which services that lets them reach.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use http::HeaderMap;
use hub::{Caller, Principal, Project, Scope};
use model::api::Failure;
use model::{Code, Discovery, Policy, Settings};
use protocol::{Abilities, Version, headers};
use sha2::{Digest, Sha256};

const MOST_BRIDGE_ID_BYTES: usize = 64;

/// A principal at one of the endpoint's URLs.
#[derive(Clone)]
pub struct Client {
    pub principal: Principal,
    /// The group in the URL.
    pub(crate) group: Option<String>,
    pub scope: Scope,
}

/// Keys are random and long, so a plain hash protects them.
pub fn hash_key(key: &str) -> String {
    let mut digits = vec![0; 64];
    hex::encode_to_slice(Sha256::digest(key), &mut digits).expect("32 bytes take 64 digits");
    String::from_utf8(digits).expect("digits are ASCII")
}

pub fn principal_of_key(key: &str, settings: &Settings) -> Option<Principal> {
    Principal::of_hash(&hash_key(key), settings)
}

impl Client {
    pub fn new(
        principal: Principal,
        group: Option<String>,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        if !principal.is_admitted(settings) {
            let is_expired = principal.is_expired(settings);
            let reason = if is_expired {
                Code::KeyExpired
            } else {
                Code::KeyRequired
            };
            return Err(Failure::new(401, reason));
        }
        let key = match &principal {
            Principal::Key { name, .. } => settings.keys.get(&**name),
            Principal::Admin | Principal::Anonymous => None,
        };
        let limit = key.and_then(|key| key.groups.as_deref());
        let groups = match &group {
            None => limit.map(Arc::from),
            Some(name) if limit.is_some_and(|groups| !groups.contains(name)) => {
                return Err(Failure::new(403, Code::KeyOutOfScope.with("name", name)));
            }
            Some(name) if !settings.groups.contains_key(name) => {
                return Err(Failure::new(404, Code::NoSuchGroup.with("name", name)));
            }
            Some(name) => Some(Arc::from([name.clone()])),
        };
        let is_maibot = key.is_some_and(|key| key.maibot);
        let is_under_rules = key.is_some_and(|key| Policy::binds(key, group.as_ref(), settings));
        let key = is_under_rules.then(|| principal.label().into());
        Ok(Self {
            principal,
            group,
            scope: Scope {
                groups,
                is_maibot,
                key,
            },
        })
    }

    /// The stdio bridge says in headers which process it is, and where it runs.
    pub(crate) fn caller(
        &self,
        version: Version,
        abilities: Abilities,
        sent: &HeaderMap,
    ) -> Caller {
        let header = |name| sent.get(name)?.to_str().ok();
        let bridge = header(headers::BRIDGE).filter(|id| id.len() <= MOST_BRIDGE_ID_BYTES);
        let folder = header(headers::FOLDER).map(str::to_owned);
        let has_project = folder.is_some() || abilities.contains(Abilities::ROOTS);
        let mut caller = Caller {
            version,
            abilities,
            session: bridge.map(Arc::from),
            project: has_project.then(|| Project::new(folder)),
            ..Caller::new(self.principal.clone())
        };
        if let Some(bridge) = bridge {
            caller.id = BuildHasherDefault::<DefaultHasher>::default().hash_one(bridge);
        }
        caller
    }

    /// Returns the same client under newer settings, unless they shut it out.
    pub(crate) fn renewed(&self, settings: &Settings) -> Option<Self> {
        Self::new(self.principal.clone(), self.group.clone(), settings).ok()
    }

    /// Returns the settings if it is shown search tools. Each group that it reaches has its own
    /// setting or follows `[discovery]`, and one that is on is enough: a search still finds the
    /// other groups' tools, while a full list may be too long.
    pub fn discovery<'s>(&self, settings: &'s Settings) -> Option<&'s Discovery> {
        if let Principal::Key { name, .. } = &self.principal
            && let Some(own) = settings.keys.get(&**name).and_then(|key| key.discovery)
        {
            return own.then_some(&settings.discovery);
        }
        // MaiBot's model would have to search twice.
        let by_default = settings.discovery.enabled && !self.scope.is_maibot;
        let names = self.scope.groups.as_deref().unwrap_or_default();
        let groups = names.iter().filter_map(|name| settings.groups.get(name));
        let by_groups = groups
            .map(|group| group.discovery.unwrap_or(by_default))
            .reduce(|a, b| a || b);
        by_groups
            .unwrap_or(by_default)
            .then_some(&settings.discovery)
    }

    /// Sessions and held calls belong to whoever made them.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.principal == other.principal && self.group == other.group
    }

    /// Returns a text that stands for it across restarts: its key's hash or label, `/`, its group.
    pub(crate) fn name(&self) -> String {
        let who = match &self.principal {
            Principal::Key { sha256, .. } => sha256,
            other => other.label(),
        };
        [who, "/", self.group.as_deref().unwrap_or_default()].concat()
    }
}
