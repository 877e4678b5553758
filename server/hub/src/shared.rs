//! What every service needs from the hub.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::SeqCst};

use arc_swap::ArcSwap;
use model::{Client, Mirrors};
use parking_lot::Mutex;
use process::Reaper;
use protocol::Abilities;
use tokio::sync::{Semaphore, broadcast, watch};
use tokio_util::task::TaskTracker;

use crate::announcement::Announcement;
use crate::caller::Caller;
use crate::input::Host;
use crate::storage::Storage;

const STARTING_AT_ONCE: usize = 32;
const MOST_QUEUED_ANNOUNCEMENTS: usize = 1024;

pub struct Options {
    /// Relative paths in the settings start here.
    pub folder: PathBuf,
    pub storage: Arc<dyn Storage>,
    pub reaper: Option<Reaper>,
    pub host: Arc<dyn Host>,
    /// Says whether a URL is this console's own endpoint.
    pub is_own_url: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

/// While this lives, the instances of its client are not stopped for being idle.
pub struct OpenStream {
    shared: Arc<Shared>,
    number: u64,
}

pub struct Shared {
    pub options: Options,
    pub starting: Semaphore,
    pub announcements: broadcast::Sender<Arc<Announcement>>,
    /// This grows whenever a catalog or the settings may have changed.
    pub offers: watch::Sender<u64>,
    /// This grows whenever anything about a service has changed.
    pub states: watch::Sender<u64>,
    pub supervisors: TaskTracker,
    pub project_folders: ArcSwap<Vec<PathBuf>>,
    pub mirrors: ArcSwap<Mirrors>,
    streams: Mutex<HashMap<u64, Caller>>,
    switched_on: AtomicU8,
}

impl Shared {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            starting: Semaphore::new(STARTING_AT_ONCE),
            announcements: broadcast::Sender::new(MOST_QUEUED_ANNOUNCEMENTS),
            offers: watch::Sender::default(),
            switched_on: AtomicU8::default(),
            states: watch::Sender::default(),
            supervisors: TaskTracker::new(),
            project_folders: ArcSwap::default(),
            mirrors: ArcSwap::default(),
            streams: Mutex::default(),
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

    pub fn open_stream(self: &Arc<Self>, caller: Caller) -> OpenStream {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, SeqCst);
        self.streams.lock().insert(number, caller);
        OpenStream {
            shared: self.clone(),
            number,
        }
    }

    pub fn has_stream(&self, is_meant: impl Fn(&Caller) -> bool) -> bool {
        self.streams.lock().values().any(is_meant)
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

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.shared.streams.lock().remove(&self.number);
    }
}
