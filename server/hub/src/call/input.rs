//! Who answers when a service needs input: the calling agent if it can, else the console. Nothing that
//! `[mcp.client]` has switched off goes to either.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use model::{Code, Message};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::Step;
use super::relay::Relay;
use crate::link::Link;
use crate::protocol::{ErrorCode, Json, Object, reply, rpc_error};
use crate::{Abilities, Service};

/// How long an agent, and so perhaps a person, has to answer.
pub const ANSWER_WITHIN: Duration = Duration::from_secs(10 * 60);

impl Relay {
    pub(super) fn caller_abilities(&self) -> Abilities {
        self.caller.abilities & self.service.shared.switched_on()
    }

    /// Whether an `input_required` result can go to the caller as it is.
    pub(super) fn caller_takes(&self, required: &Object) -> bool {
        let fits =
            |(_, method, params): (_, String, _)| self.caller_answers(&method, &params) && !wants_context(&params);
        self.caller.modern && requests(required).all(fits)
    }

    /// The `inputResponses` for a modern service.
    pub(super) async fn answer_all(&self, required: &Object) -> Result<Json, Message> {
        let answers = requests(required).map(async |(key, method, params)| match self.answer(&method, params).await {
            Ok(answer) => Ok((key, answer)),
            Err(error) => {
                let cause = error.object().and_then(|error| error.text("message")).unwrap_or_default();
                Err(Code::InputFailed.with("method", method).with("cause", cause))
            }
        });
        let answers: Object = try_join_all(answers).await?.into_iter().collect();
        if answers.is_empty() {
            // The service only wants to be asked again.
            sleep(Duration::from_millis(250)).await;
        }
        Ok(answers.to_json())
    }

    /// Answers a legacy service's own request. It gets a reply even if the call is cancelled meanwhile.
    pub(super) async fn answer_request(&self, link: &Arc<Link>, id: Json, method: String, params: Object) {
        let mut owed = Owed { link, id, outcome: Err(unanswered()) };
        owed.outcome = self.answer(&method, params).await;
    }

    fn caller_answers(&self, method: &str, params: &Object) -> bool {
        Abilities::needed_for(method, params).is_some_and(|needed| self.caller_abilities().has(needed))
    }

    async fn answer(&self, method: &str, params: Object) -> Result<Json, Json> {
        if !self.caller_answers(method, &params) {
            return self.service.ask_host(method, params).await;
        }
        // To the agent the console is one server, so any context would be every service's.
        let params = if wants_context(&params) { params.with("includeContext", Json::of("none")) } else { params };
        let (answer, answered) = oneshot::channel();
        self.outbox.push(Step::Ask { method: method.to_owned(), params, answer });
        timeout(ANSWER_WITHIN, answered).await.ok().and_then(Result::ok).unwrap_or_else(|| Err(unanswered()))
    }
}

impl Service {
    pub(crate) async fn ask_host(self: &Arc<Self>, method: &str, params: Object) -> Result<Json, Json> {
        let servable = Abilities::needed_for(method, &params).is_some_and(|needed| self.shared.servable().has(needed));
        if !servable {
            return Err(rpc_error(ErrorCode::METHOD_NOT_FOUND, &Code::InputRefused.with("method", method).to_string()));
        }
        self.shared.options.host.answer(self, method, params).await
    }
}

/// The key, method and params of each input request.
fn requests(required: &Object) -> impl Iterator<Item = (String, String, Object)> + use<> {
    let requests = required.object("inputRequests").unwrap_or_default();
    let request = |(key, request): (&str, &Json)| {
        let request = request.object().unwrap_or_default();
        (key.to_owned(), request.text("method").unwrap_or_default(), request.object("params").unwrap_or_default())
    };
    requests.members().map(request).collect::<Vec<_>>().into_iter()
}

fn wants_context(params: &Object) -> bool {
    params.text("includeContext").is_some_and(|context| context != "none")
}

fn unanswered() -> Json {
    rpc_error(ErrorCode::INTERNAL_ERROR, "The client did not answer.")
}

struct Owed<'l> {
    link: &'l Link,
    id: Json,
    outcome: Result<Json, Json>,
}

impl Drop for Owed<'_> {
    fn drop(&mut self) {
        self.link.wire.post(reply(&self.id, &self.outcome));
    }
}
