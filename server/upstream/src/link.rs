//! One open connection to a server, on which requests are made.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use model::{Code, Message, Transport};
use net::Fault;
use protocol::headers::{self, MirroredArgument};
use protocol::{
    Abilities, Era, Incoming, Json, LogLevel, MODERN, Method, Object, Outcome, meta, notification,
    reply, request,
};
use rmcp::model::ServerPeerInfo;
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::inbox::{Event, FIRST_CALL_ID, Inbox, RequestError, is_last};
use crate::log::LogSink;
use crate::target::ClientInfo;
use crate::wire::{Outgoing, Sending, Wire};

const SET_LEVEL_WITHIN: Duration = Duration::from_secs(5);

pub struct Link {
    pub peer: ServerPeerInfo,
    pub era: Era,
    pub transport: Transport,
    wire: Arc<Wire>,
    inbox: Arc<Inbox>,
    /// The most detailed [`LogLevel`] that a legacy server has been asked for.
    log_level: AtomicU8,
    abilities: Abilities,
    client_info: Json,
    next_id: AtomicU64,
}

/// How a caller's request differs from one of the console's own.
#[derive(Default)]
pub struct Origin<'a> {
    pub caller: Option<u64>,
    pub meta: Object,
    /// A modern server is told of these besides the console's own.
    pub abilities: Abilities,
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
    pub(crate) fn new(
        wire: Arc<Wire>,
        inbox: Arc<Inbox>,
        peer: ServerPeerInfo,
        transport: Transport,
        client: &ClientInfo,
    ) -> Self {
        Self {
            era: Era::of_version(peer.protocol_version.as_str()),
            log_level: AtomicU8::new(u8::MAX),
            abilities: client.abilities,
            client_info: Json::of(&client.implementation),
            next_id: AtomicU64::new(FIRST_CALL_ID),
            wire,
            inbox,
            peer,
            transport,
        }
    }

    pub fn start(
        self: &Arc<Self>,
        method: &Method,
        params: &Object,
        origin: Origin<'_>,
    ) -> Result<Call, Fault> {
        let id = self.next_id.fetch_add(1, Relaxed);
        let mut own = origin.meta;
        if origin.wants_progress {
            own.set("progressToken", Json::of(&id));
        }
        if self.era == Era::Modern {
            let capabilities = (self.abilities | origin.abilities).capabilities(Era::Modern);
            own.set(meta::VERSION, Json::of(MODERN));
            own.set(meta::CLIENT, self.client_info.clone());
            own.set(meta::CAPABILITIES, Json::of(&capabilities));
        }
        let mut headers = HeaderMap::new();
        if self.is_modern_http() {
            headers = headers::encoded(headers::mirrored(method, params, origin.mirrored));
            headers.insert(headers::VERSION, HeaderValue::from_static(MODERN));
        }
        let body = if own.is_empty() {
            request(&Json::of(&id), method, params)
        } else {
            let params = params.clone().with("_meta", own.to_json());
            request(&Json::of(&id), method, &params)
        };

        self.inbox.open(id, origin.caller)?;
        // Until the request is sent, dropping the call has nothing to cancel.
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
        tracing::debug!(id, %method, "sent a request");
        Ok(call)
    }

    /// Makes one of the console's own requests.
    pub async fn ask(
        self: &Arc<Self>,
        method: &Method,
        params: &Object,
        limit: Duration,
    ) -> Result<Json, RequestError> {
        let started = self.start(method, params, Origin::default());
        let mut call = started.map_err(RequestError::Failed)?;
        let Ok(result) = timeout(limit, call.result()).await else {
            let silent = Code::CallTimeout.with("seconds", limit.as_secs_f64());
            return Err(RequestError::Failed(Fault::unknown(silent)));
        };
        result
    }

    /// Asks a legacy server to log at this level, unless it already logs as much.
    pub async fn want_log_level(self: &Arc<Self>, level: LogLevel) {
        if self.peer.capabilities.logging.is_none() {
            return;
        }
        let earlier = self.log_level.fetch_min(level as u8, Relaxed);
        if earlier > level as u8 {
            let params = Object::default().with("level", Json::of(&level));
            let _ = Box::pin(self.ask(&Method::SetLogLevel, &params, SET_LEVEL_WITHIN)).await;
        }
    }

    pub fn notify(&self, method: &Method, params: &Object) {
        self.wire.post(notification(method, params));
    }

    /// Answers a request of the server's, unless it has cancelled that request.
    pub fn reply(&self, request: &Json, outcome: &Outcome) {
        if !self.is_cancelled(request) {
            self.wire.post(reply(request, outcome));
        }
    }

    pub fn is_cancelled(&self, request: &Json) -> bool {
        self.inbox.is_cancelled(request)
    }

    /// Returns once the server has cancelled this request.
    pub async fn cancelled(&self, request: &Json) {
        self.inbox.cancelled(request).await;
    }

    /// Follows the stream that legacy streamable HTTP has for what belongs to no request. The other
    /// transports need none, and return at once.
    pub async fn follow_stream(&self) {
        if let Wire::Streamable(http) = &*self.wire {
            http.clone().listen().await;
        }
    }

    /// This is notified when the server says that a list has changed.
    pub fn lists_changed(&self) -> &Notify {
        &self.inbox.lists_changed
    }

    pub fn is_open(&self) -> bool {
        self.why_closed().is_none()
    }

    pub fn why_closed(&self) -> Option<Message> {
        self.inbox.cause()
    }

    /// Waits for the connection to end, and returns why it did.
    pub async fn closed(&self) -> Message {
        self.inbox.closed().await
    }

    pub fn calls_in_flight(&self) -> usize {
        self.inbox.calls_in_flight()
    }

    pub fn pid(&self) -> Option<u32> {
        self.wire.pid()
    }

    pub(crate) fn log(&self) -> &dyn LogSink {
        &*self.inbox.log
    }

    fn is_modern_http(&self) -> bool {
        self.era == Era::Modern && self.transport == Transport::StreamableHttp
    }
}

impl Call {
    pub async fn next(&mut self) -> Event {
        let event = std::future::poll_fn(|context| self.link.inbox.poll(self.id, context)).await;
        self.over |= is_last(&event);
        event
    }

    /// Waits for the reply, and passes over whatever comes before it.
    pub async fn result(&mut self) -> Result<Json, RequestError> {
        loop {
            if let Incoming::Reply { outcome, .. } =
                self.next().await.map_err(RequestError::Failed)?
            {
                return outcome.map_err(RequestError::Refused);
            }
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.link.inbox.forget(self.id, self.over);
        // In modern HTTP, hanging up is the cancellation.
        if !self.over && !self.link.is_modern_http() && self.link.is_open() {
            let params = Object::default().with("requestId", Json::of(&self.id));
            self.link.notify(&Method::Cancelled, &params);
        }
    }
}
