//! A call in progress, as its caller sees it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::Stream;
use futures::future::BoxFuture;
use model::Message;
use parking_lot::Mutex;
use protocol::{Json, Method, Object, Outcome, RpcError};
use tokio::sync::oneshot;

/// A slow caller that falls this far behind loses notifications.
const MOST_QUEUED: usize = 256;

/// What a call has for its caller.
pub enum Step {
    Notify { method: Method, params: Object },
    Ask(Ask),
    Done(Result<Json, CallError>),
}

/// The service needs input. Dropping `answer` refuses it.
pub struct Ask {
    /// The request to a legacy caller has this id, and a cancellation names it.
    pub id: Json,
    pub method: Method,
    pub params: Object,
    pub answer: oneshot::Sender<Outcome>,
}

#[derive(Debug)]
pub enum CallError {
    /// The name is unknown, filtered or out of scope: the caller cannot tell which.
    NotOffered(Message),
    /// The service answered with this error.
    Rpc(RpcError),
    /// No answer came. The message names the service and the cause.
    Failed(Message),
}

/// A stream that ends with [`Step::Done`]. Dropping it cancels the call.
pub struct Exchange {
    work: Option<BoxFuture<'static, Result<Json, CallError>>>,
    outbox: Outbox,
}

/// The outbox is filled only while the exchange polls its work, so it needs no waker.
#[derive(Clone, Default)]
pub struct Outbox(Arc<Mutex<VecDeque<Step>>>);

impl Exchange {
    pub(super) fn new(
        work: impl Future<Output = Result<Json, CallError>> + Send + 'static,
        outbox: Outbox,
    ) -> Self {
        Self {
            work: Some(Box::pin(work)),
            outbox,
        }
    }
}

impl Stream for Exchange {
    type Item = Step;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Step>> {
        if let Some(work) = &mut self.work
            && let Poll::Ready(outcome) = work.as_mut().poll(context)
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
    pub fn push(&self, step: Step) {
        let mut steps = self.0.lock();
        if steps.len() < MOST_QUEUED || !matches!(step, Step::Notify { .. }) {
            steps.push_back(step);
        }
    }
}
