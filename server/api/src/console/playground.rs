//! Calls that an admin makes, from the playground or a terminal.

use futures::StreamExt;
use hub::{CallError, Caller, Principal, Scope, Step};
use model::Code;
use model::api::{CallProgress, Failure};
use protocol::{Json, Kind, Method, Object};

use super::Console;
use super::pending::Trials;
use crate::error::{bad_request, internal};

impl Console {
    /// Dropping the future cancels the call. The record has a person in brackets, like `(admin)`.
    pub async fn call(
        &self,
        id: &str,
        method: Method,
        params: Object,
        person: Option<&str>,
    ) -> Result<Json, Failure> {
        let Some(kind) = Kind::named_by(&method) else {
            return Err(bad_request(
                "`method` must be tools/call, prompts/get or resources/read",
            ));
        };
        let meta = Object::default().with("progressToken", Json::of(id));
        let params = params.with("_meta", meta.to_json());
        let caller = Caller {
            person: person.map(|name| format!("({name})").into()),
            ..Caller::new(Principal::Admin)
        };
        let name = params.text(kind.key()).unwrap_or_default();
        let catalog = self
            .hub
            .catalog_for_name(&Scope::default(), &caller, kind, &name)
            .await;
        let mut steps = self.hub.call(&catalog, method.clone(), params, caller);
        let _forget = ForgetOnDrop {
            trials: &self.trials,
            id,
        };
        while let Some(step) = steps.next().await {
            match step {
                Step::Notify { params, .. } => {
                    if let Some(progress) = params.to_json().parse() {
                        self.trials.0.lock().insert(id.to_owned(), progress);
                    }
                }
                Step::Ask(_) => {}
                Step::Done(outcome) => return outcome.map_err(|error| failure(&method, error)),
            }
        }
        Err(internal("the call ended without a result"))
    }

    pub fn progress(&self, id: &str) -> Option<CallProgress> {
        self.trials.0.lock().get(id).cloned()
    }
}

fn failure(method: &Method, error: CallError) -> Failure {
    match error {
        CallError::NotOffered(reason) => Failure::new(404, reason),
        CallError::Refused(reason) => Failure::new(403, reason),
        CallError::Failed(reason) => Failure::new(502, reason),
        CallError::Rpc(error) => {
            let cause = error.message().unwrap_or_else(|| error.to_string());
            let refused = Code::ServiceRefused.with("method", method);
            Failure::new(502, refused.with("cause", cause))
        }
    }
}

struct ForgetOnDrop<'a> {
    trials: &'a Trials,
    id: &'a str,
}

impl Drop for ForgetOnDrop<'_> {
    fn drop(&mut self) {
        self.trials.0.lock().remove(self.id);
    }
}
