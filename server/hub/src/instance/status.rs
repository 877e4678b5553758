//! What an instance publishes about itself.

use std::sync::Arc;

use model::api::{ServiceState, StateChange};
use model::{Code, Message, Transport};
use protocol::{Kind, Lists};
use rmcp::model::ServerPeerInfo;
use upstream::Link;

/// An immutable snapshot.
#[derive(Clone, Default)]
pub struct Status {
    pub state: ServiceState,
    /// This says why it is not connected.
    pub reason: Option<Message>,
    /// This says how far a first start has come.
    pub progress: Option<Message>,
    pub since: u64,
    pub retry_at: Option<u64>,
    /// This connection followed that failure.
    pub recovered_from: Option<StateChange>,
    /// A connection has lists of its own, which its agent may have changed.
    pub(crate) lists: Option<Arc<Lists>>,
    /// These lists had not come when the tools had, and are still being waited for.
    pub(crate) late: Vec<Kind>,
    /// This is why it last failed to start. It stays until it has started.
    pub start_failure: Option<Message>,
    pub working_transport: Option<Transport>,
    pub(crate) link: Option<Arc<Link>>,
}

impl Status {
    /// A service's tools are offered while it is connected or about to be; calls wait for it.
    pub fn is_listed(&self) -> bool {
        matches!(
            self.state,
            ServiceState::Connected | ServiceState::NotConnected
        )
    }

    pub fn pid(&self) -> Option<u32> {
        self.link.as_ref()?.pid()
    }

    pub fn peer(&self) -> Option<&ServerPeerInfo> {
        self.link.as_ref().map(|link| &link.peer)
    }

    /// Says whether it is connected or connecting, and not idle.
    pub(crate) fn is_running(&self) -> bool {
        self.is_listed() && !self.is_idle()
    }

    pub fn is_idle(&self) -> bool {
        self.is_because(Code::Idle)
    }

    /// Says whether this list is on its way.
    pub(crate) fn awaits(&self, kind: Kind) -> bool {
        self.is_because(Code::Connecting) || self.late.contains(&kind)
    }

    fn is_because(&self, code: Code) -> bool {
        self.reason.as_ref().is_some_and(|own| own.code == code)
    }

    pub(crate) fn open_link(&self) -> Option<Arc<Link>> {
        self.link.clone().filter(|link| link.is_open())
    }

    /// Returns a status without a connection.
    pub(crate) fn disconnected(&self, state: ServiceState, reason: Option<Message>) -> Self {
        Self {
            state,
            reason,
            start_failure: self.start_failure.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn as_change(&self) -> StateChange {
        StateChange {
            at: self.since,
            state: self.state,
            reason: self.reason.clone(),
        }
    }
}
