//! Who is calling, and which services that lets them reach.

use std::sync::Arc;

use hub::{Principal, Scope};
use model::api::Failure;
use model::{Code, Discovery, Settings};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    Admin,
    Anonymous,
    Key { name: Arc<str>, sha256: Arc<str> },
}

/// An identity at one of the endpoint's URLs.
#[derive(Clone)]
pub struct Client {
    identity: Identity,
    /// The group in the URL.
    pub(crate) group: Option<String>,
    pub(crate) scope: Scope,
}

/// Keys are random and long, so a plain hash protects them.
pub fn hash_key(key: &str) -> String {
    hex::encode(Sha256::digest(key))
}

impl Identity {
    pub fn of_key_named(name: &str, settings: &Settings) -> Option<Self> {
        let stored = settings.keys.get(name)?;
        Some(Self::Key {
            name: name.into(),
            sha256: stored.sha256.as_str().into(),
        })
    }

    pub fn of_key(key: &str, settings: &Settings) -> Option<Self> {
        let sha256 = (!settings.keys.is_empty()).then(|| hash_key(key))?;
        let (name, _) = settings
            .keys
            .iter()
            .find(|(_, stored)| stored.sha256 == sha256)?;
        Some(Self::Key {
            name: name.as_str().into(),
            sha256: sha256.into(),
        })
    }
}

impl Client {
    pub fn new(
        identity: Identity,
        group: Option<String>,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let unknown = || Failure::new(401, Code::KeyRequired);
        let limit = match &identity {
            Identity::Anonymous if !settings.gateway.allow_anonymous => return Err(unknown()),
            Identity::Admin | Identity::Anonymous => None,
            Identity::Key { name, sha256 } => settings
                .keys
                .get(&**name)
                .filter(|key| key.sha256 == **sha256)
                .ok_or_else(unknown)?
                .groups
                .as_deref(),
        };
        let scope = match &group {
            None => limit.map(Arc::from),
            Some(name) if limit.is_some_and(|groups| !groups.contains(name)) => {
                return Err(Failure::new(403, Code::KeyOutOfScope.with("name", name)));
            }
            Some(name) if !settings.groups.contains_key(name) => {
                return Err(Failure::new(404, Code::NoSuchGroup.with("name", name)));
            }
            Some(name) => Some(Arc::from([name.clone()])),
        };
        Ok(Self {
            identity,
            group,
            scope,
        })
    }

    /// Returns the same client under newer settings, unless they shut it out.
    pub(crate) fn renewed(&self, settings: &Settings) -> Option<Self> {
        Self::new(self.identity.clone(), self.group.clone(), settings).ok()
    }

    /// Returns the groups that it reaches.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Returns the settings if it is shown search tools. Each group that it reaches has its own
    /// setting or follows `[discovery]`, and one that is on is enough: a search still finds the
    /// other groups' tools, while a full list may be too long.
    pub fn discovery<'s>(&self, settings: &'s Settings) -> Option<&'s Discovery> {
        let by_default = settings.discovery.enabled;
        let names = self.scope.as_deref().unwrap_or_default();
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
        self.identity == other.identity && self.group == other.group
    }

    pub(crate) fn principal(&self) -> Principal {
        match &self.identity {
            Identity::Admin => Principal::Admin,
            Identity::Anonymous => Principal::Anonymous,
            Identity::Key { name, .. } => Principal::Key(name.clone()),
        }
    }
}
