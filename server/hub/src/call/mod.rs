//! The one way to a tool, prompt or resource. Every call takes the same stages: route, policy,
//! relay and record.

mod answer;
mod consent;
mod cut;
mod exchange;
mod input;
mod placement;
mod policy;
mod record;
mod relay;
mod request;
mod route;

use std::sync::Arc;

use budget::Resource;
use model::{Code, Message};
use net::{Fault, sized_work};
use protocol::{Abilities, Json, Kind, Method, Object};
use tokio::task::spawn_blocking;
use tracing::Instrument;

use self::answer::Answer;
use self::exchange::Outbox;
pub use self::exchange::{Ask, CallError, Exchange, Step};
pub use self::input::ANSWER_WITHIN;
use self::record::{MOST_NAME_BYTES, Recording};
use self::relay::Relay;
use self::request::Request;
use self::route::{Route, Unknown};
use crate::caller::Caller;
use crate::catalog::{Catalog, READ_RESULT};
use crate::hub::Hub;
use crate::principal::Principal;
use crate::service::Subscription;

/// Cutting a result decodes its texts, which takes about this many times as long as a parse.
const CUTTING_WEIGHT: usize = 8;

/// The result of a tool that the console answers itself.
pub struct OwnResult {
    /// The caller is sent this notification ahead of the result.
    pub notification: Option<Method>,
    pub result: Json,
}

impl Hub {
    /// Starts a request whose method is relayed.
    pub fn call(
        self: &Arc<Self>,
        catalog: &Catalog,
        method: Method,
        mut params: Object,
        caller: Caller,
    ) -> Exchange {
        if catalog.cuts_results
            && method == Method::CallTool
            && params.text("name").as_deref() == Some(READ_RESULT)
        {
            return self.read_result(&params, &caller);
        }
        let route = match route::route(self, catalog, &caller.principal, &method, &mut params) {
            Ok(route) => route,
            Err(Unknown(name)) => {
                let reason = self.why_unknown(&method, &name);
                let recording = Recording::unknown(self, &method, &name, &caller);
                return refusal(recording, &name, reason);
            }
        };
        let recording = Recording::start(self, &route, &method, &params, &caller);
        let permit = match policy::admit(catalog, &route) {
            Ok(permit) => permit,
            Err(rule) => return refusal(recording, route.name(), rule),
        };
        let span = recording.span();
        let outbox = Outbox::default();
        let service = route
            .service()
            .expect("only `call_own` routes to no service");
        let service = service.clone();
        // Several services may give their apps one URI.
        if let Route::Tool(tool) = &route
            && let Some(app) = &tool.item.app_uri
        {
            self.origins
                .note_link(&caller.principal, &service.name, app);
        }
        let counted = match Kind::named_by(&method) {
            Some(_) => policy::count(self, catalog, &service.name, &caller.principal),
            None => Ok(()),
        };
        let gives_result = matches!(method, Method::CallTool | Method::TaskResult);
        let most_chars = catalog.most_result_chars(&service).filter(|_| gives_result);
        let mut request = Request::new(&route, method, params);
        let tool = most_chars.and_then(|_| Some(request.tool.as_ref()?.item.clone()));
        let hub = self.clone();
        let steps = outbox.clone();
        let work = async move {
            let relaying = async {
                counted.map_err(CallError::Refused)?;
                let account = hub.account_of(&caller.principal);
                let _counted = account
                    .take(Resource::Calls, 1)
                    .map_err(|refusal| CallError::of_fault(&service, Fault::unsent(refusal)))?;
                if let Some(tool) = request
                    .tool
                    .as_ref()
                    .filter(|tool| tool.why_asks().is_some())
                    .cloned()
                {
                    let asking =
                        consent::ask_admin(&hub, &caller.principal, &tool, &mut request, &steps);
                    Box::pin(asking).await.map_err(CallError::Refused)?;
                }
                let relay = Relay {
                    account: &account,
                    instance: placement::instance_for(&service, &caller, &steps).await?,
                    hub: &hub,
                    service: &service,
                    caller: &caller,
                    outbox: &steps,
                };
                relay.run(request, permit).await
            };
            let answer = relaying.await;
            let size = answer.as_ref().map_or(0, Answer::size);
            let finish = move || {
                let outcome = answer.map(|answer| {
                    let result = answer.for_caller(&hub, &service, &caller);
                    match most_chars.filter(|&most| result.as_bytes().len() > most) {
                        Some(most) => {
                            cut::cut(&hub, &caller.principal, tool.as_deref(), result, most)
                        }
                        None => result,
                    }
                });
                recording.finish(&outcome);
                outcome
            };
            let weight = if most_chars.is_some() {
                CUTTING_WEIGHT
            } else {
                1
            };
            sized_work(size * weight, finish).await
        };
        Exchange::new(work.instrument(span), outbox)
    }

    /// A subscription has no stream on which to ask for roots, so its project is the one that a
    /// call has found, or the bridge's.
    pub async fn subscribe(
        &self,
        catalog: &Catalog,
        caller: &Caller,
        uri: &str,
    ) -> Result<Subscription, CallError> {
        let service = route::service_for(self, catalog, &caller.principal, uri);
        let service = service.ok_or_else(|| not_offered(uri))?;
        // The URI is kept by the session, and twice by the instance.
        let size = 3 * uri.len() + 256;
        let held = self
            .account_of(&caller.principal)
            .take(Resource::Subscriptions, size);
        let held = held.map_err(CallError::Failed)?;
        let unasked = Caller {
            abilities: Abilities::empty(),
            ..caller.clone()
        };
        let instance = placement::instance_for(service, &unasked, &Outbox::default()).await?;
        Ok(Subscription::new(instance, uri, held))
    }

    /// Hears that a client has listed the resources. A URI among them then means the listed one,
    /// even if another service has linked to it.
    pub fn note_resources_listed(&self, catalog: &Catalog, principal: &Principal) {
        let uris = catalog.listed(Kind::Resource).map(|entry| &*entry.name);
        self.origins.forget_links(principal, uris);
    }

    /// Returns the ids of the tasks that this key has started, the oldest first.
    pub fn tasks(&self, principal: &Principal) -> Vec<String> {
        self.origins.tasks(principal)
    }

    /// Starts a call of one of the console's own tools. `answer` takes the place of the relay.
    pub fn call_own(
        self: &Arc<Self>,
        name: &str,
        params: &Object,
        caller: &Caller,
        answer: impl Future<Output = OwnResult> + Send + 'static,
    ) -> Exchange {
        let recording =
            Recording::start(self, &Route::Own(name), &Method::CallTool, params, caller);
        let span = recording.span();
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

    fn read_result(self: &Arc<Self>, params: &Object, caller: &Caller) -> Exchange {
        let (hub, reader) = (self.clone(), caller.principal.clone());
        let arguments = params.object("arguments").unwrap_or_default();
        let answer = async move {
            let reading = spawn_blocking(move || cut::read(&hub, &reader, &arguments));
            OwnResult {
                notification: None,
                result: reading.await.unwrap_or(Json::EMPTY_OBJECT),
            }
        };
        self.call_own(READ_RESULT, params, caller, answer)
    }

    /// Records a call of a tool that the gateway has refused with this result.
    pub fn refuse(
        self: &Arc<Self>,
        name: &str,
        caller: &Caller,
        reason: Message,
        result: Json,
    ) -> Exchange {
        Recording::unknown(self, &Method::CallTool, name, caller).refuse(reason);
        Exchange::new(std::future::ready(Ok(result)), Outbox::default())
    }

    /// A key's own catalog has nothing of the services outside its groups.
    fn why_unknown(&self, method: &Method, name: &str) -> Message {
        let kind = Kind::named_by(method).filter(|kind| matches!(kind, Kind::Tool | Kind::Prompt));
        match kind.filter(|&kind| self.admin_catalog().find(kind, name).is_some()) {
            Some(_) => Code::ToolOutsideGroups.into(),
            None => Code::NameUnknown.into(),
        }
    }
}

/// Every refusal looks like an unknown name, so that an agent cannot learn what is hidden from it.
fn refusal(recording: Recording, name: &str, reason: Message) -> Exchange {
    recording
        .span()
        .in_scope(|| tracing::debug!(reason = ?reason.code, "refused a call"));
    recording.refuse(reason);
    Exchange::new(
        std::future::ready(Err(not_offered(name))),
        Outbox::default(),
    )
}

fn not_offered(name: &str) -> CallError {
    let name = &name[..name.floor_char_boundary(MOST_NAME_BYTES)];
    CallError::NotOffered(Code::NotOffered.with("name", name))
}
