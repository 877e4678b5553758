//! Gets the answers when a service needs input during a call.

use std::time::Duration;

use futures::future::try_join_all;
use model::Message;
use protocol::{Era, Json, Method, Object, convert};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::exchange::{Ask, Outbox, Step};
use crate::caller::Caller;
use crate::input::{Answerer, Asker, Refusal};
use crate::instance::Setup;
use crate::random::random_token;

/// An agent, and so perhaps a person, has this long to answer.
pub const ANSWER_WITHIN: Duration = Duration::from_secs(10 * 60);

/// A service that asks for nothing only wants to be called again, after this pause.
const RETRY_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Input<'c> {
    pub setup: &'c Setup,
    pub caller: &'c Caller,
    pub outbox: &'c Outbox,
}

/// One of the requests in an `input_required` result.
struct Request {
    key: String,
    method: Method,
    params: Object,
}

impl Input<'_> {
    /// Says whether an `input_required` result can go to the caller as it is.
    pub fn caller_takes(self, required: &Object) -> bool {
        let fits = |request: &Request| {
            self.answerer(&request.method, &request.params) == Answerer::Agent
                && !wants_context(&request.params)
        };
        self.caller.era() == Era::Modern && requests(required).iter().all(fits)
    }

    /// Returns the `inputResponses` for a modern service.
    pub async fn answer_all(self, asker: Asker, required: &Object) -> Result<Json, Message> {
        let answers = requests(required)
            .into_iter()
            .map(|request| self.answer_keyed(&asker, request));
        let Some(answers) = asker.unless_gone(try_join_all(answers)).await else {
            return Err(asker.why_gone());
        };
        let answers: Object = answers?.into_iter().collect();
        if answers.is_empty() {
            sleep(RETRY_PAUSE).await;
        }
        Ok(answers.to_json())
    }

    /// Answers a legacy service's own request.
    pub async fn answer_request(self, asker: Asker, method: Method, params: Object) {
        asker.reply_with(self.answer(&asker, &method, params)).await;
    }

    async fn answer_keyed(
        self,
        asker: &Asker,
        request: Request,
    ) -> Result<(String, Json), Message> {
        match self.answer(asker, &request.method, request.params).await {
            Ok(answer) => Ok((request.key, answer)),
            Err(refusal) => Err(refusal.into_message(&request.method)),
        }
    }

    fn answerer(self, method: &Method, params: &Object) -> Answerer {
        self.setup.answerer(self.caller.abilities, method, params)
    }

    async fn answer(
        self,
        asker: &Asker,
        method: &Method,
        mut params: Object,
    ) -> Result<Json, Refusal> {
        let answerer = self.answerer(method, &params);
        tracing::debug!(?answerer, "the service asks for input");
        if answerer != Answerer::Agent {
            let setup = self.setup;
            return setup
                .answer_without_agent(answerer, asker, method, params)
                .await;
        }
        if !asker.link.has_tasks {
            return self.ask_agent(method, params).await;
        }
        let service = &self.setup.service;
        service.expose_task(&mut params);
        let answer = self.ask_agent(method, params).await?;
        let mut answer = answer.object().unwrap_or_default();
        service.restore_task(&mut answer);
        Ok(answer.to_json())
    }

    pub async fn ask_agent(self, method: &Method, mut params: Object) -> Result<Json, Refusal> {
        // To the agent the console is one server, so any context would be every service's.
        if wants_context(&params) {
            params.set("includeContext", Json::of("none"));
        }
        let id = Json::of(&random_token());
        convert::input_request(method, &mut params, &id, self.caller.version);
        let (answer, answered) = oneshot::channel();
        self.outbox.push(Step::Ask(Ask {
            id: id.clone(),
            method: method.clone(),
            params,
            answer,
        }));

        let mut open = OpenQuestion {
            input: self,
            id: Some(id),
        };
        let Ok(Ok(outcome)) = timeout(ANSWER_WITHIN, answered).await else {
            return Err(Refusal::unanswered());
        };
        open.id = None;
        outcome.map_err(Refusal::Agent)
    }
}

fn requests(required: &Object) -> Vec<Request> {
    let requests = required.object("inputRequests").unwrap_or_default();
    let read = |(key, request): (&str, &Json)| {
        let request = request.object().unwrap_or_default();
        Request {
            key: key.to_owned(),
            method: request.parse("method").unwrap_or_else(|| Method::from("")),
            params: request.object("params").unwrap_or_default(),
        }
    };
    requests.members().map(read).collect()
}

fn wants_context(params: &Object) -> bool {
    params
        .text("includeContext")
        .is_some_and(|context| context != "none")
}

/// Tells the agent when a question that it was asked is dropped, so that it can close its dialog.
struct OpenQuestion<'c> {
    input: Input<'c>,
    /// The id is taken away once the question is answered.
    id: Option<Json>,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        // A modern agent got the question as a result, so it has no request to cancel.
        if self.input.caller.era() == Era::Legacy
            && let Some(id) = self.id.take()
        {
            self.input.outbox.push(Step::Notify {
                method: Method::Cancelled,
                params: Object::default().with("requestId", id),
            });
        }
    }
}
