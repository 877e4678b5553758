//! The one way to a tool, prompt or resource. Every call takes the same stages: route, policy,
//! relay and record.

mod caller;
mod exchange;
mod input;
mod policy;
mod record;
mod relay;
mod route;

use std::sync::Arc;

use futures::FutureExt;
use model::Code;
use protocol::{Json, Method, Object};
use tracing::{Instrument, Span};

pub use self::caller::Caller;
use self::exchange::Outbox;
pub use self::exchange::{Ask, CallError, Exchange, Step};
pub use self::input::ANSWER_WITHIN;
use self::record::Recording;
use self::relay::Relay;
use self::route::{Route, Unknown};
use crate::catalog::Catalog;
use crate::hub::Hub;
use crate::principal::Principal;

/// Of an unknown name, this much is repeated and recorded.
const MOST_NAME_BYTES: usize = 200;

/// The result of a tool that the console answers itself.
pub struct OwnResult {
    /// The caller is sent this notification ahead of the result.
    pub notification: Option<Method>,
    pub result: Json,
}

impl Hub {
    /// Starts `tools/call`, `prompts/get`, `resources/read` or `completion/complete`.
    pub fn call(
        self: &Arc<Self>,
        catalog: &Catalog,
        method: Method,
        mut params: Object,
        caller: Caller,
    ) -> Exchange {
        let route = match route::route(catalog, &method, &mut params) {
            Ok(route) => route,
            Err(unknown) => return self.refuse(&unknown, &caller.principal),
        };
        let permit = match policy::admit(self, catalog, &route, &caller.principal) {
            Ok(permit) => permit,
            Err(unknown) => return self.refuse(&unknown, &caller.principal),
        };
        let (recording, span) = self.start_record(&route, &method, &params, &caller.principal);
        let outbox = Outbox::default();
        let relay = Relay::new(&route, method, params, caller, outbox.clone());
        let work = relay
            .run(permit)
            .inspect(|outcome| recording.finish(outcome));
        Exchange::new(work.instrument(span), outbox)
    }

    /// Starts a call of one of the console's own tools. `answer` takes the place of the relay.
    pub fn call_own(
        self: &Arc<Self>,
        catalog: &Catalog,
        name: &str,
        params: &Object,
        principal: &Principal,
        answer: impl Future<Output = OwnResult> + Send + 'static,
    ) -> Exchange {
        let route = Route::Own(name);
        if let Err(unknown) = policy::admit(self, catalog, &route, principal) {
            return self.refuse(&unknown, principal);
        }
        let (recording, span) = self.start_record(&route, &Method::CallTool, params, principal);
        let outbox = Outbox::default();
        let notifications = outbox.clone();
        let work = async move {
            let answer = answer.await;
            if let Some(method) = answer.notification {
                let params = Object::default();
                notifications.push(Step::Notify { method, params });
            }
            let outcome = Ok(answer.result);
            recording.finish(&outcome);
            outcome
        };
        Exchange::new(work.instrument(span), outbox)
    }

    /// The span has names only, and never an argument or a result.
    fn start_record(
        self: &Arc<Self>,
        route: &Route<'_>,
        method: &Method,
        params: &Object,
        principal: &Principal,
    ) -> (Recording, Span) {
        let subject = route.subject(method);
        let span = tracing::debug_span!(
            "call",
            principal = principal.label(),
            service = route.service().map(|service| &*service.name),
            subject = &*subject
        );
        let mut recording = Recording::start(self, route.service(), subject, principal);
        recording.note_arguments(params);
        (recording, span)
    }

    fn refuse(self: &Arc<Self>, Unknown(name): &Unknown, principal: &Principal) -> Exchange {
        let name = &name[..name.floor_char_boundary(MOST_NAME_BYTES)];
        let refusal = Err(CallError::NotOffered(Code::NotOffered.with("name", name)));
        Recording::start(self, None, name.into(), principal).finish(&refusal);
        Exchange::new(std::future::ready(refusal), Outbox::default())
    }
}
