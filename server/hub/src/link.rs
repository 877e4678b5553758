//! One open connection to a service, on which requests are made.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use model::{Code, Transport};
use rmcp::model::ServerPeerInfo;
use serde_json::json;
use tokio::time::timeout;

use crate::Abilities;
use crate::inbox::{Event, FIRST_CALL_ID, Inbox};
use crate::launch::Launch;
use crate::protocol::headers::{self, MirroredArgument};
use crate::protocol::{Incoming, Json, MODERN, Object, meta, notification, request};
use crate::wire::{Outgoing, Sending, Wire};
use net::Fault;

pub const MOST_CALLS_IN_FLIGHT: usize = 4096;

pub struct Link {
    pub wire: Arc<Wire>,
    pub inbox: Arc<Inbox>,
    pub peer: ServerPeerInfo,
    pub modern: bool,
    pub transport: Transport,
    /// The most detailed log level that a legacy service has been asked for.
    pub log_level: AtomicUsize,
    pub abilities: Abilities,
    client_info: Json,
    next_id: AtomicU64,
}

/// How a request differs from one of the console's own.
#[derive(Default)]
pub struct Origin<'a> {
    pub caller: Option<u64>,
    pub meta: Object,
    pub abilities: Option<Abilities>,
    pub wants_progress: bool,
    pub mirrored: &'a [MirroredArgument],
}

/// A request in flight. Dropping it before its reply cancels it.
pub struct Call {
    link: Arc<Link>,
    id: u64,
    over: bool,
    sending: Sending,
}

impl Link {
    pub fn new(
        wire: Arc<Wire>,
        inbox: Arc<Inbox>,
        peer: ServerPeerInfo,
        transport: Transport,
        launch: &Launch,
    ) -> Self {
        Self {
            modern: peer.protocol_version.as_str() >= MODERN,
            log_level: AtomicUsize::new(usize::MAX),
            abilities: launch.abilities,
            client_info: Json::of(
                &json!({"name": launch.client_name, "version": launch.client_version}),
            ),
            next_id: AtomicU64::new(FIRST_CALL_ID),
            wire,
            inbox,
            peer,
            transport,
        }
    }

    pub fn start(
        self: &Arc<Self>,
        method: &str,
        params: &Object,
        origin: Origin<'_>,
    ) -> Result<Call, Fault> {
        let id = self.next_id.fetch_add(1, Relaxed);
        let Origin {
            caller,
            meta: mut extra,
            abilities,
            wants_progress,
            mirrored,
        } = origin;
        let mut headers = http::HeaderMap::new();
        if wants_progress {
            extra.set("progressToken", Json::of(&id));
        }
        if self.modern {
            extra.set(meta::VERSION, Json::of(MODERN));
            extra.set(meta::CLIENT, self.client_info.clone());
            extra.set(
                meta::CAPABILITIES,
                Json::of(&abilities.unwrap_or(self.abilities).capabilities(true)),
            );
            if self.transport == Transport::StreamableHttp {
                headers = headers::encoded(headers::mirrored(method, params, mirrored));
                headers.insert(headers::VERSION, http::HeaderValue::from_static(MODERN));
            }
        }
        let body = if extra.is_empty() {
            request(&Json::of(&id), method, params)
        } else {
            request(
                &Json::of(&id),
                method,
                &params.clone().with("_meta", extra.to_json()),
            )
        };

        self.inbox.open(id, caller, MOST_CALLS_IN_FLIGHT)?;
        let mut call = Call {
            link: self.clone(),
            id,
            over: true,
            sending: None,
        };
        call.sending = self.wire.send(Outgoing {
            body,
            id: Some(id),
            headers,
        })?;
        call.over = false;
        Ok(call)
    }

    /// One of the console's own requests: its result, or the service's error object.
    pub async fn ask(
        self: &Arc<Self>,
        method: &str,
        params: &Object,
        limit: Duration,
    ) -> Result<Result<Json, Json>, Fault> {
        let mut call = self.start(method, params, Origin::default())?;
        let silent = |_| Fault::unknown(Code::CallTimeout.with("seconds", limit.as_secs_f64()));
        timeout(limit, call.outcome()).await.map_err(silent)?
    }
}

impl Call {
    pub async fn next(&mut self) -> Result<Incoming, Fault> {
        let event = std::future::poll_fn(|context| self.link.inbox.poll(self.id, context)).await;
        self.over |= matches!(
            event,
            Event::Failed(_) | Event::Message(Incoming::Reply { .. })
        );
        match event {
            Event::Message(message) => Ok(message),
            Event::Failed(fault) => Err(fault),
        }
    }

    pub async fn outcome(&mut self) -> Result<Result<Json, Json>, Fault> {
        loop {
            if let Incoming::Reply { outcome, .. } = self.next().await? {
                return Ok(outcome);
            }
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.link.inbox.forget(self.id, self.over);
        // In modern HTTP, hanging up is the cancellation.
        let hangs_up = self.link.modern && self.link.transport == Transport::StreamableHttp;
        if !self.over && !hangs_up && self.link.inbox.cause().is_none() {
            let params = Object::default().with("requestId", Json::of(&self.id));
            self.link
                .wire
                .post(notification("notifications/cancelled", &params));
        }
    }
}
