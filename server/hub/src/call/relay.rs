//! The third stage: carries one call to its service and back.

use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use model::Code;
use net::Fault;
use protocol::{Era, Incoming, Json, LogLevel, Method, Object, Outcome, meta};
use tokio::time::{Instant, sleep};
use upstream::{Call, Link, Origin};

use super::caller::Caller;
use super::exchange::{CallError, Outbox, Step};
use super::input::Input;
use super::policy::Permit;
use super::route::Route;
use crate::catalog::Entry;
use crate::instance::Instance;

const MOST_INPUT_ROUNDS: usize = 16;
const MOST_OPEN_QUESTIONS: usize = 32;

/// These keys of `_meta` concern only the hop from the caller to the console.
const HOP_KEYS: [&str; 4] = [
    meta::VERSION,
    meta::CLIENT,
    meta::CAPABILITIES,
    meta::LOG_LEVEL,
];

pub struct Relay {
    instance: Arc<Instance>,
    caller: Caller,
    outbox: Outbox,
    method: Method,
    params: Object,
    tool: Option<Entry>,
    /// This is the rest of the caller's `_meta`.
    meta: Object,
    progress_token: Option<Json>,
}

struct Reply {
    id: Json,
    outcome: Outcome,
}

impl Relay {
    pub fn new(
        route: &Route<'_>,
        method: Method,
        mut params: Object,
        caller: Caller,
        outbox: Outbox,
    ) -> Self {
        let service = route
            .service()
            .expect("the console's own tools are never relayed");
        let tool = match route {
            Route::Tool(entry) => Some((*entry).clone()),
            _ => None,
        };
        let own = params.remove("_meta").and_then(|own| own.object());
        let mut own = own.unwrap_or_default();
        for key in HOP_KEYS {
            own.remove(key);
        }
        Self {
            instance: service.instance.clone(),
            progress_token: own.remove("progressToken"),
            meta: own,
            caller,
            outbox,
            method,
            params,
            tool,
        }
    }

    pub async fn run(mut self, permit: Permit) -> Result<Json, CallError> {
        let _in_use = self.instance.start_using();
        let mut resent = false;
        for _ in 0..MOST_INPUT_ROUNDS {
            let link = self.instance.link().await;
            let link = link.map_err(|reason| self.failed(Fault::unsent(reason)))?;
            if let Some(tool) = &self.tool
                && !permit.still_covers(tool)
            {
                let reason = Code::NotOffered.with("name", &tool.name);
                return Err(CallError::NotOffered(reason));
            }
            let reply = match self.round(&link).await {
                Ok(reply) => reply,
                // The request never reached the service, so sending it again repeats nothing.
                Err(fault) if !fault.may_have_run && !link.is_open() && !resent => {
                    tracing::debug!("sending it again on the next connection");
                    resent = true;
                    continue;
                }
                Err(fault) => return Err(self.failed(fault)),
            };
            let result = reply.outcome.map_err(CallError::Rpc)?;
            let Some(required) = input_required(link.era, &result) else {
                return Ok(result);
            };
            if self.input().caller_takes(&required) {
                return Ok(result);
            }
            let asker = self.instance.setup.asker(&link, reply.id);
            let answers = Box::pin(self.input().answer_all(asker, &required)).await;
            let answers = answers.map_err(|reason| self.failed(Fault::unsent(reason)))?;
            self.prepare_retry(&required, answers);
        }
        Err(self.failed(Fault::unsent(Code::InputEndless)))
    }

    /// Makes one request and waits for its reply. Progress renews the timer, which does not run
    /// while someone is being asked.
    async fn round(&self, link: &Arc<Link>) -> Result<Reply, Fault> {
        let limit = self.instance.setup.tuning.load().tool_timeout;
        let mut call = self.start(link).await?;
        let mut silence = pin!(sleep(limit));
        // Few calls have questions, and the set allocates.
        let mut questions: Option<FuturesUnordered<_>> = None;
        loop {
            let is_asking = questions.as_ref().is_some_and(|open| !open.is_empty());
            let answered = async { questions.as_mut()?.next().await };
            let message = tokio::select! {
                biased;
                message = call.next() => message?,
                _ = answered, if is_asking => {
                    silence.as_mut().reset(Instant::now() + limit);
                    continue;
                }
                () = &mut silence, if !is_asking => {
                    let silent = Code::CallTimeout.with("seconds", limit.as_secs_f64());
                    return Err(Fault::unknown(silent));
                }
            };
            match message {
                Incoming::Reply { id, outcome } => return Ok(Reply { id, outcome }),
                Incoming::Request { id, method, params } => {
                    let open = questions.get_or_insert_default();
                    if open.len() < MOST_OPEN_QUESTIONS {
                        let asker = self.instance.setup.asker(link, id);
                        open.push(self.input().answer_request(asker, method, params));
                    }
                }
                Incoming::Notification { method, params } => {
                    if method == Method::Progress {
                        silence.as_mut().reset(Instant::now() + limit);
                    }
                    self.notify(method, params);
                }
            }
        }
    }

    async fn start(&self, link: &Arc<Link>) -> Result<Call, Fault> {
        let mut own = self.meta.clone();
        if let Some(level) = self.caller.log_level {
            match link.era {
                Era::Modern => own.set(meta::LOG_LEVEL, Json::of(&level)),
                Era::Legacy => link.want_log_level(level).await,
            }
        }
        let origin = Origin {
            caller: Some(self.caller.id),
            meta: own,
            abilities: self.caller.abilities & self.instance.setup.shared.switched_on(),
            wants_progress: self.progress_token.is_some(),
            mirrored: self.tool.as_ref().map_or(&[], |tool| &tool.item.mirrored),
        };
        link.start(&self.method, &self.params, origin)
    }

    fn prepare_retry(&mut self, required: &Object, answers: Json) {
        self.params.set("inputResponses", answers);
        self.params.remove("requestState");
        if let Some(state) = required.get("requestState") {
            self.params.set("requestState", state.clone());
        }
    }

    fn notify(&self, method: Method, mut params: Object) {
        match (&method, &self.progress_token) {
            (Method::Progress, Some(token)) => params.set("progressToken", token.clone()),
            (Method::Progress, None) => return,
            (Method::LogMessage, _) if !self.caller_wants_log(params.parse("level")) => return,
            _ => {}
        }
        self.outbox.push(Step::Notify { method, params });
    }

    /// A client that has set no level gets every message in the legacy era, and none in the modern.
    fn caller_wants_log(&self, level: Option<LogLevel>) -> bool {
        match self.caller.log_level {
            Some(least) => level >= Some(least),
            None => self.caller.era == Era::Legacy,
        }
    }

    fn input(&self) -> Input<'_> {
        Input {
            setup: &self.instance.setup,
            caller: &self.caller,
            outbox: &self.outbox,
        }
    }

    fn failed(&self, fault: Fault) -> CallError {
        tracing::debug!(cause = ?fault.reason.code, fault.may_have_run, "the call has failed");
        let setup = &self.instance.setup;
        let code = if fault.may_have_run {
            Code::OutcomeUnknown
        } else {
            Code::ServiceFailed
        };
        let failed = code.with("service", &setup.name);
        CallError::Failed(failed.with_message("cause", setup.log.cleaned(fault.reason)))
    }
}

/// A result is parsed only if its text suggests that it asks for input.
fn input_required(era: Era, result: &Json) -> Option<Object> {
    if era == Era::Legacy || !result.contains("input_required") {
        return None;
    }
    let fields = result.object()?;
    (fields.text("resultType")? == "input_required").then_some(fields)
}
