//! Sorts what a service sends: to the call that it belongs to, to the handshake, or to the service's supervisor.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use bytes::Bytes;
use model::Message;
use model::api::LogSource;
use net::Fault;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};

use crate::abilities::LIST_ROOTS;
use crate::log::Log;
use crate::protocol::{Incoming, Json, Object, meta};

/// rmcp numbers the handshake's requests from 0; ours start well above.
pub const FIRST_CALL_ID: u64 = 100;

/// Beyond this, a caller that does not keep up loses notifications, never its reply.
const MOST_QUEUED: usize = 256;

/// A longer id of a cancelled request is not worth the memory.
const MOST_ID_BYTES: usize = 1024;

/// How long a cancelled call may go on working, and so be the cause of a request.
const CANCELLED_LINGERS: Duration = Duration::from_secs(60);

pub enum Event {
    Message(Incoming),
    Failed(Fault),
}

pub struct Inbox {
    pub log: Arc<Log>,
    /// The service said that a list changed. A flag, so that no flood can crowd it out.
    pub lists_changed: Notify,
    calls: Mutex<Calls>,
    handshake: Mutex<Option<mpsc::Sender<Result<Bytes, Fault>>>>,
    unclaimed: mpsc::Sender<Incoming>,
    closed: watch::Sender<Option<Message>>,
    /// The ids of the latest requests that the service cancelled. They are kept here, since a cancellation may come
    /// before anyone has picked its request up, and need not seem to belong to the same call.
    cancelled: watch::Sender<VecDeque<Json>>,
}

#[derive(Default)]
struct Calls {
    waiting: HashMap<u64, Waiting>,
    /// Who last gave up on a call, and when; no caller if several did.
    cancelled: Option<(Option<u64>, Instant)>,
}

struct Waiting {
    /// `None` for the console's own requests.
    caller: Option<u64>,
    events: VecDeque<Event>,
    waker: Option<Waker>,
}

impl Inbox {
    pub fn new(log: Arc<Log>) -> (Arc<Self>, mpsc::Receiver<Incoming>) {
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

    pub fn expect_handshake(&self) -> mpsc::Receiver<Result<Bytes, Fault>> {
        let (sender, receiver) = mpsc::channel(16);
        *self.handshake.lock() = Some(sender);
        receiver
    }

    /// `stream` is the request on whose own response stream this came. Returns whether it was a reply.
    pub fn deliver(&self, text: &Bytes, stream: Option<u64>) -> bool {
        let repaired = || Incoming::parse(&String::from_utf8_lossy(text).into_owned().into());
        let message = match Incoming::parse(text).or_else(|_| repaired()) {
            Ok(Incoming::Reply { id, outcome }) => {
                let known = number(&id).or(stream.filter(|_| id == Json::NULL));
                match known {
                    Some(known @ FIRST_CALL_ID..) => {
                        self.push(known, Event::Message(Incoming::Reply { id, outcome }))
                    }
                    Some(_) => self.to_handshake(Ok(text.clone())),
                    None if id == Json::NULL && outcome.is_err() => {
                        self.to_handshake(Ok(text.clone()))
                    }
                    None => self.stray(text),
                }
                return known.is_some();
            }
            Ok(message) => message,
            Err(_) => {
                self.stray(text);
                return false;
            }
        };
        if let Incoming::Request { id, .. } = &message {
            // A careless service uses an id again.
            self.cancelled
                .send_modify(|ids| ids.retain(|earlier| earlier != id));
        }
        match self.claimant(&message, stream) {
            Claim::Call(id) => self.push(id, Event::Message(message)),
            Claim::Supervisor => drop(self.unclaimed.try_send(message)),
            Claim::Nobody => {}
        }
        false
    }

    pub fn fail(&self, id: u64, fault: Fault) {
        if id < FIRST_CALL_ID {
            self.to_handshake(Err(fault))
        } else {
            self.push(id, Event::Failed(fault))
        }
    }

    /// No new call will be sent. Those in flight go on, which only makes sense when each has its own stream.
    pub fn retire(&self, cause: Message) {
        self.closed
            .send_if_modified(|closed| closed.is_none() && closed.replace(cause).is_none());
    }

    pub fn close(&self, cause: Message) {
        self.retire(cause.clone());
        for call in self.calls.lock().waiting.values_mut() {
            call.push(Event::Failed(Fault::unknown(cause.clone())));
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
        self.calls
            .lock()
            .waiting
            .values()
            .filter(|call| call.caller.is_some())
            .count()
    }

    pub fn open(&self, id: u64, caller: Option<u64>, most: usize) -> Result<(), Fault> {
        let mut calls = self.calls.lock();
        if let Some(cause) = self.cause() {
            return Err(Fault::unsent(cause));
        }
        if calls.waiting.len() >= most {
            return Err(Fault::unsent(model::Code::Busy.with("most", most)));
        }
        calls.waiting.insert(
            id,
            Waiting {
                caller,
                events: VecDeque::new(),
                waker: None,
            },
        );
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
        let mut calls = self.calls.lock();
        if let Some(Waiting {
            caller: Some(caller),
            ..
        }) = calls.waiting.remove(&id).filter(|_| !answered)
        {
            let only_one = calls
                .lingering()
                .is_none_or(|earlier| earlier == Some(caller));
            calls.cancelled = Some((only_one.then_some(caller), Instant::now()));
        }
    }

    fn claimant(&self, message: &Incoming, stream: Option<u64>) -> Claim {
        let by_id = |id: Option<Json>| {
            id.as_ref()
                .and_then(number)
                .map_or(Claim::Nobody, Claim::Call)
        };
        let certain = || {
            stream
                .filter(|id| *id >= FIRST_CALL_ID)
                .or_else(|| self.calls.lock().certain_cause())
        };
        match message {
            // A service keeps its roots for every client, so they are never one agent's to give.
            Incoming::Request { method, .. } if method == "ping" || method == LIST_ROOTS => {
                Claim::Supervisor
            }
            Incoming::Notification { method, params } => {
                match method.trim_start_matches("notifications/") {
                    "progress" => by_id(params.get("progressToken").cloned()),
                    "subscriptions/acknowledged" => by_id(
                        params
                            .object("_meta")
                            .and_then(|found| found.get(meta::SUBSCRIPTION).cloned()),
                    ),
                    "message" => {
                        self.log.push(LogSource::Mcp, &log_text(params));
                        // While calls are running, a line that is not surely one caller's may be any caller's.
                        let unclaimed = || {
                            if self.calls_in_flight() == 0 {
                                Claim::Supervisor
                            } else {
                                Claim::Nobody
                            }
                        };
                        certain().map_or_else(unclaimed, Claim::Call)
                    }
                    changed if changed.ends_with("/list_changed") => {
                        self.lists_changed.notify_one();
                        Claim::Nobody
                    }
                    "cancelled" => {
                        self.note_cancelled(params);
                        Claim::Nobody
                    }
                    "resources/updated" => Claim::Supervisor,
                    _ => certain().map_or(Claim::Supervisor, Claim::Call),
                }
            }
            _ => certain().map_or(Claim::Supervisor, Claim::Call),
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

    fn to_handshake(&self, event: Result<Bytes, Fault>) {
        if let Some(handshake) = &*self.handshake.lock() {
            let _ = handshake.try_send(event);
        }
    }

    /// A banner, say. It lands in the log, and the connection lives.
    fn stray(&self, text: &[u8]) {
        if !text.trim_ascii().is_empty() {
            self.log.push(
                LogSource::Stdout,
                &String::from_utf8_lossy(&text[..text.len().min(1 << 16)]),
            );
        }
    }
}

enum Claim {
    Call(u64),
    Supervisor,
    Nobody,
}

impl Calls {
    /// Legacy stdio and SSE do not say which call caused a request. It is certain only if one caller has them all.
    fn certain_cause(&self) -> Option<u64> {
        let calls = || {
            self.waiting
                .iter()
                .filter_map(|(&id, call)| Some((id, call.caller?)))
        };
        let (latest, caller) = calls().max()?;
        let alone = calls().all(|(_, other)| other == caller);
        (alone && self.lingering().is_none_or(|other| other == Some(caller))).then_some(latest)
    }

    fn lingering(&self) -> Option<Option<u64>> {
        self.cancelled
            .filter(|(_, when)| when.elapsed() < CANCELLED_LINGERS)
            .map(|(caller, _)| caller)
    }
}

impl Waiting {
    fn push(&mut self, event: Event) {
        let is_last = matches!(
            event,
            Event::Failed(_) | Event::Message(Incoming::Reply { .. })
        );
        if self.events.len() < MOST_QUEUED + usize::from(is_last) {
            self.events.push_back(event);
        }
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

/// Some services send our numeric ids back as strings.
fn number(id: &Json) -> Option<u64> {
    std::str::from_utf8(id.as_bytes())
        .ok()?
        .trim_matches('"')
        .parse()
        .ok()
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
