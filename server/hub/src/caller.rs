//! Who makes a call, and what that client can take.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use protocol::{Abilities, Era, LogLevel, Version};

use crate::principal::Principal;
use crate::project::Project;

#[derive(Clone)]
pub struct Caller {
    /// Two calls have the same id only if they surely come from the same client.
    pub id: u64,
    pub principal: Principal,
    /// This names the person behind one of the admin's calls, for the record.
    pub person: Option<Arc<str>>,
    /// The client can answer these requests for input.
    pub abilities: Abilities,
    pub version: Version,
    /// This names its legacy session, or its bridge process.
    pub session: Option<Arc<str>>,
    /// Only a client that has roots, or comes through the bridge, can have a project.
    pub project: Option<Arc<Project>>,
    /// The client wants log messages that are at least this severe.
    pub log_level: Option<LogLevel>,
}

impl Caller {
    /// Makes a caller that answers no requests and has asked for no log level.
    pub fn new(principal: Principal) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT.fetch_add(1, Relaxed),
            principal,
            person: None,
            abilities: Abilities::empty(),
            version: Version::LATEST_LEGACY,
            session: None,
            project: None,
            log_level: None,
        }
    }

    /// Returns its name in the record.
    pub(crate) fn label(&self) -> Arc<str> {
        match (&self.person, &self.principal) {
            (Some(name), _) | (None, Principal::Key { name, .. }) => name.clone(),
            (None, other) => other.label().into(),
        }
    }

    /// A modern client takes `input_required` results, and retries by itself.
    pub fn era(&self) -> Era {
        self.version.era()
    }
}
