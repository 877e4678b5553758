//! The three transports. Each carries undecoded messages; rmcp's own would drop the fields that it does not know.

mod endpoint;
mod process;
pub mod reaper;
mod sse;
mod stdio;
mod streamable;

use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use model::{Message, Transport};
use tokio_util::task::AbortOnDropHandle;

use self::reaper::Reaper;
use crate::inbox::Inbox;
use crate::launch::Target;
use net::Fault;

pub enum Wire {
    Stdio(stdio::Stdio),
    Streamable(Arc<streamable::Streamable>),
    Sse(Arc<sse::Sse>),
}

pub struct Outgoing {
    pub body: Bytes,
    /// Set for a request; its failure is reported to the inbox under this id.
    pub id: Option<u64>,
    /// For streamable HTTP only.
    pub headers: HeaderMap,
}

impl From<Bytes> for Outgoing {
    fn from(body: Bytes) -> Self {
        Self {
            body,
            id: None,
            headers: HeaderMap::new(),
        }
    }
}

/// The HTTP exchange of one message. Dropping it hangs up.
pub type Sending = Option<AbortOnDropHandle<()>>;

impl Wire {
    pub async fn open(
        target: &Target,
        transport: Transport,
        inbox: Arc<Inbox>,
        reaper: Option<Reaper>,
    ) -> Result<Self, Message> {
        Ok(match (target, transport) {
            (Target::Command(command), _) => {
                Self::Stdio(stdio::Stdio::start(command, inbox, reaper)?)
            }
            (Target::Remote(remote), Transport::Sse) => {
                Self::Sse(sse::Sse::open(remote, inbox).await?)
            }
            (Target::Remote(remote), _) => {
                Self::Streamable(streamable::Streamable::new(remote, inbox)?)
            }
        })
    }

    pub fn send(&self, outgoing: Outgoing) -> Result<Sending, Fault> {
        let task = match self {
            Self::Stdio(stdio) => return stdio.send(outgoing.body).map(|()| None),
            Self::Streamable(http) => tokio::spawn(http.clone().post(outgoing)),
            Self::Sse(sse) => tokio::spawn(sse.clone().post(outgoing)),
        };
        Ok(Some(AbortOnDropHandle::new(task)))
    }

    /// Sends a notification or a reply without waiting for it to arrive.
    pub fn post(&self, body: Bytes) {
        if let Ok(Some(sending)) = self.send(body.into()) {
            sending.detach();
        }
    }

    pub fn pid(&self) -> Option<u32> {
        if let Self::Stdio(stdio) = self {
            Some(stdio.pid)
        } else {
            None
        }
    }

    /// Returns once no process of the service is left, or its session has been ended.
    pub async fn close(&self) {
        match self {
            Self::Stdio(stdio) => stdio.close().await,
            Self::Streamable(http) => http.close().await,
            Self::Sse(sse) => sse.close(),
        }
    }
}
