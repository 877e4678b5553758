//! A service that waits for its client's answer, and how that wait can end without one.

use std::sync::Arc;

use futures::future::BoxFuture;
use model::{Code, Message};
use protocol::{Abilities, Json, Method, Object, Outcome};
use upstream::Link;

use super::refusal::Refusal;
use crate::log::Log;

/// Answers what no calling agent can.
pub trait Host: Send + Sync {
    fn abilities(&self) -> Abilities;

    /// The future is dropped when the answer is no longer wanted.
    fn answer(
        &self,
        asker: Asker,
        method: &Method,
        params: Object,
    ) -> BoxFuture<'static, Result<Json, Refusal>>;
}

#[derive(Clone)]
pub struct Asker {
    /// The name of the service that asks.
    pub service: Arc<str>,
    pub log: Arc<Log>,
    pub(crate) link: Arc<Link>,
    /// A cancellation would name this id: that of the service's own request, or of ours that it
    /// answered with `input_required`.
    pub(crate) request: Json,
}

impl Asker {
    /// Says why the answer is no longer wanted, once the wait for it has been dropped.
    pub fn why_gone(&self) -> Message {
        if self.link.is_cancelled(&self.request) {
            return Code::QuestionCancelled.into();
        }
        match self.link.why_closed() {
            Some(cause) => {
                Code::QuestionDisconnected.with_message("cause", self.log.cleaned(cause))
            }
            None => Code::QuestionCallEnded.into(),
        }
    }

    /// Waits for an answer, unless the service cancels its request or the connection ends first.
    pub(crate) async fn unless_gone<T>(&self, answer: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.link.cancelled(&self.request) => None,
            _ = self.link.closed() => None,
            answer = answer => Some(answer),
        }
    }

    /// Replies to the service's own request. Unless the service cancels it, a reply is sent even if
    /// this future is dropped.
    pub(crate) async fn reply_with(&self, answer: impl Future<Output = Result<Json, Refusal>>) {
        let mut reply = ReplyOnDrop {
            asker: self,
            outcome: Err(Refusal::unanswered().into_error()),
        };
        if let Some(outcome) = self.unless_gone(answer).await {
            reply.outcome = outcome.map_err(Refusal::into_error);
        }
    }
}

struct ReplyOnDrop<'a> {
    asker: &'a Asker,
    outcome: Outcome,
}

impl Drop for ReplyOnDrop<'_> {
    fn drop(&mut self) {
        self.asker.link.reply(&self.asker.request, &self.outcome);
    }
}
