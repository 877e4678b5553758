//! Sorts what a server sends: to the call that it belongs to, to the handshake, or to the
//! connection's owner.

mod calls;
mod queue;
mod recipient;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};

use budget::{Account, Held};
use bytes::Bytes;
use model::api::LogSource;
use model::{Code, Message};
use net::{Fault, sized_work};
use parking_lot::Mutex;
use protocol::{Incoming, Json, Kind, Method, Object, Outcome, RpcError, salvage};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, timeout};

use self::calls::Calls;
pub use self::calls::{Audience, Party};
pub use self::queue::{Event, is_last};
use self::recipient::{Cause, Recipient, number, recipient};
use crate::log::LogSink;
use crate::pace::Pace;

/// The handshake numbers its requests from 0, and every later request has at least this id.
pub const FIRST_CALL_ID: u64 = 100;

const MOST_UNCLAIMED: usize = 256;
const MOST_CANCELLED: usize = 256;

/// Requests wait while the handshake lasts, and nobody is asked much before it is over.
const MOST_EARLY_REQUEST_BYTES: usize = 16 << 10;

/// A longer id of a cancelled request is not worth the memory.
const MOST_ID_BYTES: usize = 1024;

pub struct HandshakeReply {
    /// A server that could not read a request answers without its id.
    pub id: Option<u64>,
    pub outcome: Result<Json, RequestError>,
}

/// Why a request has no result.
#[derive(Debug)]
pub enum RequestError {
    /// The server answered with an error.
    Refused(RpcError),
    /// No answer came.
    Failed(Fault),
}

pub struct Inbox {
    pub log: Arc<dyn LogSink>,
    /// This is the service's.
    pub account: Account,
    /// The service said that a list changed. These are flags, so that no flood can crowd one out.
    pub list_changed: [Notify; 4],
    /// This counts the messages that have come.
    pub heard: AtomicU64,
    pace: Pace,
    _descriptors: Held,
    calls: Mutex<Calls>,
    handshake: Mutex<Option<mpsc::Sender<HandshakeReply>>>,
    unclaimed: mpsc::Sender<Incoming>,
    closed: watch::Sender<Option<Message>>,
    /// The ids of the latest requests that the service cancelled. They are kept here, since a
    /// cancellation may come before anyone has picked its request up, and need not seem to belong
    /// to the same call.
    cancelled: watch::Sender<VecDeque<Json>>,
}

impl Inbox {
    /// `descriptors` are those that the connection keeps open.
    pub fn new(
        log: Arc<dyn LogSink>,
        account: Account,
        descriptors: Held,
    ) -> (Arc<Self>, mpsc::Receiver<Incoming>) {
        let (unclaimed, receiver) = mpsc::channel(MOST_UNCLAIMED);
        let inbox = Self {
            log,
            account,
            pace: Pace::default(),
            _descriptors: descriptors,
            list_changed: Default::default(),
            heard: AtomicU64::default(),
            calls: Mutex::default(),
            handshake: Mutex::default(),
            unclaimed,
            closed: watch::Sender::default(),
            cancelled: watch::Sender::default(),
        };
        (Arc::new(inbox), receiver)
    }

    pub fn expect_handshake(&self) -> mpsc::Receiver<HandshakeReply> {
        let (sender, receiver) = mpsc::channel(16);
        *self.handshake.lock() = Some(sender);
        receiver
    }

    pub fn end_handshake(&self) {
        *self.handshake.lock() = None;
    }

    /// `stream` is the request on whose own response stream this came. Returns whether it was a
    /// reply. It waits while the message's recipient is far behind, and so slows the server down.
    pub async fn deliver(&self, text: &Bytes, stream: Option<u64>) -> bool {
        let may_be_json = matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
        let mut is_reply = false;
        if may_be_json {
            let own = text.clone();
            is_reply = match sized_work(text.len(), move || Incoming::parse(&own)).await {
                Ok(message) => self.deliver_message(message, text, stream).await,
                Err(error) => Box::pin(self.deliver_unparsed(text, stream, error)).await,
            };
        } else {
            self.stray(text);
        }
        self.pace
            .after_line(if is_reply { 0 } else { text.len() })
            .await;
        is_reply
    }

    /// Takes the two ends of a message that there was no room for.
    pub fn lose(&self, ends: &[u8], reason: Message) {
        self.log
            .note(Code::LogDropped.with_message("cause", reason.clone()));
        if let Some(id) = salvage::reply_id(ends) {
            self.fail(id, Fault::unknown(reason));
        }
    }

    pub fn deliver_reply(&self, request: u64, id: Json, outcome: Outcome) {
        if request < FIRST_CALL_ID {
            self.to_handshake(Some(request), outcome.map_err(RequestError::Refused));
        } else {
            self.end(request, Ok(Incoming::Reply { id, outcome }));
        }
    }

    pub fn fail(&self, id: u64, fault: Fault) {
        if id < FIRST_CALL_ID {
            self.to_handshake(Some(id), Err(RequestError::Failed(fault)));
        } else {
            self.end(id, Err(fault));
        }
    }

    /// No new call will be sent. Those in flight go on, which only makes sense when each has its
    /// own stream.
    pub fn retire(&self, cause: Message) {
        self.closed.send_if_modified(|closed| {
            let was_open = closed.is_none();
            if was_open {
                tracing::debug!(cause = ?cause.code, "the connection is closed");
                *closed = Some(cause);
            }
            was_open
        });
    }

    pub fn close(&self, cause: Message) {
        self.retire(cause.clone());
        for call in self.calls.lock().waiting.values_mut() {
            call.queue.push(Err(Fault::unknown(cause.clone())));
        }
    }

    pub fn cause(&self) -> Option<Message> {
        self.closed.borrow().clone()
    }

    pub async fn closed(&self) -> Message {
        let mut closed = self.closed.subscribe();
        let cause = closed
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|cause| cause.clone());
        cause.expect("the sender is ours, and we waited for a cause")
    }

    pub fn is_cancelled(&self, request: &Json) -> bool {
        self.cancelled.borrow().contains(request)
    }

    /// Returns once the service has cancelled this request.
    pub async fn cancelled(&self, request: &Json) {
        let _ = self
            .cancelled
            .subscribe()
            .wait_for(|ids| ids.contains(request))
            .await;
    }

    pub fn calls_in_flight(&self) -> usize {
        self.calls.lock().of_parties().count()
    }

    pub fn oldest_call(&self) -> Option<u64> {
        self.calls.lock().of_parties().map(|(id, _)| id).min()
    }

    pub fn has_call_of(&self, key: u64) -> bool {
        let calls = self.calls.lock();
        calls.of_parties().any(|(_, party)| party.key == Some(key))
    }

    pub fn audience(&self) -> Audience {
        self.calls.lock().audience()
    }

    pub fn lists_may_have_changed(&self) {
        self.list_changed.iter().for_each(Notify::notify_one);
    }

    /// What comes for the call counts against `account` until it is taken.
    pub fn open(&self, id: u64, party: Option<Party>, account: Account) -> Result<(), Fault> {
        let mut calls = self.calls.lock();
        if let Some(cause) = self.cause() {
            return Err(Fault::unsent(cause));
        }
        calls.add(id, party, account);
        self.pace.expect_reply();
        Ok(())
    }

    pub fn poll(&self, id: u64, context: &Context<'_>) -> Poll<Event> {
        match self.calls.lock().waiting.get_mut(&id) {
            Some(call) => call.queue.poll(context),
            None => Poll::Pending,
        }
    }

    /// The server still waits for an answer to each request that the caller did not pick up.
    pub fn forget(&self, id: u64, answered: bool) {
        let Some(queue) = self.calls.lock().remove(id, answered) else {
            return;
        };
        for request in queue.into_requests() {
            let _ = self.unclaimed.try_send(request);
        }
    }

    async fn deliver_message(&self, message: Incoming, text: &[u8], stream: Option<u64>) -> bool {
        self.heard.fetch_add(1, Relaxed);
        let Incoming::Reply { id, outcome } = message else {
            Box::pin(self.deliver_other(message, stream)).await;
            return false;
        };
        let is_null = id == Json::NULL;
        if let Some(request) = number(&id).or(stream.filter(|_| is_null)) {
            self.deliver_reply(request, id, outcome);
            return true;
        }
        match outcome {
            Err(error) if is_null => self.to_handshake(None, Err(RequestError::Refused(error))),
            _ => self.stray(text),
        }
        false
    }

    /// The text may be a batch, a message with a small fault, a broken reply, or no message at all.
    async fn deliver_unparsed(&self, text: &Bytes, stream: Option<u64>, error: RpcError) -> bool {
        let own = text.clone();
        let (is_repaired, messages) = sized_work(text.len(), move || salvage::messages(&own)).await;
        let is_read = !messages.is_empty();
        let mut has_reply = false;
        for (part, message) in messages {
            has_reply |= self.deliver_message(message, &part, stream).await;
            self.pace.after_line(0).await;
        }
        if is_read {
            if is_repaired {
                self.log.note(Code::LogRepaired.into());
            }
            return has_reply;
        }
        self.stray(text);
        let Some(id) = salvage::reply_id(text) else {
            return false;
        };
        let reason = Code::ReplyUnreadable.with("cause", error.message().unwrap_or_default());
        self.fail(id, Fault::unknown(reason));
        true
    }

    async fn deliver_other(&self, message: Incoming, stream: Option<u64>) {
        self.take_note(&message);
        let cause = || {
            let calls = self.calls.lock();
            match stream.and_then(|id| Some((id, calls.waiting.get(&id)?.party))) {
                Some((id, Some(_))) => Cause::Call(id),
                // The call has been given up, and its messages are nobody else's.
                None if stream >= Some(FIRST_CALL_ID) => Cause::Uncertain,
                _ => calls.cause(),
            }
        };
        let recipient = recipient(&message, cause);
        let is_request = matches!(message, Incoming::Request { .. });
        if is_request {
            tracing::debug!(?recipient, "the server sent a request");
        }
        let unclaimed = match recipient {
            Recipient::Call(id) => self.queue_for(id, message).await.filter(|_| is_request),
            Recipient::Owner => Some(message),
            Recipient::Nobody => None,
        };
        let Some(unclaimed) = unclaimed else { return };
        // During the handshake nobody takes these, so waiting for room would never end.
        if self.handshake.lock().is_none() {
            let _ = self.unclaimed.send(unclaimed).await;
        } else if is_request && unclaimed.size() <= MOST_EARLY_REQUEST_BYTES {
            let _ = self.unclaimed.try_send(unclaimed);
        }
    }

    /// Gives the message back if the call is gone or has no room.
    async fn queue_for(&self, id: u64, message: Incoming) -> Option<Incoming> {
        let hold_up = {
            let mut calls = self.calls.lock();
            let is_shared_by_keys = calls.is_shared_by_keys();
            let Some(call) = calls.waiting.get_mut(&id) else {
                return Some(message);
            };
            if let Some(refused) = call.queue.push(Ok(message)) {
                return Some(refused);
            }
            call.queue.hold_up(is_shared_by_keys)?
        };
        let began = Instant::now();
        let _ = timeout(hold_up.limit, hold_up.room).await;
        self.calls.lock().waiting.get_mut(&id)?.queue.held_up += began.elapsed();
        None
    }

    /// Does what a message means for the connection itself, whoever then gets it.
    fn take_note(&self, message: &Incoming) {
        match message {
            // A careless server uses an id again.
            Incoming::Request { id, .. } => self
                .cancelled
                .send_modify(|ids| ids.retain(|earlier| earlier != id)),
            Incoming::Notification { method, params } => match method {
                Method::LogMessage => self.log.push(LogSource::Mcp, &log_text(params)),
                Method::Cancelled => self.note_cancelled(params),
                _ => {
                    for kind in Kind::ALL {
                        if kind.change_method() == *method {
                            self.list_changed[kind as usize].notify_one();
                        }
                    }
                }
            },
            Incoming::Reply { .. } => {}
        }
    }

    fn note_cancelled(&self, params: &Object) {
        let Some(id) = params
            .get("requestId")
            .filter(|id| id.as_bytes().len() <= MOST_ID_BYTES)
        else {
            return;
        };
        self.cancelled.send_modify(|ids| {
            ids.truncate(MOST_CANCELLED - 1);
            ids.push_front(id.detached());
        });
    }

    fn end(&self, id: u64, last: Event) {
        if let Some(call) = self.calls.lock().waiting.get_mut(&id) {
            call.queue.push(last);
        }
    }

    fn to_handshake(&self, id: Option<u64>, outcome: Result<Json, RequestError>) {
        if let Some(handshake) = &*self.handshake.lock() {
            let _ = handshake.try_send(HandshakeReply { id, outcome });
        }
    }

    /// Logs text that is no message, such as a banner. The connection lives on.
    fn stray(&self, text: &[u8]) {
        if !text.trim_ascii().is_empty() {
            self.log.push(
                LogSource::Stdout,
                &system::printed_text(&text[..text.len().min(1 << 16)]),
            );
        }
    }
}

fn log_text(params: &Object) -> String {
    let data = params
        .text("data")
        .or_else(|| params.get("data").map(Json::to_string));
    format!(
        "[{}] {}",
        params.text("level").unwrap_or_default(),
        data.unwrap_or_default()
    )
}
