//! What every service needs from the hub.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use arc_swap::ArcSwap;
use budget::Account;
use foldhash::HashMap;
use model::{Client, Mirrors};
use parking_lot::Mutex;
use process::Reaper;
use protocol::Abilities;
use record::Record;
use tokio::sync::{Semaphore, watch};
use tokio_util::task::TaskTracker;

use crate::input::Host;
use crate::launch::Places;
use crate::principal::Principal;
use crate::storage::Storage;
use crate::streams::Streams;

const STARTING_AT_ONCE: usize = 32;

pub struct Options {
    /// Relative paths in the settings start here.
    pub folder: PathBuf,
    pub storage: Arc<dyn Storage>,
    pub record: Arc<Record>,
    pub places: Places,
    pub reaper: Option<Reaper>,
    pub host: Arc<dyn Host>,
    /// Says whether a URL is this console's own endpoint.
    pub is_own_url: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

pub struct Shared {
    pub options: Options,
    pub starting: Semaphore,
    pub streams: Arc<Streams>,
    /// This grows whenever a catalog or the settings may have changed.
    pub offers: watch::Sender<u64>,
    /// This grows whenever anything about a service has changed.
    pub states: watch::Sender<u64>,
    pub supervisors: TaskTracker,
    pub project_folders: ArcSwap<Vec<PathBuf>>,
    pub mirrors: ArcSwap<Mirrors>,
    accounts: Mutex<HashMap<Principal, Account>>,
    switched_on: AtomicU8,
}

impl Shared {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            starting: Semaphore::new(STARTING_AT_ONCE),
            streams: Arc::default(),
            offers: watch::Sender::default(),
            switched_on: AtomicU8::default(),
            states: watch::Sender::default(),
            supervisors: TaskTracker::new(),
            project_folders: ArcSwap::default(),
            mirrors: ArcSwap::default(),
            accounts: Mutex::default(),
        }
    }

    /// Tells those who poll that something about a service has changed.
    pub fn state_changed(&self) {
        self.states.send_modify(|generation| *generation += 1);
    }

    /// Makes the catalogs stale as well.
    pub fn offer_changed(&self) {
        self.offers.send_modify(|generation| *generation += 1);
        self.state_changed();
    }

    pub fn account_of(&self, principal: &Principal) -> Account {
        let mut accounts = self.accounts.lock();
        match accounts.get(principal) {
            Some(account) => account.clone(),
            None => accounts.entry(principal.clone()).or_default().clone(),
        }
    }

    pub fn keep_accounts(&self, is_kept: impl Fn(&Principal) -> bool) {
        self.accounts
            .lock()
            .retain(|principal, _| is_kept(principal));
    }

    pub fn switch_on(&self, client: &Client) {
        let mut on = Abilities::empty();
        on.set(Abilities::ROOTS, client.roots.enable);
        if client.sampling.enable {
            on.insert(Abilities::SAMPLING);
            on.set(
                Abilities::SAMPLING_CONTEXT,
                client.sampling.include_context_support,
            );
            on.set(Abilities::SAMPLING_TOOLS, client.sampling.tool_support);
        }
        if client.elicitation.enable {
            on.set(Abilities::FORM, client.elicitation.allow_form);
            on.set(Abilities::URL, client.elicitation.allow_url);
        }
        self.switched_on.store(on.bits(), SeqCst);
    }

    /// Returns what `[mcp.client]` has switched on.
    pub fn switched_on(&self) -> Abilities {
        Abilities::from_bits_retain(self.switched_on.load(SeqCst))
    }

    /// Returns what a service is told at the start: what is switched on and the console can answer
    /// without an agent. Any agent may turn out to show apps, and a service asks only once.
    pub fn servable(&self) -> Abilities {
        self.switched_on() & self.options.host.abilities() | Abilities::APPS
    }
}
