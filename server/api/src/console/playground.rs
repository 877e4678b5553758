//! Calls that an admin makes, from the playground or a terminal.

use std::collections::HashMap;

use futures::StreamExt;
use hub::protocol::{Json, Object};
use hub::{CallError, Caller, Step};
use model::Code;
use model::api::{CallProgress, Failure};
use parking_lot::Mutex;

use super::Console;
use crate::error::{bad_request, internal};

/// The progress of the calls in flight, by the id that their maker chose.
#[derive(Default)]
pub struct Trials(Mutex<HashMap<String, CallProgress>>);

impl Console {
    /// Dropping the future cancels the call.
    pub async fn call(&self, id: &str, method: &str, params: Object) -> Result<Json, Failure> {
        let method = ["tools/call", "prompts/get", "resources/read"]
            .into_iter()
            .find(|known| *known == method);
        let method = method.ok_or_else(|| {
            bad_request("`method` must be tools/call, prompts/get or resources/read")
        })?;
        let meta = Object::default()
            .with("progressToken", Json::of(id))
            .to_json();
        let params = params.with("_meta", meta);
        let mut steps = self.hub.call(
            &self.hub.catalog(&None),
            method,
            params,
            Caller::new("(admin)".into()),
        );
        let _forget = Forget(&self.trials, id);
        loop {
            match steps
                .next()
                .await
                .ok_or_else(|| internal("the call ended without a result"))?
            {
                Step::Notify { params, .. } => self.trials.0.lock().extend(
                    params
                        .to_json()
                        .parse()
                        .map(|progress| (id.to_owned(), progress)),
                ),
                Step::Ask(_) => {}
                Step::Done(Ok(result)) => return Ok(result),
                Step::Done(Err(CallError::NotOffered(reason))) => {
                    return Err(Failure::new(404, reason));
                }
                Step::Done(Err(CallError::Failed(reason))) => {
                    return Err(Failure::new(502, reason));
                }
                Step::Done(Err(CallError::Rpc(error))) => {
                    let cause = error
                        .object()
                        .and_then(|error| error.text("message"))
                        .unwrap_or_else(|| error.to_string());
                    return Err(Failure::new(
                        502,
                        Code::ServiceRefused
                            .with("method", method)
                            .with("cause", cause),
                    ));
                }
            }
        }
    }

    pub fn progress(&self, id: &str) -> Option<CallProgress> {
        self.trials.0.lock().get(id).cloned()
    }
}

struct Forget<'a>(&'a Trials, &'a str);

impl Drop for Forget<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(self.1);
    }
}
