//! Calls that stay open at a legacy service while a modern client fetches an answer.

use std::collections::HashMap;

use futures::StreamExt;
use futures::stream::BoxStream;
use hub::{ANSWER_WITHIN, Ask, Step};
use parking_lot::Mutex;
use protocol::{Json, Method, Object};
use tokio::time::Instant;

use crate::client::Client;

/// This marks a `requestState` as ours. Any other belongs to a modern service, and is passed on.
pub const HELD: &str = "mcp-console-held:";
const QUESTION: &str = "input";

pub type Steps = BoxStream<'static, Step>;

/// The calls by their `requestState`.
#[derive(Default)]
pub struct HeldCalls(Mutex<HashMap<String, Held>>);

/// What a retry must have in common with the request that it continues.
pub struct Origin {
    pub client: Client,
    pub method: Method,
    pub subject: Option<Json>,
}

struct Held {
    origin: Origin,
    steps: Steps,
    ask: Ask,
    since: Instant,
}

impl HeldCalls {
    pub fn expire(&self) {
        self.0.lock().retain(|_, held| held.is_fresh());
    }

    /// Returns the `input_required` result that stands for the call.
    pub fn hold(&self, origin: Origin, steps: Steps, ask: Ask) -> Json {
        let state = format!("{HELD}{}", hub::random_token());
        let mut question = Object::default();
        question.set("method", Json::of(ask.method.as_str()));
        question.set("params", ask.params.to_json());
        let questions = Object::default().with(QUESTION, question.to_json());

        let mut result = Object::default();
        result.set("resultType", Json::of("input_required"));
        result.set("inputRequests", questions.to_json());
        result.set("requestState", Json::of(&state));
        let held = Held {
            origin,
            steps,
            ask,
            since: Instant::now(),
        };
        self.0.lock().insert(state, held);
        result.to_json()
    }

    /// A state works once, and only for the client and the request that it was given to.
    pub fn resume(&self, state: &str, retry: &Origin, params: &Object) -> Option<Steps> {
        let mut calls = self.0.lock();
        let held = calls.get(state)?;
        if !held.is_fresh() || !held.origin.is(retry) {
            return None;
        }
        let Held { steps, ask, .. } = calls.remove(state)?;
        let answers = params.object("inputResponses").unwrap_or_default();
        let Some(given) = answers.get(QUESTION) else {
            let asking_again = futures::stream::iter([Step::Ask(ask)]);
            return Some(asking_again.chain(steps).boxed());
        };
        // The service may have stopped waiting; the call's next step then says what became of it.
        let _ = ask.answer.send(Ok(given.clone()));
        Some(steps)
    }
}

impl Held {
    fn is_fresh(&self) -> bool {
        self.since.elapsed() < ANSWER_WITHIN
    }
}

impl Origin {
    fn is(&self, other: &Self) -> bool {
        self.client.is(&other.client)
            && self.method == other.method
            && self.subject == other.subject
    }
}
