//! Carries one call to its service and back.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use model::api::ServiceState;
use model::{Code, Message};
use tokio::time::{Instant, sleep, timeout};

use super::{CallError, Caller, Outbox, Step};
use crate::Asker;
use crate::catalog::Entry;
use crate::link::{Call, Link, Origin};
use crate::log::now_ms;
use crate::protocol::{Incoming, Json, LOG_LEVELS, Object, meta, severity};
use crate::service::Service;
use net::Fault;

/// A service that has only just failed is usually back within this time, so a call waits for it.
const RESTART_GRACE_MS: u64 = 1500;
const MOST_INPUT_ROUNDS: usize = 16;
const MOST_OPEN_QUESTIONS: usize = 32;

pub struct Relay {
    pub service: Arc<Service>,
    pub caller: Caller,
    pub outbox: Outbox,
    method: &'static str,
    params: Object,
    tool: Option<Entry>,
    /// The caller's `_meta`, without what only concerns its hop.
    meta: Object,
    progress_token: Option<Json>,
}

struct Reply {
    id: Json,
    /// The result, or the service's error object.
    outcome: Result<Json, Json>,
}

impl Relay {
    pub fn new(
        service: Arc<Service>,
        method: &'static str,
        mut params: Object,
        tool: Option<Entry>,
        caller: Caller,
        outbox: Outbox,
    ) -> Self {
        let mut own = params
            .remove("_meta")
            .and_then(|own| own.object())
            .unwrap_or_default();
        for key in [
            meta::VERSION,
            meta::CLIENT,
            meta::CAPABILITIES,
            meta::LOG_LEVEL,
        ] {
            own.remove(key);
        }
        Self {
            progress_token: own.remove("progressToken"),
            meta: own,
            service,
            caller,
            outbox,
            method,
            params,
            tool,
        }
    }

    pub async fn run(mut self, still_offered: impl Fn(&Entry) -> bool) -> Result<Json, CallError> {
        let (_need, mut resent) = (self.service.need(), false);
        for _ in 0..MOST_INPUT_ROUNDS {
            let link = self
                .link()
                .await
                .map_err(|reason| self.failed(Fault::unsent(reason)))?;
            if let Some(tool) = self.tool.as_ref().filter(|tool| !still_offered(tool)) {
                return Err(CallError::NotOffered(
                    Code::NotOffered.with("name", &tool.name),
                ));
            }
            let reply = match self.round(&link).await {
                Ok(reply) => reply,
                // It never reached the service, so sending it on the next connection repeats nothing.
                Err(fault) if !fault.may_have_run && link.inbox.cause().is_some() && !resent => {
                    resent = true;
                    continue;
                }
                Err(fault) => return Err(self.failed(fault)),
            };
            let result = reply.outcome.map_err(CallError::Rpc)?;
            let required = (link.modern && result.contains("input_required"))
                .then(|| result.object())
                .flatten();
            match required
                .filter(|result| result.text("resultType").as_deref() == Some("input_required"))
            {
                Some(required) if !self.caller_takes(&required) => {
                    let asker = Asker::new(&self.service, &link, reply.id);
                    let answers = Box::pin(self.answer_all(asker, &required)).await;
                    self.params.set(
                        "inputResponses",
                        answers.map_err(|reason| self.failed(Fault::unsent(reason)))?,
                    );
                    self.params.remove("requestState");
                    required
                        .get("requestState")
                        .into_iter()
                        .for_each(|state| self.params.set("requestState", state.clone()));
                }
                _ => return Ok(result),
            }
        }
        Err(self.failed(Fault::unsent(Code::InputEndless)))
    }

    /// The open connection, after waiting for one that is on its way.
    async fn link(&self) -> Result<Arc<Link>, Message> {
        let open =
            |link: &Option<Arc<Link>>| link.clone().filter(|link| link.inbox.cause().is_none());
        if let Some(link) = open(&self.service.status.borrow().link) {
            return Ok(link);
        }
        let (mut statuses, began) = (self.service.status.subscribe(), now_ms());
        loop {
            let status = statuses.borrow_and_update().clone();
            if let Some(link) = open(&status.link) {
                return Ok(link);
            }
            let patience = match status.state {
                ServiceState::Disabled => Duration::ZERO,
                ServiceState::Error => Duration::from_millis(
                    (status.since.min(began) + RESTART_GRACE_MS).saturating_sub(now_ms()),
                ),
                _ => self.service.policy.load().startup_timeout,
            };
            if patience.is_zero()
                || Box::pin(timeout(patience, statuses.changed()))
                    .await
                    .is_err()
            {
                return Err(status
                    .reason
                    .clone()
                    .unwrap_or_else(|| Code::Stopped.into()));
            }
        }
    }

    /// One request and its reply. Progress renews the timer, and it does not run while someone is being asked.
    async fn round(&self, link: &Arc<Link>) -> Result<Reply, Fault> {
        let limit = self.service.policy.load().tool_timeout;
        let mut call = self.start(link).await?;
        let mut silence = pin!(sleep(limit));
        let mut questions = None;
        loop {
            let asking = questions
                .as_ref()
                .is_some_and(|open: &FuturesUnordered<_>| !open.is_empty());
            let answered = async { questions.as_mut()?.next().await };
            tokio::select! {
                biased;
                message = call.next() => match message? {
                    Incoming::Reply { id, outcome } => return Ok(Reply { id, outcome }),
                    Incoming::Request { id, method, params } => {
                        let open = questions.get_or_insert_default();
                        if open.len() < MOST_OPEN_QUESTIONS {
                            open.push(self.answer_request(Asker::new(&self.service, link, id), method, params));
                        }
                        continue;
                    }
                    Incoming::Notification { method, params } => {
                        let is_progress = method == "notifications/progress";
                        self.notify(method, params);
                        if !is_progress {
                            continue;
                        }
                    }
                },
                _ = answered, if asking => {}
                () = &mut silence, if !asking => return Err(Fault::unknown(Code::CallTimeout.with("seconds", limit.as_secs_f64()))),
            }
            silence.as_mut().reset(Instant::now() + limit);
        }
    }

    async fn start(&self, link: &Arc<Link>) -> Result<Call, Fault> {
        let mut own = self.meta.clone();
        if let Some(level) = self.caller.log_level {
            let name = Json::of(LOG_LEVELS[level]);
            if link.modern {
                own.set(meta::LOG_LEVEL, name);
            } else if link.peer.capabilities.logging.is_some()
                && link.log_level.fetch_min(level, Relaxed) > level
            {
                let params = Object::default().with("level", name);
                let _ =
                    Box::pin(link.ask("logging/setLevel", &params, Duration::from_secs(5))).await;
            }
        }
        let origin = Origin {
            caller: Some(self.caller.id),
            meta: own,
            abilities: link
                .modern
                .then(|| link.abilities | self.caller_abilities()),
            wants_progress: self.progress_token.is_some(),
            mirrored: self.tool.as_ref().map_or(&[], |tool| &tool.item.mirrored),
        };
        link.start(self.method, &self.params, origin)
    }

    fn notify(&self, method: String, mut params: Object) {
        let wanted = match (method.as_str(), &self.progress_token) {
            ("notifications/progress", Some(token)) => {
                params.set("progressToken", token.clone());
                true
            }
            ("notifications/message", _) => {
                let level = params.text("level").and_then(|level| severity(&level));
                self.caller
                    .log_level
                    .map_or(!self.caller.modern, |least| level >= Some(least))
            }
            ("notifications/progress", None) => false,
            _ => true,
        };
        if wanted {
            self.outbox.push(Step::Notify { method, params });
        }
    }

    fn failed(&self, fault: Fault) -> CallError {
        let code = if fault.may_have_run {
            Code::OutcomeUnknown
        } else {
            Code::ServiceFailed
        };
        let cause = self.service.log.cleaned(fault.reason);
        CallError::Failed(
            code.with("service", &self.service.name)
                .with_message("cause", cause),
        )
    }
}
