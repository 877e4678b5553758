//! The hub's state, and reading it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use budget::Account;
use foldhash::HashMap;
use indexmap::IndexMap;
use model::{Message, Root, Settings};
use parking_lot::Mutex;
use record::Record;
use tokio::sync::watch;
use tokio::time::Instant;
use upstream::Link;

use crate::caller::Caller;
use crate::catalog::{Catalog, Scope};
use crate::instance::Instance;
use crate::ledger::Ledger;
use crate::origins::Origins;
use crate::owner::{Owner, Part};
use crate::principal::Principal;
use crate::reconcile::{Rename, WantedServices};
use crate::rules::{Rates, Results, Waiting};
use crate::secrets::Secrets;
use crate::service::Service;
use crate::shared::{Options, Shared};
use crate::storage::Storage;
use crate::streams::OpenStream;

pub struct Hub {
    pub(crate) origins: Origins,
    pub(crate) rates: Rates,
    pub(crate) results: Results,
    pub waiting: Waiting,
    pub(super) secrets: ArcSwap<Secrets>,
    pub(super) started: Instant,
    pub(super) shared: Arc<Shared>,
    pub(super) applied: ArcSwap<Applied>,
    /// This is locked while stored files change, and so never on the thread that relays.
    pub(super) ledger: Mutex<Ledger>,
    pub(super) expected_rename: Mutex<Option<Rename>>,
    pub(super) restarted_tasks: Mutex<IndexMap<&'static str, Message>>,
    catalogs: Mutex<HashMap<CatalogKey, Arc<Catalog>>>,
}

/// A scope, and the numbers of the client's own instances that offer something else.
type CatalogKey = (Scope, Vec<u64>);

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
        let ledger = Ledger::open(options.storage.clone());
        let shared = Arc::new(Shared::new(options));
        Arc::new(Self {
            rates: Rates::default(),
            results: Results::default(),
            waiting: Waiting::new(shared.clone()),
            secrets: ArcSwap::default(),
            ledger: Mutex::new(ledger),
            shared,
            applied: ArcSwap::default(),
            expected_rename: Mutex::default(),
            origins: Origins::default(),
            started: Instant::now(),
            restarted_tasks: Mutex::default(),
            catalogs: Mutex::default(),
        })
    }

    pub fn service(&self, name: &str) -> Option<Arc<Service>> {
        self.applied.load().services.get(name).cloned()
    }

    pub fn services(&self) -> Vec<Arc<Service>> {
        self.applied.load().services.values().cloned().collect()
    }

    pub fn storage(&self) -> Arc<dyn Storage> {
        self.shared.options.storage.clone()
    }

    /// Returns whether they have changed, in which case `apply` is due. It blocks.
    pub fn read_secrets(&self) -> bool {
        let now = Arc::new(Secrets::read(&*self.storage()));
        self.secrets.swap(now.clone()) != now
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.applied.load().settings.clone()
    }

    /// Returns what this caller is offered, with whatever its own instances have changed.
    pub fn catalog(&self, scope: &Scope, caller: &Caller) -> Arc<Catalog> {
        let common = self.catalog_with(scope, &[]);
        let is_own = |instance: &&Arc<Instance>| instance.setup.source().serves(caller);
        let own: Vec<_> = common.differing.iter().filter(is_own).cloned().collect();
        if own.is_empty() {
            common
        } else {
            self.catalog_with(scope, &own)
        }
    }

    pub fn admin_catalog(&self) -> Arc<Catalog> {
        self.catalog(&Scope::default(), &Caller::new(Principal::Admin))
    }

    pub(super) fn catalog_with(&self, scope: &Scope, own: &[Arc<Instance>]) -> Arc<Catalog> {
        let generation = self.offer_generation();
        let numbers = own.iter().map(|instance| instance.setup.number);
        let key = (scope.clone(), numbers.collect());
        let mut catalogs = self.catalogs.lock();
        if let Some(catalog) = catalogs.get(&key)
            && catalog.generation >= generation
        {
            return catalog.clone();
        }
        let applied = self.applied.load();
        let services = applied.services.values();
        let catalog = Catalog::build(services, own, &applied.settings, scope, generation);
        let catalog = Arc::new(catalog);
        catalogs.retain(|_, other| other.generation >= generation);
        catalogs.insert(key, catalog.clone());
        catalog
    }

    pub fn open_stream(&self, caller: &Caller) -> OpenStream {
        let account = self.account_of(&caller.principal);
        self.shared.streams.open(caller.clone(), account)
    }

    pub fn account_of(&self, principal: &Principal) -> Account {
        self.shared.account_of(principal)
    }

    /// Ends the instances that were this caller's session's alone.
    pub fn end_session(&self, caller: &Caller) {
        let Some(session) = caller.session.clone() else {
            return;
        };
        let ended = Owner {
            principal: caller.principal.clone(),
            part: Part::Session(session),
        };
        for service in self.applied.load().services.values() {
            service.instances.release(|owner| *owner == ended);
        }
    }

    /// The generation grows whenever anything about any service changes.
    pub fn generation(&self) -> u64 {
        *self.shared.states.borrow()
    }

    /// The value changes whenever a catalog or the settings may have.
    pub fn offers(&self) -> watch::Receiver<u64> {
        self.shared.offers.subscribe()
    }

    pub fn record(&self) -> &Record {
        &self.shared.options.record
    }

    pub fn calls_in_flight(&self) -> usize {
        self.links().iter().map(|link| link.calls_in_flight()).sum()
    }

    pub fn has_call_of(&self, principal: &Principal) -> bool {
        let key = principal.number();
        self.links().iter().any(|link| link.has_call_of(key))
    }

    pub fn has_stream_of(&self, principal: &Principal) -> bool {
        self.shared
            .streams
            .has_one_of(|caller| caller.principal == *principal)
    }

    fn links(&self) -> Vec<Arc<Link>> {
        let applied = self.applied.load();
        let services = applied.services.values();
        let instances = services.flat_map(|service| service.instances.all());
        instances
            .filter_map(|instance| instance.status().link.clone())
            .collect()
    }

    pub(crate) fn offer_generation(&self) -> u64 {
        *self.shared.offers.borrow()
    }
}
