//! Clients of 2026-07-28: every request stands alone.

use std::sync::Arc;

use axum::response::Response;
use futures::future::join_all;
use futures::{Stream, StreamExt};
use http::{HeaderName, StatusCode};
use hub::{Announcement, CallError, Caller, Step, Subscription};
use protocol::{
    Abilities, Era, ErrorCode, Json, Kind, MODERN, Method, Object, RpcError, Version, convert,
    headers, meta, notification, reply,
};
use serde_json::{Value, json};

use crate::about::{capabilities, server_info, versions};
use crate::held::{HELD, Origin, Steps};
use crate::listen::{LIST_CHANGED, Listener};
use crate::request::Request;
use crate::respond::{self, Part, refusal};
use crate::session::Fingerprints;
use crate::state::Gateway;

const MOST_SUBSCRIPTIONS: usize = 1000;

/// These are in the order of [`LIST_CHANGED`].
const LIST_FILTERS: [&str; 3] = [
    "toolsListChanged",
    "promptsListChanged",
    "resourcesListChanged",
];

impl Gateway {
    /// `own` is the request's `_meta`.
    pub(crate) async fn serve_modern(
        self: &Arc<Self>,
        request: Request<'_>,
        own: Object,
    ) -> Response {
        let declared = Abilities::declared(&own.parse(meta::CAPABILITIES).unwrap_or_default());
        let mut caller = request
            .client
            .caller(Version::MODERN, declared, request.headers);
        caller.log_level = own.parse(meta::LOG_LEVEL);
        if let Err(error) = self.validate(&request, &caller, &own) {
            return respond::json(StatusCode::BAD_REQUEST, &request.id, &Err(error));
        }
        // The modern era has a task's result in `tasks/get`.
        if !request.method.is_relayed() || request.method == Method::TaskResult {
            return Box::pin(self.serve_own(request, caller)).await;
        }
        let Request {
            client,
            account,
            headers,
            id,
            method,
            params,
        } = request;
        let subject = params.get("name").or(params.get("uri")).cloned();
        let origin = Origin {
            client,
            method,
            subject,
        };
        let steps = match params.text("requestState") {
            Some(state) if state.starts_with(HELD) => self.held.resume(&state, &origin, &params),
            _ => Some(self.start_call(&origin, params, caller).await),
        };
        let Some(steps) = steps else {
            let reason = "This requestState is unknown, used or expired.";
            return refusal(StatusCode::OK, &id, ErrorCode::INVALID_PARAMS, reason);
        };
        let parts = self.clone().modern_parts(origin, id.clone(), steps);
        respond::answer(headers, id, account.clone(), parts).await
    }

    fn validate(
        &self,
        request: &Request<'_>,
        caller: &Caller,
        own: &Object,
    ) -> Result<(), RpcError> {
        let version = own.text(meta::VERSION);
        let Some(version) = version.filter(|_| own.object(meta::CAPABILITIES).is_some()) else {
            let reason = "_meta must give the protocol version and the client's capabilities.";
            return Err(RpcError::new(ErrorCode::INVALID_PARAMS, reason));
        };
        require_header(request, &headers::VERSION, &version)?;
        if version != MODERN {
            let data = json!({"supported": versions(), "requested": version});
            return Err(RpcError::with_data(
                ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
                "Unsupported protocol version",
                data,
            ));
        }
        let catalog = self.hub.catalog(&request.client.scope, caller);
        let mut mirrored = &[][..];
        if request.method == Method::CallTool
            && let Some(name) = request.params.text("name")
            && let Some(tool) = catalog.find(Kind::Tool, &name)
        {
            mirrored = &tool.item.mirrored;
        }
        for (name, value) in headers::mirrored(&request.method, &request.params, mirrored) {
            require_header(request, &name, &value)?;
        }
        Ok(())
    }

    async fn start_call(
        self: &Arc<Self>,
        origin: &Origin,
        params: Object,
        caller: Caller,
    ) -> Steps {
        let method = origin.method.clone();
        let exchange = self
            .call(&origin.client, None, method, params, caller)
            .await;
        let steps = self.clone().while_admitted(origin.client.clone(), exchange);
        steps.boxed()
    }

    async fn serve_own(self: &Arc<Self>, request: Request<'_>, caller: Caller) -> Response {
        match request.method {
            Method::Discover => {
                let scope = &request.client.scope;
                self.hub.until_introduced(scope).await;
                let mut result = json!({
                    "supportedVersions": versions(),
                    "capabilities": capabilities(Version::MODERN),
                    "_meta": {meta::SERVER: server_info()},
                });
                if let Some(instructions) = self.hub.catalog(scope, &caller).instructions() {
                    result["instructions"] = instructions.into();
                }
                respond::result(&request.id, convert::completed(Json::of(&result), true))
            }
            Method::Listen => self.listen(request, caller).await,
            _ => self.list(&request, &caller, None).await.unwrap_or_else(|| {
                let unknown = Err(RpcError::method_not_found());
                respond::json(StatusCode::NOT_FOUND, &request.id, &unknown)
            }),
        }
    }

    /// A request for input ends this answer with `input_required`; the call itself is held.
    fn modern_parts(
        self: Arc<Self>,
        origin: Origin,
        id: Json,
        mut steps: Steps,
    ) -> impl Stream<Item = Part> {
        async_stream::stream! {
            let last = loop {
                match steps.next().await {
                    Some(Step::Notify { method, params }) => {
                        yield Part::Interim(notification(&method, &params));
                    }
                    Some(Step::Ask(ask)) => {
                        let required = self.held.hold(origin, steps, ask);
                        break Part::Last(StatusCode::OK, reply(&id, &Ok(required)));
                    }
                    Some(Step::Done(outcome)) => {
                        let size = outcome.as_ref().map_or(0, |result| result.as_bytes().len());
                        break net::sized_work(size, move || last_part(&origin.method, &id, outcome)).await;
                    }
                    None => return,
                }
            };
            yield last;
        }
    }

    async fn listen(self: &Arc<Self>, request: Request<'_>, caller: Caller) -> Response {
        let Request {
            client, id, params, ..
        } = request;
        let asked: Value = params.parse("notifications").unwrap_or_default();
        let mut granted = json!({});
        let mut unwanted = Vec::new();
        for (filter, method) in LIST_FILTERS.into_iter().zip(LIST_CHANGED) {
            if asked[filter] == true {
                granted[filter] = true.into();
            } else {
                unwanted.push(method);
            }
        }

        let asked_uris = asked["resourceSubscriptions"].as_array();
        let asked_uris = asked_uris.into_iter().flatten().filter_map(Value::as_str);
        let mut uris = Vec::new();
        let mut subscriptions = Vec::new();
        for uri in asked_uris.take(MOST_SUBSCRIPTIONS) {
            // Each URI is looked for in the whole catalog.
            tokio::task::yield_now().await;
            let catalog = self
                .hub
                .catalog_for_name(&client.scope, &caller, Kind::Resource, uri)
                .await;
            if let Ok(subscription) = self.hub.subscribe(&catalog, &caller, uri).await {
                uris.push(uri);
                subscriptions.push(subscription);
            }
        }
        if !uris.is_empty() {
            granted["resourceSubscriptions"] = json!(uris);
        }
        join_all(subscriptions.iter().map(Subscription::established)).await;

        let granted = Object::default().with("notifications", Json::of(&granted));
        let acknowledged = futures::stream::iter([(Method::ListenAcknowledged, granted)]);
        let listening = Listening {
            seen: self.fingerprints(&client, &caller, &Default::default()),
            subscriptions,
        };
        let changes = self.changes(client, caller, listening);
        let wanted =
            changes.filter(move |(method, _)| std::future::ready(!unwanted.contains(method)));
        respond::events(acknowledged.chain(wanted).map(move |(method, params)| {
            let mut own = params.object("_meta").unwrap_or_default();
            own.set(meta::SUBSCRIPTION, id.clone());
            notification(&method, &params.with("_meta", own.to_json()))
        }))
    }
}

struct Listening {
    seen: Fingerprints,
    subscriptions: Vec<Subscription>,
}

impl Listener for Listening {
    fn swap_seen(&mut self, now: Fingerprints) -> Fingerprints {
        std::mem::replace(&mut self.seen, now)
    }

    fn wants(&self, announcement: &Announcement) -> bool {
        announcement.method == Method::ResourceUpdated
            && self
                .subscriptions
                .iter()
                .any(|own| own.covers(announcement))
    }

    fn subscribed_uris(&self, is_meant: fn(&Subscription) -> bool) -> Vec<String> {
        let meant = self.subscriptions.iter().filter(|own| is_meant(own));
        meant.map(|own| own.uri.clone()).collect()
    }

    fn replace(&mut self, subscription: Subscription) {
        self.subscriptions.retain(|own| own.uri != subscription.uri);
        self.subscriptions.push(subscription);
    }
}

fn require_header(request: &Request<'_>, name: &HeaderName, value: &str) -> Result<(), RpcError> {
    if headers::matches(request.headers.get(name), value) {
        return Ok(());
    }
    let reason = format!("The header {name} is missing or differs from the body.");
    Err(RpcError::new(ErrorCode::HEADER_MISMATCH, &reason))
}

fn last_part(method: &Method, id: &Json, outcome: Result<Json, CallError>) -> Part {
    let mut status = StatusCode::OK;
    let outcome = match respond::outcome(method, Era::Modern, outcome) {
        Ok(result) => Ok(convert::completed(result, *method == Method::ReadResource)),
        Err(error) => match error.code() {
            Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY) => {
                status = StatusCode::BAD_REQUEST;
                Err(error)
            }
            Some(ErrorCode::RESOURCE_NOT_FOUND) => Err(error.recoded(ErrorCode::INVALID_PARAMS)),
            _ => Err(error),
        },
    };
    Part::Last(status, reply(id, &outcome))
}
