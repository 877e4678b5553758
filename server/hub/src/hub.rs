//! The set of services, and what they offer together.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use arc_swap::ArcSwap;
use indexmap::IndexMap;
use model::api::{TestResult, ToolSummary};
use model::{Client, Code, Config, Secret, ServiceSettings, Settings, printable};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, broadcast, watch};
use tokio::time::sleep;
use tokio_util::task::TaskTracker;

use crate::connect::Connector;
use crate::launch::Launch;
use crate::memory::Memory;
use crate::protocol::{Object, notification};
use crate::reaper::Reaper;
use crate::service::{Order, Policy};
use crate::{
    Abilities, Announcement, Catalog, Host, Kind, Scope, Service, Shelf, attend, plan, supervisor,
};

const STARTING_AT_ONCE: usize = 32;

pub struct Hub {
    shared: Arc<Shared>,
    applied: ArcSwap<Applied>,
    catalogs: Mutex<HashMap<Scope, Arc<Catalog>>>,
    memory: Memory,
    supervisors: TaskTracker,
    pub(crate) journal: crate::activity::Journal,
}

pub struct Options {
    /// Where relative paths in the settings start.
    pub folder: PathBuf,
    pub shelf: Arc<dyn Shelf>,
    pub reaper: Option<Reaper>,
    pub host: Arc<dyn Host>,
    /// Whether a URL is this console's own endpoint.
    pub is_own_url: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

/// Swapped as one, so that a catalog never pairs new services with old groups.
#[derive(Default)]
struct Applied {
    services: IndexMap<Arc<str>, Arc<Service>>,
    settings: Arc<Settings>,
    /// Those that services are given.
    roots: Vec<model::Root>,
}

/// What every service needs from the hub.
pub(crate) struct Shared {
    pub options: Options,
    pub starting: Semaphore,
    pub announcements: broadcast::Sender<Arc<Announcement>>,
    switched_on: Mutex<Abilities>,
    generation: AtomicU64,
    offers: watch::Sender<u64>,
}

impl Shared {
    pub fn changed(&self, offer_changed: bool) {
        if offer_changed {
            self.offers.send_modify(|generation| *generation += 1);
        }
        self.generation.fetch_add(1, SeqCst);
    }

    pub fn switched_on(&self) -> Abilities {
        *self.switched_on.lock()
    }

    /// What is switched on, and what the console can answer without an agent.
    pub fn servable(&self) -> Abilities {
        self.switched_on() & self.options.host.abilities()
    }
}

impl Hub {
    pub fn new(options: Options) -> Arc<Self> {
        let memory = Memory::new(options.shelf.clone());
        let (switched_on, generation, offers) = Default::default();
        let (starting, announcements) = (
            Semaphore::new(STARTING_AT_ONCE),
            broadcast::Sender::new(256),
        );
        let shared = Arc::new(Shared {
            options,
            starting,
            announcements,
            switched_on,
            generation,
            offers,
        });
        Arc::new(Self {
            shared,
            memory,
            applied: ArcSwap::default(),
            catalogs: Mutex::default(),
            supervisors: TaskTracker::new(),
            journal: Default::default(),
        })
    }

    /// Starts, restarts and stops what differs, without waiting for any of it. It blocks, and calls must not overlap.
    pub fn apply(&self, config: &Config) {
        *self.shared.switched_on.lock() = Abilities::switched_on(&config.mcp.client);
        let wanted = plan::wanted(config, self.shared.servable(), &self.shared.options.folder);
        let vouch = || {
            self.memory
                .vouch(|before| plan::vouched_for(config, before))
        };
        let vouched_for = (!config.settings.unreadable)
            .then(vouch)
            .unwrap_or_default();
        let old = self.applied.load_full();
        let gone: Vec<_> = old
            .services
            .values()
            .filter(|service| !wanted.contains_key(&*service.name))
            .collect();
        let old_launch = gone.first().and_then(|service| service.launch());
        gone.iter().for_each(|service| service.end());

        let roots = config.mcp.client.roots.offered();
        let mut services = IndexMap::new();
        for (name, plan::Wanted { launch, policy }) in wanted {
            let policy = Policy {
                withheld: !vouched_for.contains(name),
                ..policy
            };
            let service = old.services.get(name).cloned().unwrap_or_else(|| {
                if let [renamed] = gone[..]
                    && launch.is_some()
                    && launch.as_ref() == old_launch.as_deref()
                {
                    self.memory.inherit(&renamed.name, name);
                }
                let service = Service::new(
                    name,
                    policy.clone(),
                    self.memory.recall(name),
                    self.shared.clone(),
                );
                self.supervisors.spawn(supervisor::supervise(
                    service.clone(),
                    service.order.subscribe(),
                ));
                service
            });
            service.policy.store(Arc::new(policy));
            service.demand.stir();
            if service.launch().as_deref() != launch.as_ref() {
                service.command(launch.map(Arc::new));
            } else if roots != old.roots {
                service.follow_roots(&roots);
            }
            services.insert(service.name.clone(), service);
        }
        self.journal
            .keep_payloads(config.settings.activity.record_payloads);
        self.applied.store(Arc::new(Applied {
            services,
            settings: Arc::new(config.settings.clone()),
            roots,
        }));
        self.shared.changed(true);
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
        if let Some(catalog) = catalogs
            .get(scope)
            .filter(|catalog| catalog.generation >= generation)
        {
            return catalog.clone();
        }
        let applied = self.applied.load();
        let catalog = Arc::new(Catalog::build(
            applied.services.values(),
            &applied.settings,
            scope,
            generation,
        ));
        catalogs.retain(|_, other| other.generation >= generation);
        catalogs.insert(scope.clone(), catalog.clone());
        catalog
    }

    /// Grows whenever anything about any service changes.
    pub fn generation(&self) -> u64 {
        self.shared.generation.load(SeqCst)
    }

    /// Changes whenever a catalog or the settings may have.
    pub fn offers(&self) -> watch::Receiver<u64> {
        self.shared.offers.subscribe()
    }

    pub(crate) fn offer_generation(&self) -> u64 {
        *self.shared.offers.borrow()
    }

    pub fn announcements(&self) -> broadcast::Receiver<Arc<Announcement>> {
        self.shared.announcements.subscribe()
    }

    /// Runs for good: logs each new conflict, and stores lists that have changed.
    pub async fn keep_records(self: Arc<Self>) {
        let (mut offers, mut logged) = (self.offers(), HashSet::new());
        loop {
            // Services connect in bursts.
            sleep(Duration::from_millis(100)).await;
            offers.mark_unchanged();
            logged = self.log_conflicts(&logged);
            self.store_lists().await;
            let _ = offers.changed().await;
        }
    }

    /// Connects to a draft once, beside the running services.
    pub async fn test(
        &self,
        service: &model::Service<Secret>,
        settings: ServiceSettings,
        client: &Client,
    ) -> TestResult {
        let launch = Launch::new(
            service,
            &settings,
            client,
            self.shared.servable(),
            &self.shared.options.folder,
        );
        let draft = Service::new(
            service.key(),
            Policy::new(service, settings),
            Default::default(),
            self.shared.clone(),
        );
        let connector = Connector::new(Arc::new(launch), &draft);
        let limit = draft.policy.load().startup_timeout;
        let connected = connector
            .connect(limit, &|link, message| {
                attend::take_unclaimed(&draft, link, message)
            })
            .await;
        connector.close().await;
        match connected {
            Ok(connected) => TestResult {
                failure: None,
                tools: (connected.lists.of(Kind::Tool).iter())
                    .map(|tool| ToolSummary {
                        name: tool.key.to_string(),
                        description: tool.description(),
                    })
                    .collect(),
                working_transport: Some(connected.link.transport)
                    .filter(|used| *used != service.transport),
            },
            Err(cause) => TestResult {
                failure: Some(cause),
                ..TestResult::default()
            },
        }
    }

    pub fn calls_in_flight(&self) -> usize {
        let applied = self.applied.load();
        applied
            .services
            .values()
            .filter_map(|service| Some(service.status().link.as_ref()?.inbox.calls_in_flight()))
            .sum()
    }

    /// Returns once every service has ended.
    pub async fn stop(self: &Arc<Self>) {
        self.applied
            .load()
            .services
            .values()
            .for_each(|service| service.end());
        self.supervisors.close();
        tokio::join!(self.supervisors.wait(), self.store_lists());
    }

    pub(crate) async fn store_lists(self: &Arc<Self>) {
        let hub = self.clone();
        let store = move || {
            hub.applied
                .load_full()
                .services
                .values()
                .for_each(|service| hub.memory.keep(service))
        };
        let _ = tokio::task::spawn_blocking(store).await;
    }

    fn log_conflicts(&self, logged: &HashSet<(Arc<str>, String)>) -> HashSet<(Arc<str>, String)> {
        let catalog = self.catalog(&None);
        let entries = [Kind::Tool, Kind::Prompt]
            .into_iter()
            .flat_map(|kind| catalog.entries(kind));
        let mut current = HashSet::new();
        for entry in entries {
            let Some(conflict) = &entry.conflict else {
                continue;
            };
            let note = Code::LogConflict.with_message("cause", conflict.clone());
            let line = (entry.service.name.clone(), note.to_string());
            if !logged.contains(&line) {
                tracing::warn!(
                    "⚠️ MCP server '{}' {}",
                    printable(&entry.service.name),
                    printable(&note.to_string())
                );
                entry.service.log.note(note);
            }
            current.insert(line);
        }
        current
    }
}

impl Service {
    fn follow_roots(&self, roots: &[model::Root]) {
        let status = self.status();
        if roots.is_empty() {
            // Some servers ignore an empty list and keep their access, as server-filesystem does.
            if status.is_running() {
                self.log.note(Code::LogRootsGone.into());
                self.restart();
            }
        } else if let Some(link) = status.link.as_ref().filter(|link| !link.modern) {
            // A modern service asks for the roots whenever it needs them.
            link.wire.post(notification(
                "notifications/roots/list_changed",
                &Object::default(),
            ));
        }
    }

    fn end(&self) {
        self.command(None);
        self.order.send_replace(Order::End);
    }
}
