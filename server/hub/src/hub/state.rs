//! The hub's state, and reading it.

use std::collections::HashMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use indexmap::IndexMap;
use model::api::CallRecord;
use model::{Root, Settings};
use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};
use tokio_util::task::TaskTracker;

use crate::activity::{CallFilter, Journal};
use crate::catalog::{Catalog, Scope};
use crate::ledger::Ledger;
use crate::reconcile::{Rename, WantedServices};
use crate::service::Service;
use crate::shared::{Announcement, Options, Shared};

pub struct Hub {
    pub(crate) journal: Journal,
    pub(super) shared: Arc<Shared>,
    pub(super) applied: ArcSwap<Applied>,
    /// This is locked while stored files change, and so never on the thread that relays.
    pub(super) ledger: Mutex<Ledger>,
    pub(super) expected_rename: Mutex<Option<Rename>>,
    pub(super) supervisors: TaskTracker,
    catalogs: Mutex<HashMap<Scope, Arc<Catalog>>>,
}

/// These are swapped as one, so that a catalog never pairs new services with old groups.
#[derive(Default)]
pub(super) struct Applied {
    pub services: IndexMap<Arc<str>, Arc<Service>>,
    pub wanted: WantedServices,
    pub settings: Arc<Settings>,
    pub roots: Vec<Root>,
}

impl Hub {
    /// Reads what the hub has stored, so it blocks.
    pub fn new(options: Options) -> Arc<Self> {
        Arc::new(Self {
            journal: Journal::default(),
            ledger: Mutex::new(Ledger::open(options.storage.clone())),
            shared: Arc::new(Shared::new(options)),
            applied: ArcSwap::default(),
            expected_rename: Mutex::default(),
            supervisors: TaskTracker::new(),
            catalogs: Mutex::default(),
        })
    }

    pub fn service(&self, name: &str) -> Option<Arc<Service>> {
        self.applied.load().services.get(name).cloned()
    }

    pub fn services(&self) -> Vec<Arc<Service>> {
        self.applied.load().services.values().cloned().collect()
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.applied.load().settings.clone()
    }

    pub fn catalog(&self, scope: &Scope) -> Arc<Catalog> {
        let generation = self.offer_generation();
        let mut catalogs = self.catalogs.lock();
        if let Some(catalog) = catalogs.get(scope)
            && catalog.generation >= generation
        {
            return catalog.clone();
        }
        let applied = self.applied.load();
        let services = applied.services.values();
        let catalog = Arc::new(Catalog::build(
            services,
            &applied.settings,
            scope,
            generation,
        ));
        catalogs.retain(|_, other| other.generation >= generation);
        catalogs.insert(scope.clone(), catalog.clone());
        catalog
    }

    /// The generation grows whenever anything about any service changes.
    pub fn generation(&self) -> u64 {
        self.shared.generation()
    }

    /// The value changes whenever a catalog or the settings may have.
    pub fn offers(&self) -> watch::Receiver<u64> {
        self.shared.offers.subscribe()
    }

    pub fn announcements(&self) -> broadcast::Receiver<Arc<Announcement>> {
        self.shared.announcements.subscribe()
    }

    /// Returns the matching calls, newest first.
    pub fn recent_calls(&self, filter: &CallFilter<'_>) -> Vec<CallRecord> {
        self.journal.recent(filter)
    }

    pub fn calls_in_flight(&self) -> usize {
        let applied = self.applied.load();
        let links = applied
            .services
            .values()
            .filter_map(|service| service.status().link.clone());
        links.map(|link| link.calls_in_flight()).sum()
    }

    pub(crate) fn offer_generation(&self) -> u64 {
        *self.shared.offers.borrow()
    }
}
