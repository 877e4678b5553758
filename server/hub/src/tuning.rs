//! The settings of a service that apply at once, without a restart.

use std::collections::BTreeSet;
use std::time::Duration;

use model::{
    DEFAULT_IDLE_TIMEOUT_SECONDS, DEFAULT_INSTANCE_IDLE_SECONDS, DEFAULT_STARTUP_TIMEOUT_SECONDS,
    Instances, Secret, ServiceSettings, ToolFilter,
};

use crate::principal::Principal;

#[derive(Clone)]
pub struct Tuning {
    pub startup_timeout: Duration,
    pub tool_timeout: Duration,
    pub settings: ServiceSettings,
    pub filter: ToolFilter,
    /// An enabled service holds its tools' names even while it cannot run.
    pub enabled: bool,
    /// Orphaned settings may be meant for this service, so it exposes nothing.
    pub withheld: bool,
    /// It is pinned although its own settings do not say so.
    pub inherits_pin: bool,
    /// MaiBot connects to it too, so the console tries MaiBot's era first, to see whether that works.
    pub is_shared_with_maibot: bool,
    /// These are the numbers of the keys that have their own value of a secret that it uses.
    pub keys_with_secrets: BTreeSet<u64>,
}

impl Tuning {
    pub fn new(entry: &model::Service<Secret>, settings: ServiceSettings) -> Self {
        let startup = settings
            .startup_timeout_seconds
            .unwrap_or(DEFAULT_STARTUP_TIMEOUT_SECONDS);
        let tool = settings
            .tool_timeout_seconds
            .unwrap_or(entry.read_timeout_seconds);
        Self {
            startup_timeout: Duration::from_secs_f64(startup),
            tool_timeout: Duration::from_secs_f64(tool),
            enabled: entry.enabled,
            withheld: false,
            inherits_pin: false,
            is_shared_with_maibot: false,
            keys_with_secrets: BTreeSet::new(),
            filter: ToolFilter::new(&settings),
            settings,
        }
    }

    pub fn has_own_secret(&self, principal: &Principal) -> bool {
        !self.keys_with_secrets.is_empty() && self.keys_with_secrets.contains(&principal.number())
    }

    /// A key with a secret of its own shares no instance.
    pub fn instances_for(&self, principal: &Principal) -> Instances {
        match self.settings.instances {
            Instances::Shared if self.has_own_secret(principal) => Instances::Key,
            instances => instances,
        }
    }

    /// Returns how long an instance may be idle, or `None` if it runs for good.
    pub fn idle_timeout(&self, is_lasting: bool) -> Option<Duration> {
        let default = match (self.settings.on_demand, is_lasting) {
            (true, _) => DEFAULT_IDLE_TIMEOUT_SECONDS,
            (false, false) => DEFAULT_INSTANCE_IDLE_SECONDS,
            (false, true) => return None,
        };
        let seconds = self.settings.idle_timeout_seconds.unwrap_or(default);
        Some(Duration::from_secs_f64(seconds))
    }
}

/// The filter and the startup timeout follow from the settings.
impl PartialEq for Tuning {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
            && self.tool_timeout == other.tool_timeout
            && self.enabled == other.enabled
            && self.withheld == other.withheld
            && self.inherits_pin == other.inherits_pin
            && self.is_shared_with_maibot == other.is_shared_with_maibot
            && self.keys_with_secrets == other.keys_with_secrets
    }
}
