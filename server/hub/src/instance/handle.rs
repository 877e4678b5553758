//! An instance as the rest of the hub sees it: it takes orders and publishes its status.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use model::api::{EntryKind, Outcome, ServiceState, StateChange};
use model::{Code, Message, Root, now_ms};
use parking_lot::Mutex;
use protocol::{Era, Lists, Method, Object};
use record::Entry;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use upstream::{Link, LogSink};

use super::demand::Demand;
use super::setup::Setup;
use super::status::Status;
use super::subscriptions::Subscriptions;
use crate::launch::Launch;

const MOST_CHANGES: usize = 20;

/// A service that has only just failed is usually back within this time, so a call waits for it.
const RESTART_GRACE_MS: u64 = 1500;

pub struct Instance {
    pub setup: Arc<Setup>,
    pub subscriptions: Subscriptions,
    /// This is cancelled once the supervisor has returned, and so no process is left.
    pub ended: CancellationToken,
    pub(super) demand: Demand,
    /// It was stopped for being idle, and its owner has not been told yet.
    pub(super) lost_state: AtomicBool,
    pub(super) order: watch::Sender<Order>,
    status: watch::Sender<Arc<Status>>,
    changes: Mutex<VecDeque<StateChange>>,
}

/// What the supervisor is to do. Each new order ends the present connection.
#[derive(Clone)]
pub(super) enum Order {
    Run(Arc<Launch>),
    Rest,
    End,
}

/// Keeps an instance from being stopped as idle, until it is dropped.
pub struct InUse(Arc<Instance>);

impl Instance {
    pub fn new(setup: Arc<Setup>) -> Arc<Self> {
        let status = Status {
            state: ServiceState::Disabled,
            ..Status::default()
        };
        Arc::new(Self {
            setup,
            subscriptions: Subscriptions::default(),
            ended: CancellationToken::new(),
            demand: Demand::default(),
            lost_state: AtomicBool::new(false),
            order: watch::Sender::new(Order::Rest),
            status: watch::Sender::new(Arc::new(status)),
            changes: Mutex::default(),
        })
    }

    pub fn status(&self) -> Arc<Status> {
        self.status.borrow().clone()
    }

    /// Returns what it lists now, or else what the service lists at a fresh start.
    pub fn lists(&self) -> Arc<Lists> {
        let own = self.status.borrow().lists.clone();
        own.unwrap_or_else(|| self.setup.service.listing.lists())
    }

    /// Says whether it has a process or a session, or is about to.
    pub fn is_active(&self) -> bool {
        self.status.borrow().is_running() || !self.demand.is_unwanted(&self.setup)
    }

    /// Says, once, that it was stopped for being idle.
    pub fn take_lost_state(&self) -> bool {
        self.lost_state.load(Relaxed) && self.lost_state.swap(false, Relaxed)
    }

    pub fn note_lost_state(&self) {
        self.lost_state.store(true, Relaxed);
    }

    /// Returns how long it has run without a call or a stream to keep it.
    pub fn abandoned_for(&self) -> Option<Duration> {
        let is_abandoned = self.is_active() && !self.setup.is_kept_by_stream();
        self.demand.unused_for().filter(|_| is_abandoned)
    }

    /// Stops it now, as its idle timeout would later.
    pub fn stop_as_idle(&self) {
        self.demand.expire();
    }

    /// Returns the latest changes of state, newest first.
    pub fn changes(&self) -> Vec<StateChange> {
        self.changes.lock().iter().cloned().collect()
    }

    pub fn launch(&self) -> Option<Arc<Launch>> {
        match &*self.order.borrow() {
            Order::Run(launch) => Some(launch.clone()),
            Order::Rest | Order::End => None,
        }
    }

    /// Connects with this launch, or with none disconnects.
    pub fn run(&self, launch: Option<Arc<Launch>>) {
        self.give(launch.map_or(Order::Rest, Order::Run));
    }

    /// Connects again now, whatever state it is in.
    pub fn restart(&self) {
        if let Some(launch) = self.launch() {
            self.give(Order::Run(launch));
        }
    }

    pub fn end(&self) {
        self.give(Order::End);
    }

    pub fn is_ending(&self) -> bool {
        matches!(*self.order.borrow(), Order::End)
    }

    /// Makes the supervisor read the tuning again.
    pub fn retuned(&self) {
        self.demand.retuned();
    }

    pub fn follow_roots(&self, old: &[Root], new: &[Root]) {
        let status = self.status();
        let is_withdrawn = |root: &Root| new.iter().all(|kept| kept.uri != root.uri);
        if old.iter().any(is_withdrawn) {
            // Given no folder that exists, some servers keep the old ones, as server-filesystem does.
            if status.is_running() {
                self.setup.note(Code::LogRootsGone.into());
                self.restart();
            }
        } else if let Some(link) = &status.link
            && link.era == Era::Legacy
        {
            // A modern service asks for the roots whenever it needs them.
            link.notify(&Method::RootsChanged, &Object::default());
        }
    }

    pub fn start_using(self: &Arc<Self>) -> InUse {
        self.demand.enter();
        InUse(self.clone())
    }

    /// Returns the open connection, after waiting for one that is on its way.
    pub async fn link(&self) -> Result<Arc<Link>, Message> {
        if let Some(link) = self.status.borrow().open_link() {
            return Ok(link);
        }
        tracing::debug!("waiting for the service");
        let mut statuses = self.status.subscribe();
        let began = now_ms();
        loop {
            let status = statuses.borrow_and_update().clone();
            if let Some(link) = status.open_link() {
                return Ok(link);
            }
            let patience = match status.state {
                ServiceState::Disabled => Duration::ZERO,
                ServiceState::Error => {
                    let deadline = status.since.min(began) + RESTART_GRACE_MS;
                    Duration::from_millis(deadline.saturating_sub(now_ms()))
                }
                _ => self.setup.service.tuning.load().startup_timeout,
            };
            let changed = Box::pin(timeout(patience, statuses.changed()));
            if patience.is_zero() || changed.await.is_err() {
                return Err(status.reason.clone().unwrap_or(Code::Stopped.into()));
            }
        }
    }

    pub(super) fn publish(&self, next: impl FnOnce(&Status) -> Status) {
        let mut offer_changed = false;
        self.status.send_modify(|status| {
            let mut next = next(status);
            let fresh = self.setup.service.listing.lists();
            let lists = |status: &Status| Arc::as_ptr(status.lists.as_ref().unwrap_or(&fresh));
            offer_changed = next.is_listed() != status.is_listed() || lists(&next) != lists(status);
            next.since = status.since;
            if next.state != status.state || next.reason != status.reason {
                next.since = now_ms();
                let mut changes = self.changes.lock();
                changes.truncate(MOST_CHANGES - 1);
                if self.setup.is_first {
                    self.record_change(&next, &changes);
                }
                changes.push_front(next.as_change());
            }
            *status = Arc::new(next);
        });
        if offer_changed {
            self.setup.service.shared.offer_changed();
        } else {
            self.setup.service.shared.state_changed();
        }
    }

    /// The attempts of a service that stays down are one event.
    fn record_change(&self, now: &Status, earlier: &VecDeque<StateChange>) {
        let mut states = earlier.iter().map(|change| change.state);
        let settled = states.find(|state| *state != ServiceState::NotConnected);
        let (outcome, what) = match (now.state, now.reason.clone()) {
            (state, _) if Some(state) == settled => return,
            (ServiceState::Connected, _) => (Outcome::Ok, Code::EventConnected.into()),
            (ServiceState::Error, Some(reason)) => (Outcome::Failed, reason),
            (ServiceState::Disabled, _) if settled.is_some() => {
                (Outcome::Ok, Code::EventStopped.into())
            }
            _ => return,
        };
        let service = &self.setup.service;
        let event = Entry::event(EntryKind::State, outcome, what).about(&service.name);
        service.shared.options.record.add(event);
    }

    /// The status changes before the supervisor acts, so that no poll or call meets the old link.
    fn give(&self, next: Order) {
        self.order.send_modify(|order| {
            self.publish(|old| match next {
                Order::Run(_) => {
                    old.disconnected(ServiceState::NotConnected, Some(Code::Connecting.into()))
                }
                Order::Rest | Order::End => old.disconnected(ServiceState::Disabled, None),
            });
            *order = next;
        });
    }
}

impl Deref for InUse {
    type Target = Instance;

    fn deref(&self) -> &Instance {
        &self.0
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        self.demand.leave(&self.setup);
    }
}
