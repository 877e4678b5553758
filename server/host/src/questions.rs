//! Elicitation: what services are waiting for a person to answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use hub::Service;
use hub::protocol::{ErrorCode, Json, Object, rpc_error};
use indexmap::IndexMap;
use model::Code;
use model::api::{Action, Answer, Question};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

const MOST_PER_SERVICE: usize = 8;
const MOST_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Questions {
    waiting: Mutex<IndexMap<String, (Question, oneshot::Sender<Answer>)>>,
    generation: AtomicU64,
}

impl Questions {
    pub fn waiting(&self) -> Vec<Question> {
        self.waiting.lock().values().map(|(question, _)| question.clone()).collect()
    }

    /// `None` if nobody is waiting for it any more.
    pub fn answer(&self, id: &str, answer: Answer) -> Option<()> {
        self.withdraw(id)?.send(answer).ok()
    }

    pub(crate) fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }

    /// A question that nobody answers in time is cancelled.
    pub(crate) async fn ask(
        self: Arc<Self>,
        service: Arc<Service>,
        params: Object,
        within: Duration,
    ) -> Result<Json, Json> {
        let refuse = |reason: model::Message| Err(rpc_error(ErrorCode::INVALID_PARAMS, &reason.to_string()));
        let url = (params.text("mode").as_deref() == Some("url")).then(|| params.text("url").unwrap_or_default());
        if url.as_ref().is_some_and(|url| !net::is_secure(url)) {
            return refuse(Code::UrlNotSecure.into());
        }
        let asked = self.waiting.lock().values().filter(|(other, _)| other.service == *service.name).count();
        if asked >= MOST_PER_SERVICE || params.to_json().as_bytes().len() > MOST_BYTES {
            return refuse(Code::QuestionsTooMany.with("most", MOST_PER_SERVICE).with("size", MOST_BYTES >> 10));
        }
        let question = Question {
            id: hub::random_token(),
            service: service.name.to_string(),
            message: service.log.excerpt(&params.text("message").unwrap_or_default(), MOST_BYTES),
            schema: params.parse("requestedSchema").unwrap_or_default(),
            // As the browser will read it, so that look-alike letters show as punycode.
            url: url.and_then(|url| url::Url::parse(&url).ok()).map(String::from),
        };
        let (sender, receiver) = oneshot::channel();
        self.waiting.lock().insert(question.id.clone(), (question.clone(), sender));
        self.generation.fetch_add(1, SeqCst);
        let _withdraw = Withdraw(&self, &question.id);
        let answer = tokio::time::timeout(within, receiver).await.ok().and_then(Result::ok).unwrap_or_default();

        let mut result = json!({"action": answer.action});
        if answer.action == Action::Accept && question.url.is_none() {
            let defaults = question.schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(name, field)| Some((name, field.get("default")?)));
            let given = answer.content.iter().filter_map(Value::as_object).flatten();
            result["content"] = defaults.chain(given).map(|(name, value)| (name, value.clone())).collect();
        }
        Ok(Json::of(&result))
    }

    fn withdraw(&self, id: &str) -> Option<oneshot::Sender<Answer>> {
        let (_, sender) = self.waiting.lock().shift_remove(id)?;
        self.generation.fetch_add(1, SeqCst);
        Some(sender)
    }
}

/// The notice goes when its call does.
struct Withdraw<'a>(&'a Questions, &'a str);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        self.0.withdraw(self.1);
    }
}
