//! Keeps the configured MCP services connected. It never sees TOML.

mod abilities;
mod attend;
mod connect;
mod handshake;
mod inbox;
pub mod launch;
mod link;
mod lists;
mod log;
mod plan;
pub mod protocol;
mod service;
mod supervisor;
mod wire;

use std::path::PathBuf;
use std::sync::Arc;

pub use abilities::{Abilities, ELICIT, Host, LIST_ROOTS, SAMPLE};
use arc_swap::ArcSwap;
use indexmap::IndexMap;
pub use lists::{Item, Kind, Lists};
pub use log::now_ms;
use model::api::{TestResult, ToolSummary};
use model::{Client, Config, Secret, ServiceSettings};
pub use service::{Service, Status};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::TaskTracker;
pub use wire::{Events, http_client, read_body, reaper};

use crate::connect::Connector;
use crate::launch::Launch;
use crate::service::{Order, Policy};

const STARTING_AT_ONCE: usize = 32;

pub struct Hub {
    shared: Arc<Shared>,
    services: ArcSwap<IndexMap<Arc<str>, Arc<Service>>>,
    supervisors: TaskTracker,
}

pub struct Options {
    /// Where relative paths in the settings start.
    pub folder: PathBuf,
    pub reaper: Option<reaper::Reaper>,
}

/// What every service's supervisor needs.
pub(crate) struct Shared {
    folder: PathBuf,
    reaper: Option<reaper::Reaper>,
    starting: Semaphore,
    /// Counts every change to any service.
    generation: watch::Sender<u64>,
}

impl Shared {
    fn changed(&self) {
        self.generation.send_modify(|generation| *generation += 1);
    }
}

impl Hub {
    pub fn new(options: Options) -> Self {
        let Options { folder, reaper } = options;
        let shared =
            Shared { folder, reaper, starting: Semaphore::new(STARTING_AT_ONCE), generation: watch::Sender::new(0) };
        Self { shared: Arc::new(shared), services: ArcSwap::default(), supervisors: TaskTracker::new() }
    }

    /// Starts, restarts and stops what differs, without waiting for any of it. Calls must not overlap.
    pub fn apply(&self, config: &Config) {
        let old = self.services.load_full();
        let mut new = IndexMap::new();
        for (name, wanted) in plan::wanted(config, Abilities::NONE, &self.shared.folder) {
            let service = old.get(name).cloned().unwrap_or_else(|| {
                let service = Service::new(name, wanted.policy.clone(), self.shared.clone());
                self.supervisors.spawn(supervisor::supervise(service.clone(), service.order.subscribe()));
                service
            });
            service.policy.store(Arc::new(wanted.policy));
            if service.launch().as_deref() != wanted.launch.as_ref() {
                service.command(wanted.launch.map(Arc::new));
            }
            new.insert(service.name.clone(), service);
        }
        for gone in old.values().filter(|service| !new.contains_key(&service.name)) {
            gone.command(None);
            gone.order.send_replace(Order::End);
        }
        self.services.store(Arc::new(new));
        self.shared.changed();
    }

    pub fn service(&self, name: &str) -> Option<Arc<Service>> {
        self.services.load().get(name).cloned()
    }

    /// Grows whenever anything about any service changes.
    pub fn generation(&self) -> u64 {
        *self.shared.generation.borrow()
    }

    /// Connects to a draft once, beside the running services.
    pub async fn test(
        &self,
        service: &model::Service<Secret>,
        settings: ServiceSettings,
        client: &Client,
    ) -> TestResult {
        let launch = Launch::new(service, &settings, client, Abilities::NONE, &self.shared.folder);
        let draft = Service::new(service.key(), Policy::new(service, settings), self.shared.clone());
        let connector = Connector::new(Arc::new(launch), draft.log.clone(), self.shared.reaper.clone());
        let limit = draft.policy.load().startup_timeout;
        let connected = connector.connect(limit, &|link, message| attend::take_unclaimed(&draft, link, message)).await;
        connector.close().await;
        match connected {
            Ok(connected) => TestResult {
                failure: None,
                tools: (connected.lists.of(Kind::Tool).iter())
                    .map(|tool| ToolSummary { name: tool.key.to_string(), description: tool.description() })
                    .collect(),
                working_transport: Some(connected.link.transport).filter(|used| *used != service.transport),
            },
            Err(cause) => TestResult { failure: Some(cause), ..TestResult::default() },
        }
    }

    /// Returns once every service has ended.
    pub async fn stop(&self) {
        self.apply(&Config::default());
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}

/// 192 random bits, as hex.
pub fn random_token() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system provides randomness");
    hex::encode(bytes)
}
