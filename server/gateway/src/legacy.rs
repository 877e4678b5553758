//! Clients that open with `initialize` and keep a session.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use http::{HeaderMap, HeaderValue, StatusCode};
use hub::{Announcement, Caller, Exchange, Step, Subscription};
use model::Code;
use protocol::{
    Abilities, Era, ErrorCode, Incoming, Json, LEGACY, LogLevel, Method, Object, RpcError, headers,
    meta, notification, reply, request,
};
use serde_json::json;
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use crate::about::{capabilities, server_info};
use crate::client::Client;
use crate::listen::Listener;
use crate::request::Request;
use crate::respond::{self, Part, refusal};
use crate::search_tools::Found;
use crate::session::{Fingerprints, Session};
use crate::state::Gateway;

const MOST_SUBSCRIPTIONS: usize = 1000;

impl Gateway {
    pub(crate) async fn serve_legacy(self: &Arc<Self>, request: Request<'_>) -> Response {
        if request.method == Method::Initialize {
            return self.initialize(&request);
        }
        let Some(session) = self.session(&request.client, request.headers) else {
            return lost_session(&request.id);
        };
        if request.method.is_relayed() {
            let Request {
                client,
                headers,
                id,
                method,
                params,
            } = request;
            let mut caller = session.state.lock().caller.clone();
            // A request can only reach the client on this call's stream.
            if !caller.abilities.is_empty() && !respond::accepts_stream(headers) {
                caller.abilities = Abilities::empty();
            }
            let exchange = self.call(&client, Some(&session), method.clone(), params, caller);
            let parts = self.clone().parts(client, session, id, method, exchange);
            return respond::answer(headers, parts).await;
        }
        if let Some(list) = self.list(&request, Some(&session)) {
            return list;
        }
        let uri = request.params.text("uri").unwrap_or_default();
        let done = match request.method {
            Method::Ping => Ok(()),
            Method::SetLogLevel => set_log_level(&session, &request.params),
            Method::Subscribe => self.subscribe(&request.client, &session, uri).await,
            Method::Unsubscribe => {
                session.state.lock().subscriptions.remove(&uri);
                Ok(())
            }
            _ => Err(RpcError::method_not_found()),
        };
        let outcome = done.map(|()| Json::EMPTY_OBJECT);
        respond::json(StatusCode::OK, &request.id, &outcome)
    }

    /// Takes a notification, or the answer to one of our requests.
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
                if let Some(asked) = state.asked.remove(&id) {
                    let _ = asked.send(outcome);
                }
            }
            Incoming::Notification {
                method: Method::Cancelled,
                params,
            } => {
                if let Some(id) = params.get("requestId") {
                    state.running.remove(id);
                }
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
            ..Caller::new(client.principal())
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
        let result = json!({
            "protocolVersion": version,
            "capabilities": capabilities(),
            "serverInfo": server_info(),
        });
        let session_id = HeaderValue::try_from(self.sessions.add(session));
        let session_id = session_id.expect("hex is a valid header");
        let mut response = respond::result(id, Json::of(&result));
        response.headers_mut().insert(headers::SESSION, session_id);
        response
    }

    /// A request that names no session, such as one from curl, gets one for its own duration.
    fn session(&self, client: &Client, headers: &HeaderMap) -> Option<Arc<Session>> {
        match session_id(headers) {
            Some(id) => self.sessions.get(id, client),
            None => Some(Session::new(
                client.clone(),
                Caller::new(client.principal()),
                Fingerprints::default(),
            )),
        }
    }

    async fn subscribe(
        &self,
        client: &Client,
        session: &Session,
        uri: String,
    ) -> Result<(), RpcError> {
        let Some(service) = self.hub.catalog(&client.scope).service_for(&uri).cloned() else {
            let reason = Code::NotOffered.with("name", uri);
            return Err(respond::not_offered(
                &Method::Subscribe,
                Era::Legacy,
                &reason,
            ));
        };
        if session.state.lock().subscriptions.len() >= MOST_SUBSCRIPTIONS {
            return Err(RpcError::new(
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
        method: Method,
        exchange: Exchange,
    ) -> impl Stream<Item = Part> {
        let (keep, cancelled) = oneshot::channel();
        // A client that reuses the id of a call in flight loses only the means to cancel the
        // second.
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
        let steps = self.while_admitted(client, exchange.take_until(cancelled));
        steps.map(move |step| running.part(&method, step))
    }
}

impl Listener for Arc<Session> {
    fn found(&self) -> Found {
        Session::found(self)
    }

    fn found_more(&self) -> Option<Arc<Notify>> {
        Some(self.found_more.clone())
    }

    fn swap_seen(&mut self, now: Fingerprints) -> Fingerprints {
        std::mem::replace(&mut self.state.lock().seen, now)
    }

    fn wants(&self, announcement: &Announcement) -> bool {
        let state = self.state.lock();
        match announcement.method {
            Method::ResourceUpdated => {
                let mut subscriptions = state.subscriptions.values();
                subscriptions.any(|own| own.covers(announcement))
            }
            Method::LogMessage => {
                let level: Option<LogLevel> = announcement.params.parse("level");
                let least = state.caller.log_level;
                least.is_some() && level >= least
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
    fn part(&self, method: &Method, step: Step) -> Part {
        match step {
            Step::Notify { method, params } => Part::Interim(notification(&method, &params)),
            Step::Ask(ask) => {
                let message = request(&ask.id, &ask.method, &ask.params);
                self.session.state.lock().asked.insert(ask.id, ask.answer);
                Part::Interim(message)
            }
            Step::Done(outcome) => {
                let outcome = respond::outcome(method, Era::Legacy, outcome);
                Part::Last(StatusCode::OK, reply(&self.id, &outcome))
            }
        }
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

fn set_log_level(session: &Session, params: &Object) -> Result<(), RpcError> {
    let Some(level) = params.parse("level") else {
        return Err(RpcError::new(
            ErrorCode::INVALID_PARAMS,
            "Unknown log level.",
        ));
    };
    session.state.lock().caller.log_level = Some(level);
    Ok(())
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
