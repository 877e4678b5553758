//! Elicitation: what services are waiting for a person to answer.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use hub::{Asker, Refusal};
use indexmap::IndexMap;
use model::api::{Action, Answer, EndedQuestion, Failure, Question};
use model::{Code, ExactJson, Message};
use parking_lot::Mutex;
use protocol::{ErrorCode, Json, Object};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::form;

const MOST_PER_SERVICE: usize = 8;
const MOST_BYTES: usize = 64 << 10;
const MOST_ENDED: usize = 16;

#[derive(Default)]
pub struct Questions {
    waiting: Mutex<IndexMap<String, Waiting>>,
    ended: Mutex<VecDeque<EndedQuestion>>,
    generation: AtomicU64,
}

struct Waiting {
    question: Question,
    /// Takes the result for the service.
    result: oneshot::Sender<Json>,
}

impl Questions {
    pub fn waiting(&self) -> Vec<Question> {
        self.waiting
            .lock()
            .values()
            .map(|waiting| waiting.question.clone())
            .collect()
    }

    /// The latest few that got no answer, oldest first.
    pub fn ended(&self) -> Vec<EndedQuestion> {
        self.ended.lock().iter().cloned().collect()
    }

    /// An answer that does not fit the form leaves the question waiting.
    pub async fn answer(&self, id: &str, answer: Answer) -> Result<(), Failure> {
        let question = self
            .waiting
            .lock()
            .get(id)
            .map(|waiting| waiting.question.clone());
        let question = question.ok_or_else(|| self.gone(id))?;
        // The service's patterns may be slow to compile, and this thread relays every call.
        let checked = tokio::task::spawn_blocking(move || checked_result(&question, answer)).await;
        let result =
            checked.map_err(|error| Failure::new(500, Code::Internal.with("cause", error)))??;
        let waiting = self.take(id).ok_or_else(|| self.gone(id))?;
        waiting.result.send(result).map_err(|_| self.gone(id))
    }

    pub(crate) fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }

    /// A question that nobody answers in time is cancelled.
    pub(crate) async fn ask(
        self: Arc<Self>,
        asker: Asker,
        params: Object,
        within: Duration,
    ) -> Result<Json, Refusal> {
        let admitted = self.admit(&asker, &params);
        let question =
            admitted.map_err(|reason| Refusal::Console(ErrorCode::INVALID_PARAMS, reason))?;
        let id = question.id.clone();
        let (result, answered) = oneshot::channel();
        self.waiting
            .lock()
            .insert(id.clone(), Waiting { question, result });
        self.generation.fetch_add(1, SeqCst);

        let _withdraw = WithdrawOnDrop {
            questions: &self,
            id: &id,
            asker: &asker,
        };
        if let Ok(Ok(result)) = timeout(within, answered).await {
            return Ok(result);
        }
        self.withdraw(
            &id,
            Code::QuestionTimedOut.with("seconds", within.as_secs_f64()),
        );
        Ok(bare_result(Action::Cancel).to_json())
    }

    fn admit(&self, asker: &Asker, params: &Object) -> Result<Question, Message> {
        let url = (params.text("mode").as_deref() == Some("url"))
            .then(|| params.text("url").unwrap_or_default());
        if url.as_ref().is_some_and(|url| !net::is_secure(url)) {
            return Err(Code::UrlNotSecure.into());
        }
        let asked = self
            .waiting
            .lock()
            .values()
            .filter(|other| other.question.service == *asker.service)
            .count();
        if asked >= MOST_PER_SERVICE || params.to_json().as_bytes().len() > MOST_BYTES {
            return Err(Code::QuestionsTooMany
                .with("most", MOST_PER_SERVICE)
                .with("size", MOST_BYTES >> 10));
        }
        Ok(Question {
            id: hub::random_token(),
            service: asker.service.to_string(),
            message: asker
                .log
                .excerpt(&params.text("message").unwrap_or_default(), MOST_BYTES),
            schema: params.parse("requestedSchema").unwrap_or_default(),
            // The URL is shown as the browser will read it, so that look-alike letters show as
            // punycode.
            url: url
                .and_then(|url| url::Url::parse(&url).ok())
                .map(String::from),
        })
    }

    fn take(&self, id: &str) -> Option<Waiting> {
        let waiting = self.waiting.lock().shift_remove(id)?;
        self.generation.fetch_add(1, SeqCst);
        Some(waiting)
    }

    /// Does nothing to a question that has been answered.
    fn withdraw(&self, id: &str, reason: Message) {
        // The list is locked first, so that whoever finds the question gone also finds why.
        let mut ended = self.ended.lock();
        let Some(Waiting { question, .. }) = self.take(id) else {
            return;
        };
        if ended.len() == MOST_ENDED {
            ended.pop_front();
        }
        ended.push_back(EndedQuestion {
            id: question.id,
            service: question.service,
            reason,
        });
    }

    fn gone(&self, id: &str) -> Failure {
        let reason = self
            .ended
            .lock()
            .iter()
            .find(|ended| ended.id == id)
            .map(|ended| ended.reason.clone());
        Failure::new(404, reason.unwrap_or_else(|| Code::QuestionGone.into()))
    }
}

fn checked_result(question: &Question, answer: Answer) -> Result<Json, Failure> {
    let result = bare_result(answer.action);
    if answer.action != Action::Accept || question.url.is_some() {
        return Ok(result.to_json());
    }
    let not_object = || {
        Failure::new(
            422,
            Code::BadRequest.with_message("cause", Code::AnswerWrongType),
        )
    };
    let given = match answer.content {
        Some(ExactJson::Object(fields)) => fields,
        Some(_) => return Err(not_object()),
        None => IndexMap::new(),
    };
    let content = form::complete(&question.schema, given);
    let content =
        content.map_err(|problems| Failure::new(422, Code::AnswerInvalid).with(problems))?;
    let content = Json::from_text(&content.to_string()).ok_or_else(not_object)?;
    Ok(result.with("content", content).to_json())
}

fn bare_result(action: Action) -> Object {
    Object::default().with("action", Json::of(&action))
}

/// The hub drops the wait for an answer that is no longer wanted.
struct WithdrawOnDrop<'a> {
    questions: &'a Questions,
    id: &'a str,
    asker: &'a Asker,
}

impl Drop for WithdrawOnDrop<'_> {
    fn drop(&mut self) {
        self.questions.withdraw(self.id, self.asker.why_gone());
    }
}
