//! On whose authority a call is made.

use std::sync::Arc;

use model::{ClientKey, Settings, now_ms};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    Admin,
    Anonymous,
    /// The hash tells a client key from an earlier one of the same name.
    Key {
        name: Arc<str>,
        sha256: Arc<str>,
    },
}

impl Principal {
    pub fn of_key_named(name: &str, settings: &Settings) -> Option<Self> {
        let stored = settings.keys.get(name)?;
        Some(Self::Key {
            name: name.into(),
            sha256: stored.sha256.as_str().into(),
        })
    }

    pub fn of_hash(sha256: &str, settings: &Settings) -> Option<Self> {
        let (name, _) = settings
            .keys
            .iter()
            .find(|(_, stored)| stored.sha256 == sha256)?;
        Self::of_key_named(name, settings)
    }

    /// Returns its name in the record. No key can have a name in brackets.
    pub fn label(&self) -> &str {
        match self {
            Self::Admin => "(admin)",
            Self::Anonymous => "(anonymous)",
            Self::Key { name, .. } => name,
        }
    }

    pub fn is_admitted(&self, settings: &Settings) -> bool {
        match self {
            Self::Admin => true,
            Self::Anonymous => settings.gateway.allow_anonymous,
            Self::Key { name, sha256 } => {
                let stored = settings.keys.get(&**name);
                stored.is_some_and(|stored| stored.sha256 == **sha256 && !has_expired(stored))
            }
        }
    }

    pub fn is_expired(&self, settings: &Settings) -> bool {
        settings.keys.get(self.label()).is_some_and(has_expired)
    }

    /// Returns a number that stands for it on a connection.
    pub fn number(&self) -> u64 {
        match self {
            Self::Admin => 0,
            Self::Anonymous => 1,
            Self::Key { sha256, .. } => {
                let start = sha256.get(..16).unwrap_or_default();
                u64::from_str_radix(start, 16).unwrap_or(u64::MAX)
            }
        }
    }
}

fn has_expired(key: &ClientKey) -> bool {
    key.expires_at.is_some_and(|at| at <= now_ms())
}
