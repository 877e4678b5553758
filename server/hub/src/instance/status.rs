//! What an instance publishes about itself.

use std::sync::Arc;

use model::api::{ServiceState, StateChange};
use model::{Code, Message, Transport};
use protocol::Lists;
use rmcp::model::ServerPeerInfo;
use upstream::Link;

/// An immutable snapshot.
#[derive(Clone, Default)]
pub struct Status {
    pub state: ServiceState,
    /// This says why it is not connected.
    pub reason: Option<Message>,
    pub since: u64,
    pub retry_at: Option<u64>,
    /// This connection followed that failure.
    pub recovered_from: Option<StateChange>,
    /// The last lists that were read stay while the service is down.
    pub lists: Arc<Lists>,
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
        self.is_listed() && self.reason != Some(Code::Idle.into())
    }

    pub(crate) fn open_link(&self) -> Option<Arc<Link>> {
        self.link.clone().filter(|link| link.is_open())
    }

    /// Returns a status without a connection, which keeps only the lists.
    pub(crate) fn disconnected(&self, state: ServiceState, reason: Option<Message>) -> Self {
        Self {
            state,
            reason,
            lists: self.lists.clone(),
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
