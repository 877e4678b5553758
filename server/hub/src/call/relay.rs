//! The third stage: carries one call to its service and back.

use std::pin::pin;
use std::sync::Arc;

use budget::Account;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use model::{Code, Instances, Message};
use net::Fault;
use protocol::{
    Abilities, Era, ErrorCode, Incoming, Json, LogLevel, Method, Object, Outcome, RpcError, meta,
    task,
};
use tokio::time::{Instant, sleep};
use upstream::{Call, LAST_CHANCE, Link, Origin, Party};

use super::answer::Answer;
use super::exchange::{CallError, Outbox, Step};
use super::input::Input;
use super::policy::Permit;
use super::request::Request;
use crate::caller::Caller;
use crate::hub::Hub;
use crate::instance::InUse;
use crate::principal::Principal;
use crate::service::Service;

const MOST_INPUT_ROUNDS: usize = 16;
const MOST_OPEN_QUESTIONS: usize = 32;

pub struct Relay<'c> {
    pub hub: &'c Hub,
    pub service: &'c Service,
    pub instance: InUse,
    pub caller: &'c Caller,
    pub account: &'c Account,
    pub outbox: &'c Outbox,
}

struct Reply {
    id: Json,
    outcome: Outcome,
}

impl Relay<'_> {
    pub async fn run(self, mut request: Request, permit: Permit) -> Result<Answer, CallError> {
        let mut resent = false;
        for _ in 0..MOST_INPUT_ROUNDS {
            let link = self.link().await;
            let link = link.map_err(|reason| self.failed(Fault::unsent(reason)))?;
            if let Some(tool) = &request.tool
                && !permit.still_covers(self.hub, self.caller, tool)
            {
                let reason = Code::NotOffered.with("name", &tool.name);
                return Err(CallError::NotOffered(reason));
            }
            request.settle_task(&link, self.caller);
            let reply = match self.round(&link, &request).await {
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
            if request.awaits_task
                && let Some(id) = result.object().as_ref().and_then(task::started)
            {
                request.follow_task(&id);
                continue;
            }
            let Some(required) = input_required(link.era, &result) else {
                return Ok(Answer::Result {
                    result,
                    version: link.version,
                    has_tasks: link.has_tasks,
                    has_lost_state: request.method == Method::CallTool
                        && self.instance.take_lost_state(),
                });
            };
            if self.input().caller_takes(&required) {
                return Ok(Answer::Question(result));
            }
            let asker = self.instance.setup.asker(&link, reply.id);
            let answers = Box::pin(self.input().answer_all(asker, &required)).await;
            let answers = answers.map_err(|reason| self.failed(Fault::unsent(reason)))?;
            request.add_answers(&required, answers);
        }
        Err(self.failed(Fault::unsent(Code::InputEndless)))
    }

    async fn link(&self) -> Result<Arc<Link>, Message> {
        let link = self.instance.link().await.map_err(|reason| {
            let as_second = self.service.instances.failure_of(&self.instance);
            as_second.unwrap_or(reason)
        })?;
        // While the call waited, its key may have been revoked, and the first instance begun anew.
        let setup = &self.instance.setup;
        if setup.is_first && !setup.source().serves(self.caller) {
            return Err(Code::Stopped.into());
        }
        Ok(link)
    }

    /// Makes one request and waits for its reply. Progress renews the timer, which does not run
    /// while someone is being asked.
    async fn round(&self, link: &Arc<Link>, request: &Request) -> Result<Reply, Fault> {
        let limit = self.service.tuning().tool_timeout;
        let mut call = self.start(link, request).await?;
        let mut silence = pin!(sleep(limit));
        let mut is_last_chance = false;
        // Few calls have questions, and the set allocates.
        let mut questions: Option<FuturesUnordered<_>> = None;
        loop {
            let is_asking = questions.as_ref().is_some_and(|open| !open.is_empty());
            let answered = async { questions.as_mut()?.next().await };
            let message = tokio::select! {
                biased;
                _ = answered, if is_asking => None,
                message = call.next() => Some(message?),
                () = &mut silence, if !is_asking => {
                    if !is_last_chance {
                        is_last_chance = true;
                        silence.as_mut().reset(Instant::now() + LAST_CHANCE);
                        continue;
                    }
                    let silent = Code::CallTimeout.with("seconds", limit.as_secs_f64());
                    return Err(Fault::unknown(silent));
                }
            };
            let renews_timer = match message {
                None => true,
                Some(Incoming::Reply { id, outcome }) => return Ok(Reply { id, outcome }),
                Some(Incoming::Request { id, method, params }) => {
                    let open = questions.get_or_insert_default();
                    if open.len() < MOST_OPEN_QUESTIONS {
                        let asker = self.instance.setup.asker(link, id);
                        open.push(self.input().answer_request(asker, method, params));
                    } else {
                        link.reply(&id, &Err(too_many_questions()));
                    }
                    false
                }
                Some(Incoming::Notification { method, params }) => {
                    let is_progress = method == Method::Progress;
                    self.notify(link, request, method, params);
                    // The rest waits in the link's queue, which slows the service down.
                    self.outbox.emptied().await;
                    is_progress
                }
            };
            if renews_timer {
                is_last_chance = false;
                silence.as_mut().reset(Instant::now() + limit);
            }
        }
    }

    async fn start(&self, link: &Arc<Link>, request: &Request) -> Result<Call, Fault> {
        let mut own = request.meta.clone();
        match (link.era, self.caller.log_level) {
            (Era::Modern, Some(level)) => own.set(meta::LOG_LEVEL, Json::of(&level)),
            (Era::Legacy, Some(level)) => link.want_log_level(level).await,
            (Era::Modern, None) if self.caller_wants_log(Some(LogLevel::Debug)) => {
                own.set(meta::LOG_LEVEL, Json::of(&LogLevel::Debug));
            }
            (_, None) => {}
        }
        let passed_on =
            self.service.common.shared.switched_on() | Abilities::TASKS | Abilities::APPS;
        let tool = request.tool.as_ref();
        let origin = Origin {
            party: Some(self.party()),
            account: Some(self.account),
            meta: own,
            abilities: self.caller.abilities & passed_on,
            wants_progress: request.progress_token.is_some(),
            mirrored: tool.map_or(&[], |tool| &tool.item.mirrored),
        };
        link.start(&request.method, &request.params, origin).await
    }

    /// On a shared instance the admin counts as one more key. On any other it only looks in, and
    /// must not cost the owner its messages for good.
    fn party(&self) -> Party {
        let principal = &self.caller.principal;
        let looks_in = *principal == Principal::Admin && !self.is_shared();
        Party {
            client: self.caller.id,
            has_session: self.caller.session.is_some(),
            key: (!looks_in).then(|| principal.number()),
        }
    }

    fn is_shared(&self) -> bool {
        self.service.tuning().settings.instances == Instances::Shared
    }

    fn notify(&self, link: &Link, request: &Request, method: Method, mut params: Object) {
        match (&method, &request.progress_token) {
            (Method::Progress, Some(token)) => params.set("progressToken", token.clone()),
            (Method::Progress, None) => return,
            (Method::LogMessage, _) if !self.caller_wants_log(params.parse("level")) => return,
            _ => {}
        }
        if link.has_tasks {
            self.service.common.expose_task(&mut params);
        }
        self.outbox.push(Step::Notify { method, params });
    }

    /// A client that has set no level gets every message in the legacy era, and none in the modern.
    fn caller_wants_log(&self, level: Option<LogLevel>) -> bool {
        match self.caller.log_level {
            Some(least) => level >= Some(least),
            None => self.caller.era() == Era::Legacy,
        }
    }

    fn input(&self) -> Input<'_> {
        Input {
            setup: &self.instance.setup,
            caller: self.caller,
            outbox: self.outbox,
        }
    }

    fn failed(&self, mut fault: Fault) -> CallError {
        // What a shared process printed may be about another key's call.
        if self.is_shared() && self.caller.principal != Principal::Admin {
            fault.reason.params.remove("stderr");
        }
        CallError::of_fault(self.service, fault)
    }
}

fn too_many_questions() -> RpcError {
    let reason = Code::Busy.with("most", MOST_OPEN_QUESTIONS);
    RpcError::new(ErrorCode::INTERNAL_ERROR, &reason.to_string())
}

/// A result is parsed only if its text suggests that it asks for input.
fn input_required(era: Era, result: &Json) -> Option<Object> {
    if era == Era::Legacy || !result.contains("input_required") {
        return None;
    }
    let fields = result.object()?;
    (fields.text("resultType")? == "input_required").then_some(fields)
}
