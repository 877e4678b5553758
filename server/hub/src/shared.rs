//! What every service needs from the hub.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::SeqCst};

use model::Client;
use process::Reaper;
use protocol::{Abilities, Method, Object};
use tokio::sync::{Semaphore, broadcast, watch};

use crate::input::Host;
use crate::storage::Storage;

const STARTING_AT_ONCE: usize = 32;
const MOST_QUEUED_ANNOUNCEMENTS: usize = 256;

pub struct Options {
    /// Relative paths in the settings start here.
    pub folder: PathBuf,
    pub storage: Arc<dyn Storage>,
    pub reaper: Option<Reaper>,
    pub host: Arc<dyn Host>,
    /// Says whether a URL is this console's own endpoint.
    pub is_own_url: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

/// A notification that belongs to no call.
pub struct Announcement {
    pub service: Arc<str>,
    pub method: Method,
    pub params: Object,
}

pub struct Shared {
    pub options: Options,
    pub starting: Semaphore,
    pub announcements: broadcast::Sender<Arc<Announcement>>,
    /// This grows whenever a catalog or the settings may have changed.
    pub offers: watch::Sender<u64>,
    switched_on: AtomicU8,
    generation: AtomicU64,
}

impl Shared {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            starting: Semaphore::new(STARTING_AT_ONCE),
            announcements: broadcast::Sender::new(MOST_QUEUED_ANNOUNCEMENTS),
            offers: watch::Sender::default(),
            switched_on: AtomicU8::default(),
            generation: AtomicU64::default(),
        }
    }

    /// Tells those who poll that something about a service has changed.
    pub fn state_changed(&self) {
        self.generation.fetch_add(1, SeqCst);
    }

    /// Makes the catalogs stale as well.
    pub fn offer_changed(&self) {
        self.offers.send_modify(|generation| *generation += 1);
        self.state_changed();
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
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

    /// Returns what is switched on and the console can answer without an agent.
    pub fn servable(&self) -> Abilities {
        self.switched_on() & self.options.host.abilities()
    }
}
