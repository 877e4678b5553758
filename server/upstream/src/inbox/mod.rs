//! Sorts what a server sends: to the call that it belongs to, to the handshake, or to the
//! connection's owner.

mod calls;
mod recipient;

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use model::api::LogSource;
use model::{Code, Message};
use net::Fault;
use parking_lot::Mutex;
use protocol::{Incoming, Json, Method, Object, Outcome, RpcError};
use tokio::sync::{Notify, mpsc, watch};

use self::calls::{Calls, MOST_QUEUED, Waiting};
pub use self::calls::{Event, is_last};
use self::recipient::{Cause, Recipient, is_list_change, number, recipient};
use crate::log::LogSink;

/// The handshake numbers its requests from 0, and every later request has at least this id.
pub const FIRST_CALL_ID: u64 = 100;

const MOST_CALLS_IN_FLIGHT: usize = 4096;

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
    /// The service said that a list changed. This is a flag, so that no flood can crowd it out.
    pub lists_changed: Notify,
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
    pub fn new(log: Arc<dyn LogSink>) -> (Arc<Self>, mpsc::Receiver<Incoming>) {
        let (unclaimed, receiver) = mpsc::channel(MOST_QUEUED);
        let inbox = Self {
            log,
            lists_changed: Notify::new(),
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

    /// `stream` is the request on whose own response stream this came. Returns whether it was a
    /// reply.
    pub fn deliver(&self, text: &Bytes, stream: Option<u64>) -> bool {
        let repaired = |_| Incoming::parse(&String::from_utf8_lossy(text).into_owned().into());
        match Incoming::parse(text).or_else(repaired) {
            Ok(Incoming::Reply { id, outcome }) => {
                let is_null = id == Json::NULL;
                if let Some(request) = number(&id).or(stream.filter(|_| is_null)) {
                    self.deliver_reply(request, id, outcome);
                    return true;
                }
                match outcome {
                    Err(error) if is_null => {
                        self.to_handshake(None, Err(RequestError::Refused(error)))
                    }
                    _ => self.stray(text),
                }
            }
            Ok(message) => self.deliver_other(message, stream),
            Err(_) => self.stray(text),
        }
        false
    }

    pub fn deliver_reply(&self, request: u64, id: Json, outcome: Outcome) {
        if request < FIRST_CALL_ID {
            self.to_handshake(Some(request), outcome.map_err(RequestError::Refused));
        } else {
            self.push(request, Ok(Incoming::Reply { id, outcome }));
        }
    }

    pub fn fail(&self, id: u64, fault: Fault) {
        if id < FIRST_CALL_ID {
            self.to_handshake(Some(id), Err(RequestError::Failed(fault)));
        } else {
            self.push(id, Err(fault));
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
            call.push(Err(Fault::unknown(cause.clone())));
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
        self.calls.lock().of_callers().count()
    }

    pub fn open(&self, id: u64, caller: Option<u64>) -> Result<(), Fault> {
        let mut calls = self.calls.lock();
        if let Some(cause) = self.cause() {
            return Err(Fault::unsent(cause));
        }
        if calls.waiting.len() >= MOST_CALLS_IN_FLIGHT {
            return Err(Fault::unsent(Code::Busy.with("most", MOST_CALLS_IN_FLIGHT)));
        }
        let waiting = Waiting {
            caller,
            ..Waiting::default()
        };
        calls.waiting.insert(id, waiting);
        Ok(())
    }

    pub fn poll(&self, id: u64, context: &Context<'_>) -> Poll<Event> {
        let mut calls = self.calls.lock();
        let Some(call) = calls.waiting.get_mut(&id) else {
            return Poll::Pending;
        };
        let event = call.events.pop_front();
        if event.is_none() {
            call.waker = Some(context.waker().clone());
        }
        event.map_or(Poll::Pending, Poll::Ready)
    }

    pub fn forget(&self, id: u64, answered: bool) {
        self.calls.lock().remove(id, answered);
    }

    fn deliver_other(&self, message: Incoming, stream: Option<u64>) {
        self.take_note(&message);
        let cause = || match stream {
            Some(id @ FIRST_CALL_ID..) => Cause::Call(id),
            _ => self.calls.lock().cause(),
        };
        let recipient = recipient(&message, cause);
        if let Incoming::Request { .. } = message {
            tracing::debug!(?recipient, "the server sent a request");
        }
        match recipient {
            Recipient::Call(id) => self.push(id, Ok(message)),
            Recipient::Owner => {
                if self.unclaimed.try_send(message).is_err() {
                    tracing::debug!("dropped a message that belongs to no call");
                }
            }
            Recipient::Nobody => {}
        }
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
                _ if is_list_change(method) => self.lists_changed.notify_one(),
                _ => {}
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
            ids.truncate(MOST_QUEUED - 1);
            ids.push_front(id.detached());
        });
    }

    fn push(&self, id: u64, event: Event) {
        if let Some(call) = self.calls.lock().waiting.get_mut(&id) {
            call.push(event);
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
                &String::from_utf8_lossy(&text[..text.len().min(1 << 16)]),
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
