//! Who answers when a service needs input: the calling agent if it can, else the console. Nothing that
//! `[mcp.client]` has switched off goes to either.

use std::time::Duration;

use futures::future::try_join_all;
use model::Message;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::relay::Relay;
use super::{Ask, Step};
use crate::protocol::{Json, Object};
use crate::{Abilities, Asker, Refusal};

/// How long an agent, and so perhaps a person, has to answer.
pub const ANSWER_WITHIN: Duration = Duration::from_secs(10 * 60);

impl Relay {
    pub(super) fn caller_abilities(&self) -> Abilities {
        self.caller.abilities & self.service.shared.switched_on()
    }

    /// Whether an `input_required` result can go to the caller as it is.
    pub(super) fn caller_takes(&self, required: &Object) -> bool {
        let fits = |(_, method, params): (_, String, _)| {
            self.caller_answers(&method, &params) && !wants_context(&params)
        };
        self.caller.modern && requests(required).all(fits)
    }

    /// The `inputResponses` for a modern service.
    pub(super) async fn answer_all(
        &self,
        asker: Asker,
        required: &Object,
    ) -> Result<Json, Message> {
        let answers = requests(required).map(async |(key, method, params)| {
            let answer = self.answer(&asker, &method, params).await;
            answer
                .map(|answer| (key, answer))
                .map_err(|refusal| refusal.into_message(&method))
        });
        let answers = asker
            .unless_gone(try_join_all(answers))
            .await
            .ok_or_else(|| asker.why_gone())?;
        let answers: Object = answers?.into_iter().collect();
        if answers.is_empty() {
            // The service only wants to be asked again.
            sleep(Duration::from_millis(250)).await;
        }
        Ok(answers.to_json())
    }

    /// Answers a legacy service's own request.
    pub(super) async fn answer_request(&self, asker: Asker, method: String, params: Object) {
        asker.reply_with(self.answer(&asker, &method, params)).await;
    }

    fn caller_answers(&self, method: &str, params: &Object) -> bool {
        Abilities::needed_for(method, params)
            .is_some_and(|needed| self.caller_abilities().has(needed))
    }

    async fn answer(&self, asker: &Asker, method: &str, params: Object) -> Result<Json, Refusal> {
        if !self.caller_answers(method, &params) {
            return asker.ask_host(method, params).await;
        }
        // To the agent the console is one server, so any context would be every service's.
        let params = if wants_context(&params) {
            params.with("includeContext", Json::of("none"))
        } else {
            params
        };
        let id = Json::of(&crate::random_token());
        let (answer, answered) = oneshot::channel();
        self.outbox.push(Step::Ask(Ask {
            id: id.clone(),
            method: method.to_owned(),
            params,
            answer,
        }));

        let mut open = OpenQuestion {
            relay: self,
            id: Some(id),
        };
        let Ok(Ok(outcome)) = timeout(ANSWER_WITHIN, answered).await else {
            return Err(Refusal::unanswered());
        };
        open.id = None;
        outcome.map_err(Refusal::Agent)
    }
}

/// The key, method and params of each input request.
fn requests(required: &Object) -> impl Iterator<Item = (String, String, Object)> + use<> {
    let requests = required.object("inputRequests").unwrap_or_default();
    let request = |(key, request): (&str, &Json)| {
        let request = request.object().unwrap_or_default();
        (
            key.to_owned(),
            request.text("method").unwrap_or_default(),
            request.object("params").unwrap_or_default(),
        )
    };
    requests
        .members()
        .map(request)
        .collect::<Vec<_>>()
        .into_iter()
}

fn wants_context(params: &Object) -> bool {
    params
        .text("includeContext")
        .is_some_and(|context| context != "none")
}

/// Tells the agent when a question that it was asked is dropped, so that it can close its dialog.
struct OpenQuestion<'r> {
    relay: &'r Relay,
    /// `None` once it is answered.
    id: Option<Json>,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        // A modern agent got the question as a result, so it has no request to cancel.
        if let Some(id) = self.id.take().filter(|_| !self.relay.caller.modern) {
            let params = Object::default().with("requestId", id);
            self.relay.outbox.push(Step::Notify {
                method: "notifications/cancelled".into(),
                params,
            });
        }
    }
}
