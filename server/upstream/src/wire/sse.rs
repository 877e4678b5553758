//! The HTTP+SSE transport of 2024-11-05: one stream brings every reply, and names the URL to post
//! to.

use std::sync::Arc;

use http::{HeaderMap, StatusCode};
use model::{Code, Message};
use net::{Events, Fault};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::endpoint::{Endpoint, events, refusal};
use super::outgoing::Outgoing;
use crate::inbox::Inbox;
use crate::target::Remote;

pub struct Sse {
    pub endpoint: Endpoint,
    messages: Url,
    pub inbox: Arc<Inbox>,
    reader: AbortOnDropHandle<()>,
}

impl Sse {
    pub async fn open(remote: &Remote, inbox: Arc<Inbox>) -> Result<Arc<Self>, Message> {
        let endpoint = Endpoint::new(remote)?;
        let announced = async {
            let response = endpoint
                .listen(HeaderMap::new())
                .await
                .map_err(|fault| fault.reason)?;
            let mut events = events(response, &inbox).await?;
            loop {
                let event = events.next().await?;
                if event.event.as_deref() == Some("endpoint") {
                    return Ok::<_, Message>((event.data.unwrap_or_default(), events));
                }
            }
        };
        let silent = |_| Code::CallTimeout.with("seconds", remote.timeout.as_secs_f64());
        let (path, events) = timeout(remote.timeout, announced).await.map_err(silent)??;
        let messages = remote
            .url
            .join(path.trim())
            .ok()
            .filter(|url| url.origin() == remote.url.origin());
        let messages = messages.ok_or(Code::ForeignEndpoint)?;
        let reader = AbortOnDropHandle::new(tokio::spawn(read(events, inbox.clone())));
        Ok(Arc::new(Self {
            endpoint,
            messages,
            inbox,
            reader,
        }))
    }

    pub async fn post(self: Arc<Self>, outgoing: Outgoing) {
        let sent = self
            .endpoint
            .post(&self.messages, HeaderMap::new(), outgoing.body);
        let fault = match sent.await {
            // Reading the body to its end lets the connection be used again.
            Ok(response) if response.status().is_success() => {
                let _ = net::read_body(response, &self.inbox.account).await;
                return;
            }
            Ok(response) if response.status() == StatusCode::NOT_FOUND => {
                self.inbox.retire(Code::SessionLost.into());
                Fault::unsent(Code::SessionLost)
            }
            Ok(response) => Fault {
                may_have_run: response.status().is_server_error(),
                reason: refusal(response, &self.inbox).await,
            },
            Err(fault) => fault,
        };
        if let Some(id) = outgoing.id {
            self.inbox.fail(id, fault);
        }
    }

    pub fn close(&self) {
        self.reader.abort();
        self.inbox.close(Code::Stopped.into());
    }
}

async fn read(mut events: Events, inbox: Arc<Inbox>) {
    loop {
        match events.next().await {
            Ok(event) if event.event.as_deref().is_none_or(|name| name == "message") => {
                let message = event.data.unwrap_or_default().into();
                inbox.deliver(&message, None).await;
            }
            Ok(_) => {}
            Err(cause) => return inbox.close(cause),
        }
    }
}
