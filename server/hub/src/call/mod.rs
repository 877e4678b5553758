//! The one way to a tool, prompt or resource: filters, timeouts and input requests are all dealt with here.

mod input;
mod relay;

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use futures::{FutureExt, Stream};
use model::{Code, Message};
use parking_lot::Mutex;
use tokio::sync::oneshot;

pub use self::input::ANSWER_WITHIN;
use self::relay::Relay;
use crate::activity::Recording;
use crate::catalog::{Catalog, Entry};
use crate::lists::Kind;
use crate::protocol::{Json, Object};
use crate::{Abilities, Hub, Service};

/// How far a slow caller may fall behind before it loses notifications.
const MOST_QUEUED: usize = 256;

/// Of an unknown name, this much is repeated and recorded.
const MOST_NAME_BYTES: usize = 200;

#[derive(Clone)]
pub struct Caller {
    /// Equal only for calls that surely come from the same client.
    pub id: u64,
    /// The name of its key, for the record.
    pub label: Arc<str>,
    /// The input requests that it can answer.
    pub abilities: Abilities,
    /// It takes `input_required` results, and retries by itself.
    pub modern: bool,
    /// The least severe log message that it wants, if any.
    pub log_level: Option<usize>,
}

/// What a call has for its caller.
pub enum Step {
    Notify { method: String, params: Object },
    Ask(Ask),
    Done(Result<Json, CallError>),
}

/// The service needs input. Dropping `answer` refuses it.
pub struct Ask {
    /// For the request to a legacy caller. A cancellation names it.
    pub id: Json,
    pub method: String,
    pub params: Object,
    pub answer: oneshot::Sender<Result<Json, Json>>,
}

#[derive(Debug)]
pub enum CallError {
    /// Unknown, filtered or out of scope: the caller cannot tell which.
    NotOffered(Message),
    /// The service's own error object.
    Rpc(Json),
    /// Names the service and the cause.
    Failed(Message),
}

/// A call in progress, as a stream that ends with [`Step::Done`]. Dropping it cancels the call.
pub struct Exchange {
    work: Option<BoxFuture<'static, Result<Json, CallError>>>,
    outbox: Outbox,
}

/// Filled only while the exchange polls its work, so it needs no waker.
#[derive(Clone, Default)]
struct Outbox(Arc<Mutex<VecDeque<Step>>>);

impl Caller {
    /// One that answers nothing and wants no log.
    pub fn new(label: Arc<str>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT.fetch_add(1, Relaxed),
            label,
            abilities: Abilities::NONE,
            modern: false,
            log_level: None,
        }
    }
}

impl Hub {
    /// Starts `tools/call`, `prompts/get`, `resources/read` or `completion/complete`.
    pub fn call(
        self: &Arc<Self>,
        catalog: &Catalog,
        method: &'static str,
        mut params: Object,
        caller: Caller,
    ) -> Exchange {
        let (service, entry) = match route(catalog, method, &mut params) {
            Ok(routed) => routed,
            Err(name) => {
                let name = &name[..name.floor_char_boundary(MOST_NAME_BYTES)];
                let refusal = Err(CallError::NotOffered(Code::NotOffered.with("name", name)));
                Recording::start(self, None, name.into(), &caller, &params).finish(&refusal);
                return Exchange::done(refusal);
            }
        };
        let called = entry.map_or_else(|| method.into(), |entry| entry.name.clone());
        let recording = Recording::start(self, Some(service), called, &caller, &params);
        let outbox = Outbox::default();
        let (hub, scope, generation) = (self.clone(), catalog.scope.clone(), catalog.generation);
        let relay = Relay::new(
            service.clone(),
            method,
            params,
            entry.cloned(),
            caller,
            outbox.clone(),
        );
        // A call may wait for its service, and the tool may be switched off or change hands meanwhile.
        let still_offered = move |entry: &Entry| {
            let same = |now: &Entry| {
                Arc::ptr_eq(&now.service, &entry.service) && now.item.key == entry.item.key
            };
            hub.offer_generation() == generation
                || hub
                    .catalog(&scope)
                    .find(Kind::Tool, &entry.name)
                    .is_some_and(same)
        };
        let work = relay
            .run(still_offered)
            .inspect(|outcome| recording.finish(outcome));
        Exchange {
            work: Some(Box::pin(work)),
            outbox,
        }
    }
}

/// The service to ask and, for a tool, its entry; `params` then has the service's own name for the thing.
/// Fails with the name that was asked for.
fn route<'c>(
    catalog: &'c Catalog,
    method: &str,
    params: &mut Object,
) -> Result<(&'c Arc<Service>, Option<&'c Entry>), String> {
    let by_name = |kind, params: &mut Object| {
        let name = params.text("name").unwrap_or_default();
        let entry = catalog.find(kind, &name).ok_or(name)?;
        params.set("name", Json::of(&*entry.item.key));
        Ok::<_, String>(entry)
    };
    let by_uri = |params: &Object| {
        let uri = params.text("uri").unwrap_or_default();
        catalog.service_for(&uri).ok_or(uri)
    };
    match method {
        "tools/call" => by_name(Kind::Tool, params).map(|entry| (&entry.service, Some(entry))),
        "prompts/get" => Ok((&by_name(Kind::Prompt, params)?.service, None)),
        "resources/read" => Ok((by_uri(params)?, None)),
        "completion/complete" => {
            let mut about = params.object("ref").unwrap_or_default();
            let service = if about.get("uri").is_some() {
                by_uri(&about)?
            } else {
                &by_name(Kind::Prompt, &mut about)?.service
            };
            params.set("ref", about.to_json());
            Ok((service, None))
        }
        _ => Err(method.to_owned()),
    }
}

impl Exchange {
    pub fn done(outcome: Result<Json, CallError>) -> Self {
        Self::of([Step::Done(outcome)])
    }

    /// For a call that the console answers itself.
    pub fn of(steps: impl IntoIterator<Item = Step>) -> Self {
        let outbox = Outbox::default();
        steps.into_iter().for_each(|step| outbox.push(step));
        Self { work: None, outbox }
    }
}

impl Stream for Exchange {
    type Item = Step;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Step>> {
        if let Some(Poll::Ready(outcome)) =
            self.work.as_mut().map(|work| work.as_mut().poll(context))
        {
            self.work = None;
            if self.outbox.0.lock().is_empty() {
                return Poll::Ready(Some(Step::Done(outcome)));
            }
            self.outbox.push(Step::Done(outcome));
        }
        match self.outbox.0.lock().pop_front() {
            None if self.work.is_some() => Poll::Pending,
            step => Poll::Ready(step),
        }
    }
}

impl Outbox {
    fn push(&self, step: Step) {
        let mut steps = self.0.lock();
        if steps.len() < MOST_QUEUED || !matches!(step, Step::Notify { .. }) {
            steps.push_back(step);
        }
    }
}
