//! Holds a call back until an admin has allowed it.

use std::time::Duration;

use model::api::Verdict;
use model::{Code, ExactJson, Message};
use protocol::{Json, Method, Object};
use tokio::time::{Instant, timeout_at};

use super::exchange::{Outbox, Step};
use super::request::Request;
use crate::catalog::Entry;
use crate::hub::Hub;
use crate::principal::Principal;
use crate::rules::Subject;

const USUAL_WAIT_SECONDS: f64 = 300.0;
const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const MOST_ARGUMENTS_KIB: usize = 1024;

/// Progress must grow, so ours stays far below the first that the service will report.
const PROGRESS_STEP: f64 = 1e-6;

/// Afterwards the request has the very arguments that were shown.
pub async fn ask_admin(
    hub: &Hub,
    principal: &Principal,
    tool: &Entry,
    request: &mut Request,
    outbox: &Outbox,
) -> Result<(), Message> {
    let subject = Subject {
        principal: principal.clone(),
        service: tool.service.name.clone(),
        tool: tool.item.key.clone(),
    };
    let Some(reason) = tool
        .why_asks()
        .filter(|_| !hub.waiting.is_allowed(&subject))
    else {
        return Ok(());
    };
    let arguments = unambiguous(request.params.get("arguments"));
    let arguments =
        arguments.ok_or_else(|| Code::CallNotShowable.with("most", MOST_ARGUMENTS_KIB))?;
    request.fix_arguments(arguments.clone());

    let seconds = hub
        .settings()
        .elicitation_timeout_seconds
        .unwrap_or(USUAL_WAIT_SECONDS);
    let within = Duration::from_secs_f64(seconds);
    let deadline = Instant::now() + within;
    let mut ticket = hub
        .waiting
        .add(subject, reason.clone(), arguments, within)?;
    let mut progress = 0.0;
    while Instant::now() < deadline {
        if let Some(token) = &request.progress_token {
            progress += PROGRESS_STEP;
            let params = Object::default()
                .with("progressToken", token.clone())
                .with("progress", Json::of(&progress))
                .with(
                    "message",
                    Json::of(&Message::from(Code::CallWaits).to_string()),
                );
            outbox.push(Step::Notify {
                method: Method::Progress,
                params,
            });
        }
        let next = deadline.min(Instant::now() + PROGRESS_EVERY);
        match timeout_at(next, &mut ticket.answer).await {
            Err(_) => {}
            Ok(Ok(Verdict::Refuse)) => return Err(Code::CallRefused.into()),
            Ok(Ok(_)) if principal.is_admitted(&hub.settings()) => return Ok(()),
            Ok(_) => return Err(Code::CallKeyGone.into()),
        }
    }
    Err(Code::CallUnanswered.with("seconds", seconds))
}

/// Written anew, they have no key twice, which the page and the service might each read in its own way.
fn unambiguous(arguments: Option<&Json>) -> Option<Json> {
    let Some(given) = arguments.filter(|given| **given != Json::NULL) else {
        return Some(Json::EMPTY_OBJECT);
    };
    let is_showable = given.is_object() && given.as_bytes().len() <= MOST_ARGUMENTS_KIB << 10;
    let parsed: ExactJson = is_showable.then(|| given.parse())??;
    Some(Json::of(&parsed))
}
