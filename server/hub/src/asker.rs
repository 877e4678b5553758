//! A service that waits for its client's answer, and how that wait can end without one.

use std::sync::Arc;

use model::{Code, Message};

use crate::link::Link;
use crate::protocol::{ErrorCode, Json, Object, reply, rpc_error};
use crate::{Abilities, Service};

#[derive(Clone)]
pub struct Asker {
    pub service: Arc<Service>,
    link: Arc<Link>,
    /// What a cancellation would name: the service's own request, or ours that it answered with `input_required`.
    request: Json,
}

/// Why a service's request gets no result.
pub enum Refusal {
    Console(ErrorCode, Message),
    /// The calling agent's own error object.
    Agent(Json),
}

impl Asker {
    pub(crate) fn new(service: &Arc<Service>, link: &Arc<Link>, request: Json) -> Self {
        Self {
            service: service.clone(),
            link: link.clone(),
            request,
        }
    }

    /// Why the answer is no longer wanted. Only meaningful once the wait for it has been dropped.
    pub fn why_gone(&self) -> Message {
        if self.link.inbox.is_cancelled(&self.request) {
            return Code::QuestionCancelled.into();
        }
        match self.link.inbox.cause() {
            Some(cause) => {
                Code::QuestionDisconnected.with_message("cause", self.service.log.cleaned(cause))
            }
            None => Code::QuestionCallEnded.into(),
        }
    }

    /// Waits for an answer, unless the service cancels its request or the connection ends first.
    pub(crate) async fn unless_gone<T>(&self, answer: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.link.inbox.cancelled(&self.request) => None,
            _ = self.link.inbox.closed() => None,
            answer = answer => Some(answer),
        }
    }

    pub(crate) async fn ask_host(&self, method: &str, params: Object) -> Result<Json, Refusal> {
        let shared = &self.service.shared;
        let servable = Abilities::needed_for(method, &params)
            .is_some_and(|needed| shared.servable().has(needed));
        if !servable {
            return Err(Refusal::Console(
                ErrorCode::METHOD_NOT_FOUND,
                Code::InputRefused.with("method", method),
            ));
        }
        shared
            .options
            .host
            .answer(self.clone(), method, params)
            .await
    }

    /// Replies to the service's own request. It gets a reply even if this future is dropped, unless it cancelled.
    pub(crate) async fn reply_with(&self, answer: impl Future<Output = Result<Json, Refusal>>) {
        let mut owed = Owed {
            asker: self,
            outcome: Err(Refusal::unanswered().into_json()),
        };
        if let Some(outcome) = self.unless_gone(answer).await {
            owed.outcome = outcome.map_err(Refusal::into_json);
        }
    }
}

impl Refusal {
    pub(crate) fn unanswered() -> Self {
        Self::Console(ErrorCode::INTERNAL_ERROR, Code::ClientSilent.into())
    }

    /// For the caller of a modern service, which has no way to be sent an error.
    pub(crate) fn into_message(self, method: &str) -> Message {
        let failed = Code::InputFailed.with("method", method);
        match self {
            Self::Console(_, reason) => failed.with_message("cause", reason),
            Self::Agent(error) => {
                let cause = error.object().and_then(|error| error.text("message"));
                failed.with("cause", cause.unwrap_or_default())
            }
        }
    }

    fn into_json(self) -> Json {
        match self {
            Self::Console(code, reason) => rpc_error(code, &reason.to_string()),
            Self::Agent(error) => error,
        }
    }
}

/// Sends its reply when it is dropped.
struct Owed<'a> {
    asker: &'a Asker,
    outcome: Result<Json, Json>,
}

impl Drop for Owed<'_> {
    fn drop(&mut self) {
        let Asker { link, request, .. } = self.asker;
        if !link.inbox.is_cancelled(request) {
            link.wire.post(reply(request, &self.outcome));
        }
    }
}
