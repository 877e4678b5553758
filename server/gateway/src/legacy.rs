//! Clients that open with `initialize` and keep a session.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use http::{HeaderMap, HeaderValue, StatusCode};
use hub::protocol::{
    ErrorCode, Incoming, Json, LEGACY, headers, meta, notification, reply, request, rpc_error,
    severity,
};
use hub::{Abilities, Announcement, Ask, CallError, Caller, Exchange, Step, Subscription};
use model::Code;
use serde_json::json;
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use crate::discovery::Found;
use crate::listen::{Fingerprints, Listener};
use crate::respond::{self, Part, refusal};
use crate::session::Session;
use crate::{Client, Gateway, Request, capabilities, server_info};

const MOST_SUBSCRIPTIONS: usize = 1000;

impl Gateway {
    pub(crate) async fn serve_legacy(self: &Arc<Self>, request: Request<'_>) -> Response {
        if request.method == "initialize" {
            return self.initialize(&request);
        }
        let Some(session) = self.session(&request.client, request.headers) else {
            return lost_session(&request.id);
        };
        if let Some(method) = request.relayed_method() {
            let Request {
                client,
                headers,
                id,
                params,
                ..
            } = request;
            let mut caller = session.state.lock().caller.clone();
            if caller.abilities != Abilities::NONE && !respond::accepts_stream(headers) {
                caller.abilities = Abilities::NONE;
            }
            let exchange = self
                .call(&client, Some(&session), method, params, caller)
                .await;
            return respond::answer(
                headers,
                self.clone().parts(client, session, id, method, exchange),
            )
            .await;
        }
        if let Some(list) = self.list(&request, Some(&session)) {
            return list;
        }
        let uri = request.params.text("uri").unwrap_or_default();
        let outcome = match request.method.as_str() {
            "ping" => Ok(()),
            "logging/setLevel" => {
                let level = request
                    .params
                    .text("level")
                    .and_then(|level| severity(&level));
                let level =
                    level.ok_or_else(|| rpc_error(ErrorCode::INVALID_PARAMS, "Unknown log level."));
                level.map(|level| session.state.lock().caller.log_level = Some(level))
            }
            "resources/subscribe" => self.subscribe(&request.client, &session, uri).await,
            "resources/unsubscribe" => {
                session.state.lock().subscriptions.remove(&uri);
                Ok(())
            }
            _ => Err(rpc_error(ErrorCode::METHOD_NOT_FOUND, "Method not found")),
        };
        respond::json(
            StatusCode::OK,
            &request.id,
            &outcome.map(|()| Json::EMPTY_OBJECT),
        )
    }

    /// A notification, or the answer to one of our requests.
    pub(crate) fn take_legacy(
        &self,
        client: &Client,
        headers: &HeaderMap,
        message: Incoming,
    ) -> Response {
        let Some(session) = self.session(client, headers) else {
            return lost_session(&Json::NULL);
        };
        let mut state = session.state.lock();
        match message {
            Incoming::Reply { id, outcome } => {
                drop(state.asked.remove(&id).map(|asked| asked.send(outcome)))
            }
            Incoming::Notification { method, params } if method == "notifications/cancelled" => {
                params
                    .get("requestId")
                    .and_then(|id| state.running.remove(id));
            }
            _ => {}
        }
        StatusCode::ACCEPTED.into_response()
    }

    /// A new stream replaces the old one, whose client may be gone without our knowing.
    pub(crate) fn open_stream(self: &Arc<Self>, client: Client, headers: &HeaderMap) -> Response {
        let Some(session) = self.session(&client, headers) else {
            return lost_session(&Json::NULL);
        };
        let ended = CancellationToken::new();
        std::mem::replace(&mut session.state.lock().stream, ended.clone()).cancel();
        let changes = self
            .changes(client, session)
            .take_until(ended.cancelled_owned());
        respond::events(changes.map(|(method, mut params)| {
            if let Some(mut own) = params.object("_meta") {
                own.remove(meta::SUBSCRIPTION);
                params.set("_meta", own.to_json());
            }
            notification(&method, &params)
        }))
    }

    pub(crate) fn end_session(&self, client: &Client, headers: &HeaderMap) -> Response {
        match (self.session(client, headers), session_id(headers)) {
            (Some(_), Some(id)) => {
                self.sessions.remove(id);
                StatusCode::NO_CONTENT.into_response()
            }
            _ => lost_session(&Json::NULL),
        }
    }

    fn initialize(&self, request: &Request<'_>) -> Response {
        let Request {
            client, id, params, ..
        } = request;
        let abilities = Abilities::declared(&params.parse("capabilities").unwrap_or_default());
        let caller = Caller {
            abilities,
            ..Caller::new(client.label())
        };
        let session = Session::new(
            client.clone(),
            caller,
            self.fingerprints(client, &Found::default()),
        );
        let asked = params.text("protocolVersion").unwrap_or_default();
        let version = LEGACY
            .into_iter()
            .find(|known| *known == asked)
            .unwrap_or(LEGACY[0]);
        let result = json!({"protocolVersion": version, "capabilities": capabilities(), "serverInfo": server_info()});
        let mut response = respond::result(id, Json::of(&result));
        response.headers_mut().insert(
            headers::SESSION,
            HeaderValue::try_from(self.sessions.add(session)).expect("hex is a valid header"),
        );
        response
    }

    /// A request that names no session, such as one from curl, gets one for its own duration.
    fn session(&self, client: &Client, headers: &HeaderMap) -> Option<Arc<Session>> {
        match session_id(headers) {
            Some(id) => self.sessions.get(id, client),
            None => Some(Session::new(
                client.clone(),
                Caller::new(client.label()),
                Fingerprints::default(),
            )),
        }
    }

    async fn subscribe(&self, client: &Client, session: &Session, uri: String) -> Result<(), Json> {
        let Some(service) = self.hub.catalog(&client.scope).service_for(&uri).cloned() else {
            let unknown = CallError::NotOffered(Code::NotOffered.with("name", uri));
            return respond::outcome("resources/subscribe", false, Err(unknown)).map(drop);
        };
        if session.state.lock().subscriptions.len() >= MOST_SUBSCRIPTIONS {
            return Err(rpc_error(
                ErrorCode::INVALID_REQUEST,
                &Code::TooMany.with("most", MOST_SUBSCRIPTIONS).to_string(),
            ));
        }
        let subscription = Subscription::new(&service, &uri);
        subscription.established().await;
        session.state.lock().subscriptions.insert(uri, subscription);
        Ok(())
    }

    /// A service's requests for input become real requests to the client, on this call's stream.
    fn parts(
        self: Arc<Self>,
        client: Client,
        session: Arc<Session>,
        id: Json,
        method: &'static str,
        exchange: Exchange,
    ) -> impl Stream<Item = Part> {
        let (keep, cancelled) = oneshot::channel();
        // A client that reuses the id of a call in flight loses only the means to cancel the second.
        let mut state = session.state.lock();
        let unregistered = if state.running.contains_key(&id) {
            Some(keep)
        } else {
            state.running.insert(id.clone(), keep)
        };
        drop(state);
        let running = Running {
            session,
            id,
            unregistered,
        };
        self.while_admitted(client, exchange.take_until(cancelled))
            .map(move |step| match step {
                Step::Notify { method, params } => Part::Interim(notification(&method, &params)),
                Step::Ask(Ask {
                    id,
                    method,
                    params,
                    answer,
                }) => {
                    running
                        .session
                        .state
                        .lock()
                        .asked
                        .insert(id.clone(), answer);
                    Part::Interim(request(&id, &method, &params))
                }
                Step::Done(outcome) => Part::Last(
                    StatusCode::OK,
                    reply(running.id(), &respond::outcome(method, false, outcome)),
                ),
            })
    }
}

impl Listener for Arc<Session> {
    fn found(&self) -> (Found, Option<Arc<Notify>>) {
        (Session::found(self), Some(self.found_more.clone()))
    }

    fn swap_seen(&mut self, now: Fingerprints) -> Fingerprints {
        std::mem::replace(&mut self.state.lock().seen, now)
    }

    fn wants(&self, announcement: &Announcement) -> bool {
        let state = self.state.lock();
        match announcement.method.as_str() {
            "notifications/resources/updated" => state
                .subscriptions
                .values()
                .any(|own| own.covers(announcement)),
            "notifications/message" => {
                let level = announcement
                    .params
                    .text("level")
                    .and_then(|level| severity(&level));
                state
                    .caller
                    .log_level
                    .is_some_and(|least| level >= Some(least))
            }
            _ => false,
        }
    }
}

/// Takes a call out of its session when it ends, however it does.
struct Running {
    session: Arc<Session>,
    id: Json,
    unregistered: Option<oneshot::Sender<()>>,
}

impl Running {
    fn id(&self) -> &Json {
        &self.id
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut state = self.session.state.lock();
        if self.unregistered.is_none() {
            state.running.remove(&self.id);
        }
        state.asked.retain(|_, answer| !answer.is_closed());
    }
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers
        .get(headers::SESSION)
        .map(|id| id.to_str().unwrap_or_default())
}

fn lost_session(id: &Json) -> Response {
    refusal(
        StatusCode::NOT_FOUND,
        id,
        ErrorCode(-32001),
        "Session not found. Initialize again.",
    )
}
