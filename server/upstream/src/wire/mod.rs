//! The three transports. Each carries undecoded messages; rmcp's own would drop the fields that it
//! does not know.

mod endpoint;
mod outgoing;
mod output;
mod sse;
mod stdio;
mod streamable;

use std::sync::Arc;
use std::time::Duration;

use budget::Resource;
use bytes::Bytes;
use model::{Message, Transport};
use net::Fault;
use process::Reaper;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

pub use self::endpoint::Endpoint;
pub use self::outgoing::Outgoing;
use self::sse::Sse;
use self::stdio::Stdio;
use self::streamable::Streamable;
use crate::inbox::Inbox;
use crate::target::Target;

/// A service has nothing to do for a notification or a reply but take it.
const NOTIFY_WITHIN: Duration = Duration::from_secs(7);

pub enum Wire {
    Stdio(Stdio),
    Streamable(Arc<Streamable>),
    Sse(Arc<Sse>),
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
                Self::Stdio(Stdio::start(command, inbox, reaper).await?)
            }
            (Target::Remote(remote), Transport::Sse) => Self::Sse(Sse::open(remote, inbox).await?),
            (Target::Remote(remote), _) => Self::Streamable(Streamable::new(remote, inbox)?),
        })
    }

    pub fn send(&self, outgoing: Outgoing) -> Result<Sending, Fault> {
        match self {
            Self::Stdio(stdio) => stdio.send(outgoing.body).map(|()| None),
            Self::Streamable(http) => {
                exchange(&http.inbox, outgoing.id, http.clone().post(outgoing))
            }
            Self::Sse(sse) => exchange(&sse.inbox, outgoing.id, sse.clone().post(outgoing)),
        }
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

/// Each exchange takes a socket. A request's ends with its call, and any other at a deadline.
fn exchange(
    inbox: &Inbox,
    request: Option<u64>,
    posting: impl Future<Output = ()> + Send + 'static,
) -> Result<Sending, Fault> {
    let socket = inbox.account.take(Resource::ServiceSockets, 1);
    let socket = socket.map_err(Fault::unsent)?;
    let exchanging = async move {
        let _socket = socket;
        match request {
            Some(_) => posting.await,
            None => _ = timeout(NOTIFY_WITHIN, posting).await,
        }
    };
    let task = tokio::spawn(exchanging.in_current_span());
    Ok(Some(AbortOnDropHandle::new(task)))
}
