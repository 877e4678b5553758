//! Clients of 2026-07-28: every request stands alone.

use std::collections::HashMap;
use std::sync::Arc;

use axum::response::Response;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use http::StatusCode;
use hub::protocol::{
    ErrorCode, Json, LEGACY, MODERN, Object, headers, meta, notification, reply, rpc_error,
    severity,
};
use hub::{ANSWER_WITHIN, Abilities, Announcement, Ask, Caller, Kind, Step, Subscription};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::listen::{Fingerprints, LIST_CHANGED, Listener};
use crate::respond::{self, Part, refusal};
use crate::{Client, Gateway, Request, capabilities, server_info};

/// Marks a `requestState` as ours; any other belongs to a modern service and is passed on.
const HELD: &str = "mcp-console-held:";
const QUESTION: &str = "input";
const LIST_FILTERS: [&str; 3] = [
    "toolsListChanged",
    "promptsListChanged",
    "resourcesListChanged",
];

/// Calls that stay open at their service while the client fetches an answer, by their `requestState`.
#[derive(Default)]
pub struct HeldCalls(Mutex<HashMap<String, Held>>);

struct Held {
    origin: Origin,
    steps: BoxStream<'static, Step>,
    ask: Ask,
    since: Instant,
}

/// What a retry must have in common with the request that it continues.
struct Origin {
    client: Client,
    method: &'static str,
    subject: Option<Json>,
}

impl Gateway {
    pub(crate) async fn serve_modern(
        self: &Arc<Self>,
        request: Request<'_>,
        own: Object,
    ) -> Response {
        let catalog = self.hub.catalog(&request.client.scope);
        let tool = (request.method == "tools/call")
            .then(|| catalog.find(Kind::Tool, &request.params.text("name")?))
            .flatten();
        if let Err(error) = validate(&request, &own, tool.map_or(&[], |tool| &tool.item.mirrored)) {
            return respond::json(StatusCode::BAD_REQUEST, &request.id, &Err(error));
        }
        let Some(method) = request.relayed_method() else {
            return self.serve_own(request).await;
        };

        let Request {
            client,
            headers,
            id,
            params,
            ..
        } = request;
        let origin = Origin {
            client,
            method,
            subject: params.get("name").or(params.get("uri")).cloned(),
        };
        let steps = match params
            .text("requestState")
            .filter(|state| state.starts_with(HELD))
        {
            Some(state) => match self.held.resume(&state, &origin, &params) {
                Some(steps) => steps,
                None => {
                    return refusal(
                        StatusCode::OK,
                        &id,
                        ErrorCode::INVALID_PARAMS,
                        "This requestState is unknown, used or expired.",
                    );
                }
            },
            None => {
                let caller = Caller {
                    abilities: Abilities::declared(
                        &own.parse(meta::CAPABILITIES).unwrap_or_default(),
                    ),
                    modern: true,
                    log_level: own.text(meta::LOG_LEVEL).and_then(|level| severity(&level)),
                    ..Caller::new(origin.client.label())
                };
                let exchange = self
                    .call(&origin.client, None, method, params, caller)
                    .await;
                self.clone()
                    .while_admitted(origin.client.clone(), exchange)
                    .boxed()
            }
        };
        drop(catalog);
        respond::answer(headers, self.clone().modern_parts(origin, id, steps)).await
    }

    async fn serve_own(self: &Arc<Self>, request: Request<'_>) -> Response {
        match request.method.as_str() {
            "server/discover" => {
                let result = json!({"supportedVersions": versions(), "capabilities": capabilities(), "_meta": {meta::SERVER: server_info()}});
                respond::result(&request.id, completed(Json::of(&result), true))
            }
            "subscriptions/listen" => Box::pin(self.listen(request)).await,
            _ => self.list(&request, None).unwrap_or_else(|| {
                refusal(
                    StatusCode::NOT_FOUND,
                    &request.id,
                    ErrorCode::METHOD_NOT_FOUND,
                    "Method not found",
                )
            }),
        }
    }

    /// A request for input ends this answer with `input_required`; the call itself is held.
    fn modern_parts(
        self: Arc<Self>,
        origin: Origin,
        id: Json,
        mut steps: BoxStream<'static, Step>,
    ) -> impl Stream<Item = Part> {
        async_stream::stream! {
            let outcome = loop {
                match steps.next().await {
                    Some(Step::Notify { method, params }) => yield Part::Interim(notification(&method, &params)),
                    Some(Step::Ask(ask)) => break Ok(self.held.hold(Held { origin, steps, ask, since: Instant::now() })),
                    Some(Step::Done(outcome)) => {
                        let outcome = respond::outcome(origin.method, true, outcome);
                        break outcome.map(|result| completed(result, origin.method == "resources/read"));
                    }
                    None => return,
                }
            };
            let (status, outcome) = match outcome {
                Ok(result) => (StatusCode::OK, Ok(result)),
                Err(error) => modern_error(error),
            };
            yield Part::Last(status, reply(&id, &outcome));
        }
    }

    async fn listen(self: &Arc<Self>, request: Request<'_>) -> Response {
        let Request {
            client, id, params, ..
        } = request;
        let (asked, catalog) = (
            params.parse::<Value>("notifications").unwrap_or_default(),
            self.hub.catalog(&client.scope),
        );
        let lists = LIST_FILTERS.map(|filter| asked[filter] == true);
        let mut granted: Value = LIST_FILTERS
            .into_iter()
            .filter(|filter| asked[filter] == true)
            .map(|filter| (filter, true))
            .collect();
        let uris = asked["resourceSubscriptions"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .take(1000);
        let (uris, subscriptions): (Vec<_>, Vec<_>) = uris
            .filter_map(|uri| Some((uri, Subscription::new(catalog.service_for(uri)?, uri))))
            .unzip();
        if !uris.is_empty() {
            granted["resourceSubscriptions"] = json!(uris);
        }
        futures::future::join_all(subscriptions.iter().map(Subscription::established)).await;

        let acknowledged = (
            "notifications/subscriptions/acknowledged".to_owned(),
            Object::default().with("notifications", Json::of(&granted)),
        );
        let seen = self.fingerprints(&client, &Default::default());
        let changes = self.changes(
            client,
            Listening {
                seen,
                subscriptions,
            },
        );
        let wanted = changes.filter(move |(method, _)| {
            std::future::ready(
                LIST_CHANGED
                    .iter()
                    .position(|changed| changed == method)
                    .is_none_or(|list| lists[list]),
            )
        });
        respond::events(futures::stream::iter([acknowledged]).chain(wanted).map(
            move |(method, params)| {
                let tagged = params
                    .object("_meta")
                    .unwrap_or_default()
                    .with(meta::SUBSCRIPTION, id.clone());
                notification(&method, &params.with("_meta", tagged.to_json()))
            },
        ))
    }
}

impl HeldCalls {
    pub fn expire(&self) {
        self.0
            .lock()
            .retain(|_, held| held.since.elapsed() < ANSWER_WITHIN);
    }

    /// The `input_required` result that stands for it.
    fn hold(&self, held: Held) -> Json {
        let state = format!("{HELD}{}", hub::random_token());
        let Ask { method, params, .. } = &held.ask;
        let question = Object::default()
            .with("method", Json::of(method))
            .with("params", params.to_json());
        let result = (Object::default().with("resultType", Json::of("input_required")))
            .with(
                "inputRequests",
                Object::default()
                    .with(QUESTION, question.to_json())
                    .to_json(),
            )
            .with("requestState", Json::of(&state));
        self.0.lock().insert(state, held);
        result.to_json()
    }

    /// A state works once, and only for the client and the request that it was given to.
    fn resume(
        &self,
        state: &str,
        retry: &Origin,
        params: &Object,
    ) -> Option<BoxStream<'static, Step>> {
        let mut calls = self.0.lock();
        let Origin {
            client,
            method,
            subject,
        } = &calls
            .get(state)
            .filter(|held| held.since.elapsed() < ANSWER_WITHIN)?
            .origin;
        if !client.is(&retry.client) || (method, subject) != (&retry.method, &retry.subject) {
            return None;
        }
        let Held { steps, ask, .. } = calls.remove(state)?;
        match params
            .object("inputResponses")
            .and_then(|answers| answers.get(QUESTION).cloned())
        {
            Some(given) => {
                // The service may have stopped waiting; the call's next step then says what became of it.
                let _ = ask.answer.send(Ok(given));
                Some(steps)
            }
            None => Some(futures::stream::iter([Step::Ask(ask)]).chain(steps).boxed()),
        }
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
        announcement.method == "notifications/resources/updated"
            && self
                .subscriptions
                .iter()
                .any(|own| own.covers(announcement))
    }
}

fn validate(
    request: &Request<'_>,
    own: &Object,
    mirrored: &[headers::MirroredArgument],
) -> Result<(), Json> {
    let mismatch = |name: &http::HeaderName| {
        rpc_error(
            ErrorCode::HEADER_MISMATCH,
            &format!("The header {name} is missing or differs from the body."),
        )
    };
    let (Some(version), Some(_)) = (own.text(meta::VERSION), own.object(meta::CAPABILITIES)) else {
        return Err(rpc_error(
            ErrorCode::INVALID_PARAMS,
            "_meta must give the protocol version and the client's capabilities.",
        ));
    };
    if !headers::matches(request.headers.get(headers::VERSION), &version) {
        return Err(mismatch(&headers::VERSION));
    }
    if version != MODERN {
        let data = json!({"supported": versions(), "requested": version});
        return Err(Json::of(
            &json!({"code": ErrorCode::UNSUPPORTED_PROTOCOL_VERSION.0, "message": "Unsupported protocol version", "data": data}),
        ));
    }
    let expected = headers::mirrored(&request.method, &request.params, mirrored);
    expected
        .iter()
        .find(|(name, value)| !headers::matches(request.headers.get(name), value))
        .map_or(Ok(()), |(name, _)| Err(mismatch(name)))
}

fn versions() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}

/// Adds what the modern era requires of a result, and a legacy service leaves out.
fn completed(result: Json, cacheable: bool) -> Json {
    let Some(mut fields) = result
        .object()
        .filter(|fields| fields.get("resultType").is_none())
    else {
        return result;
    };
    fields.set("resultType", Json::of("complete"));
    if cacheable && fields.get("ttlMs").is_none() {
        fields = fields
            .with("ttlMs", Json::of(&0))
            .with("cacheScope", Json::of("private"));
    }
    fields.to_json()
}

fn modern_error(error: Json) -> (StatusCode, Result<Json, Json>) {
    let fields = error.object().unwrap_or_default();
    match fields.parse("code").map(ErrorCode) {
        Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY) => {
            (StatusCode::BAD_REQUEST, Err(error))
        }
        Some(ErrorCode::RESOURCE_NOT_FOUND) => (
            StatusCode::OK,
            Err(fields
                .with("code", Json::of(&ErrorCode::INVALID_PARAMS.0))
                .to_json()),
        ),
        _ => (StatusCode::OK, Err(error)),
    }
}
