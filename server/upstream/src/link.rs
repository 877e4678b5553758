//! One open connection to a server, on which requests are made.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use budget::Account;
use http::{HeaderMap, HeaderValue};
use model::{Code, Message, Transport};
use net::{Fault, sized_work};
use parking_lot::Mutex;
use protocol::headers::{self, MirroredArgument};
use protocol::{
    Abilities, Era, Incoming, Json, Kind, LogLevel, MODERN, Method, Object, Outcome,
    TASKS_EXTENSION, Version, meta, notification, reply, request,
};
use rmcp::model::ServerPeerInfo;
use tokio::sync::Notify;

use crate::deadline::within;
use crate::inbox::{Audience, Event, FIRST_CALL_ID, Inbox, Party, RequestError, is_last};
use crate::target::ClientInfo;
use crate::wire::{Outgoing, Sending, Wire};

const SET_LEVEL_WITHIN: Duration = Duration::from_secs(5);
const MOST_NOTES: usize = 100;

pub struct Link {
    pub peer: ServerPeerInfo,
    pub version: Version,
    pub era: Era,
    pub transport: Transport,
    /// The server can run a call as a task.
    pub has_tasks: bool,
    /// This is notified when a client's call is cancelled or times out, so that the server is checked.
    pub given_up: Notify,
    wire: Arc<Wire>,
    inbox: Arc<Inbox>,
    /// The most detailed [`LogLevel`] that a legacy server has been asked for.
    log_level: AtomicU8,
    abilities: Abilities,
    client_info: Json,
    next_id: AtomicU64,
    noted: Mutex<HashSet<String>>,
}

/// How a caller's request differs from one of the console's own.
#[derive(Default)]
pub struct Origin<'a> {
    pub party: Option<Party>,
    /// What comes for the call counts against this, or else against the service's.
    pub account: Option<&'a Account>,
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
    is_of_client: bool,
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
        inbox.end_handshake();
        let version = Version::parse(peer.protocol_version.as_str());
        let version = version.expect("the handshake agrees only on a known version");
        let offers = &peer.capabilities;
        let mut extensions = offers.extensions.iter().flatten();
        let has_tasks = match version.era() {
            Era::Legacy => offers.extra.contains_key("tasks"),
            Era::Modern => extensions.any(|(name, _)| name == TASKS_EXTENSION),
        };
        Self {
            version,
            era: version.era(),
            has_tasks,
            given_up: Notify::new(),
            noted: Mutex::default(),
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

    pub async fn start(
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
            let mut abilities = self.abilities;
            // The console can answer for a client, but cannot show an app for it.
            if origin.party.is_some() {
                abilities.remove(Abilities::APPS);
            }
            let capabilities = (abilities | origin.abilities).capabilities(Era::Modern);
            own.set(meta::VERSION, Json::of(MODERN));
            own.set(meta::CLIENT, self.client_info.clone());
            own.set(meta::CAPABILITIES, Json::of(&capabilities));
        }
        let mut headers = HeaderMap::new();
        if self.is_modern_http() {
            headers = headers::encoded(headers::mirrored(method, params, origin.mirrored));
            headers.insert(headers::VERSION, HeaderValue::from_static(MODERN));
        }
        let mut sent = params.clone();
        if !own.is_empty() {
            sent.set("_meta", own.to_json());
        }
        let own_method = method.clone();
        let body = sized_work(sent.size(), move || {
            request(&Json::of(&id), &own_method, &sent)
        })
        .await;

        let account = origin.account.unwrap_or(self.account());
        self.inbox.open(id, origin.party, account.clone())?;
        // Until the request is sent, dropping the call has nothing to cancel.
        let mut call = Call {
            link: self.clone(),
            id,
            over: true,
            is_of_client: origin.party.is_some(),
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
        let started = self.start(method, params, Origin::default()).await;
        let mut call = started.map_err(RequestError::Failed)?;
        let Ok(result) = within(limit, call.result()).await else {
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

    /// This is notified when the server says that this list has changed.
    pub fn list_changed(&self, kind: Kind) -> &Notify {
        &self.inbox.list_changed[kind as usize]
    }

    pub fn lists_may_have_changed(&self) {
        self.inbox.lists_may_have_changed();
    }

    /// Returns how many messages have come from the server.
    pub fn heard(&self) -> u64 {
        self.inbox.heard.load(Relaxed)
    }

    pub fn audience(&self) -> Audience {
        self.inbox.audience()
    }

    pub fn was_redirected(&self) -> bool {
        match &*self.wire {
            Wire::Stdio(_) => false,
            Wire::Streamable(http) => http.endpoint.was_redirected(),
            Wire::Sse(sse) => sse.endpoint.was_redirected(),
        }
    }

    pub fn has_call_of(&self, key: u64) -> bool {
        self.inbox.has_call_of(key)
    }

    /// Whether the server cannot tell this connection from any other, and so keeps nothing for it.
    pub fn is_stateless(&self) -> bool {
        matches!(&*self.wire, Wire::Streamable(http) if !http.has_session())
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

    /// Returns the id of the call that has been in flight the longest.
    pub fn oldest_call(&self) -> Option<u64> {
        self.inbox.oldest_call()
    }

    pub fn pid(&self) -> Option<u32> {
        self.wire.pid()
    }

    /// Logs a line, unless this connection has logged it before. Lists are read again and again.
    pub fn note_once(&self, note: Message) {
        let mut noted = self.noted.lock();
        if noted.len() < MOST_NOTES && noted.insert(self.inbox.log.excerpt(&note.to_string(), 300))
        {
            self.inbox.log.note(note);
        }
    }

    pub fn account(&self) -> &Account {
        &self.inbox.account
    }

    pub(crate) fn is_modern_http(&self) -> bool {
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
        if !self.over && self.is_of_client {
            self.link.given_up.notify_one();
        }
        // In modern HTTP, hanging up is the cancellation.
        if !self.over && !self.link.is_modern_http() && self.link.is_open() {
            let params = Object::default().with("requestId", Json::of(&self.id));
            self.link.notify(&Method::Cancelled, &params);
        }
    }
}
