//! A call in progress, as its caller sees it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::Stream;
use futures::future::BoxFuture;
use model::{Code, Message};
use net::Fault;
use parking_lot::Mutex;
use protocol::{Json, Method, Object, Outcome, RpcError};
use tokio::sync::oneshot;

use crate::service::Service;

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
    /// A rule or an admin has stopped the call, and the caller may know why.
    Refused(Message),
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

impl Step {
    /// Returns about how long its text is.
    pub fn size(&self) -> usize {
        match self {
            Self::Notify { params, .. } | Self::Ask(Ask { params, .. }) => params.size(),
            Self::Done(outcome) => outcome.as_ref().map_or(0, |result| result.as_bytes().len()),
        }
    }
}

impl CallError {
    pub(super) fn of_fault(service: &Service, fault: Fault) -> Self {
        tracing::debug!(cause = ?fault.reason.code, fault.may_have_run, "the call has failed");
        let code = if fault.may_have_run {
            Code::OutcomeUnknown
        } else {
            Code::ServiceFailed
        };
        let failed = code.with("service", &service.name);
        Self::Failed(failed.with_message("cause", service.log.cleaned(fault.reason)))
    }
}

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
        self.0.lock().push_back(step);
    }

    /// Returns once the caller has taken every step. The exchange has a step to give meanwhile, and
    /// so is polled again.
    pub async fn emptied(&self) {
        let poll = |_: &mut Context<'_>| {
            if self.0.lock().is_empty() {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        };
        std::future::poll_fn(poll).await;
    }
}
