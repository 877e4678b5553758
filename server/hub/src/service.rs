//! One configured service as the rest of the program sees it. It outlives its connections.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use model::api::{ServiceState, StateChange};
use model::{Code, Message, Secret, ServiceSettings, ToolFilter, Transport};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::Shared;
use crate::activity::Usage;
use crate::demand::Demand;
use crate::launch::Launch;
use crate::link::Link;
use crate::lists::Lists;
use crate::log::{Log, now_ms};
use crate::memory::Remembered;
use crate::oauth::Grant;
use crate::subscriptions::Subscriptions;

const MOST_CHANGES: usize = 20;

pub struct Service {
    pub name: Arc<str>,
    pub log: Arc<Log>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) policy: ArcSwap<Policy>,
    pub(crate) order: watch::Sender<Order>,
    pub(crate) status: watch::Sender<Arc<Status>>,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) grant: Arc<Grant>,
    pub(crate) demand: Demand,
    pub(crate) usage: Mutex<Usage>,
    /// The tools as first listed, and as approved since. `None` until it has connected once.
    pub(crate) approved: Mutex<Option<Arc<Lists>>>,
    /// The fingerprint of the launch that its lists came from.
    pub(crate) listed_by: Mutex<String>,
    changes: Mutex<VecDeque<StateChange>>,
}

/// What the supervisor is to do. Each new order ends the present connection.
#[derive(Clone)]
pub(crate) enum Order {
    Run(Arc<Launch>),
    Rest,
    End,
}

/// The settings that apply at once, without a restart.
#[derive(Clone)]
pub(crate) struct Policy {
    pub startup_timeout: Duration,
    pub tool_timeout: Duration,
    pub settings: ServiceSettings,
    pub filter: ToolFilter,
    /// It holds its tools' names even while it cannot run.
    pub enabled: bool,
    /// Orphaned settings may be meant for it, so it exposes nothing.
    pub withheld: bool,
}

/// An immutable snapshot.
#[derive(Clone, Default)]
pub struct Status {
    pub state: ServiceState,
    /// Why it is not connected.
    pub reason: Option<Message>,
    pub since: u64,
    pub retry_at: Option<u64>,
    /// The failure that this connection followed.
    pub recovered_from: Option<StateChange>,
    /// The last lists that were read; they stay while the service is down.
    pub lists: Arc<Lists>,
    pub working_transport: Option<Transport>,
    pub(crate) link: Option<Arc<Link>>,
}

impl Policy {
    pub fn new(service: &model::Service<Secret>, settings: ServiceSettings) -> Self {
        let startup = settings
            .startup_timeout_seconds
            .unwrap_or(model::DEFAULT_STARTUP_TIMEOUT_SECONDS);
        Self {
            startup_timeout: Duration::from_secs_f64(startup),
            tool_timeout: Duration::from_secs_f64(
                settings
                    .tool_timeout_seconds
                    .unwrap_or(service.read_timeout_seconds),
            ),
            filter: ToolFilter::new(&settings),
            enabled: service.enabled,
            withheld: false,
            settings,
        }
    }
}

impl Service {
    pub(crate) fn new(
        name: &str,
        policy: Policy,
        Remembered {
            lists,
            approved,
            listed_by,
        }: Remembered,
        shared: Arc<Shared>,
    ) -> Arc<Self> {
        let log = Arc::<Log>::default();
        Arc::new(Self {
            name: name.into(),
            grant: Grant::new(name, log.clone(), shared.clone()),
            log,
            shared,
            policy: ArcSwap::from_pointee(policy),
            order: watch::Sender::new(Order::Rest),
            status: watch::Sender::new(Arc::new(Status {
                state: ServiceState::Disabled,
                lists,
                ..Status::default()
            })),
            subscriptions: Subscriptions::default(),
            demand: Demand::default(),
            usage: Mutex::default(),
            approved: Mutex::new(approved),
            listed_by: Mutex::new(listed_by),
            changes: Mutex::default(),
        })
    }

    pub fn status(&self) -> Arc<Status> {
        self.status.borrow().clone()
    }

    pub fn is_withheld(&self) -> bool {
        self.policy.load().withheld
    }

    pub fn is_pinned(&self) -> bool {
        self.policy.load().settings.pinned
    }

    pub fn usage(&self) -> Usage {
        self.usage.lock().clone()
    }

    /// Newest first.
    pub fn changes(&self) -> Vec<StateChange> {
        self.changes.lock().iter().cloned().collect()
    }

    /// Connects again now, whatever state it is in.
    pub fn restart(&self) {
        let launch = self.launch();
        if launch.is_some() {
            self.command(launch);
        }
    }

    pub(crate) fn launch(&self) -> Option<Arc<Launch>> {
        if let Order::Run(launch) = &*self.order.borrow() {
            Some(launch.clone())
        } else {
            None
        }
    }

    /// The status changes before the supervisor has acted, so that no poll or call meets the old connection.
    pub(crate) fn command(&self, launch: Option<Arc<Launch>>) {
        let (state, reason) = match launch {
            Some(_) => (ServiceState::NotConnected, Some(Code::Connecting.into())),
            None => (ServiceState::Disabled, None),
        };
        self.order.send_modify(|order| {
            *order = launch.map_or(Order::Rest, Order::Run);
            self.publish(|old| Status {
                state,
                reason,
                lists: old.lists.clone(),
                ..Status::default()
            });
        });
    }

    pub(crate) fn publish(&self, next: impl FnOnce(&Status) -> Status) {
        let mut offer_changed = false;
        self.status.send_modify(|status| {
            let mut next = next(status);
            offer_changed =
                next.is_listed() != status.is_listed() || !Arc::ptr_eq(&next.lists, &status.lists);
            let changed = (next.state, &next.reason) != (status.state, &status.reason);
            next.since = if changed { now_ms() } else { status.since };
            if changed {
                let mut changes = self.changes.lock();
                changes.truncate(MOST_CHANGES - 1);
                changes.push_front(StateChange {
                    at: next.since,
                    state: next.state,
                    reason: next.reason.clone(),
                });
            }
            *status = Arc::new(next);
        });
        self.shared.changed(offer_changed);
    }
}

impl Status {
    /// Its tools are offered while it is connected or about to be; calls wait for it.
    pub fn is_listed(&self) -> bool {
        matches!(
            self.state,
            ServiceState::Connected | ServiceState::NotConnected
        )
    }

    /// It is connected or connecting, and not idle.
    pub(crate) fn is_running(&self) -> bool {
        self.is_listed() && self.reason != Some(Code::Idle.into())
    }

    pub fn pid(&self) -> Option<u32> {
        self.link.as_ref()?.wire.pid()
    }

    pub fn peer(&self) -> Option<&rmcp::model::ServerPeerInfo> {
        self.link.as_ref().map(|link| &link.peer)
    }
}
