//! Clients that open with `initialize` and keep a session.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use http::{HeaderMap, HeaderValue, StatusCode};
use hub::{Announcement, Exchange, Step, Subscription};
use model::Code;
use protocol::{
    Abilities, Era, ErrorCode, Incoming, Json, Kind, LogLevel, Method, Object, RpcError, Version,
    headers, meta, notification, reply, request,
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
use crate::session_id::{Greeting, random_part};
use crate::state::Gateway;

const MOST_SUBSCRIPTIONS: usize = 1000;

impl Gateway {
    pub(crate) async fn serve_legacy(self: &Arc<Self>, request: Request<'_>) -> Response {
        if request.method == Method::Initialize {
            return Box::pin(self.initialize(&request)).await;
        }
        let Some(session) = self.session(&request.client, request.headers) else {
            return lost_session(&request.id);
        };
        let mut caller = session.caller();
        if request.method.is_relayed() {
            let Request {
                client,
                account,
                headers,
                id,
                method,
                params,
            } = request;
            // A request can only reach the client on this call's stream.
            if !caller.abilities.is_empty() && !respond::accepts_stream(headers) {
                caller.abilities = Abilities::empty();
            }
            let exchange = self
                .call(&client, Some(&session), method.clone(), params, caller)
                .await;
            let parts = self
                .clone()
                .parts(client, session, id.clone(), method, exchange);
            return respond::answer(headers, id, account.clone(), parts).await;
        }
        if let Some(list) = self.list(&request, &caller, Some(&session)).await {
            return list;
        }
        let uri = request.params.text("uri").unwrap_or_default();
        let done = match request.method {
            Method::Ping => Ok(()),
            Method::ListTasks => {
                let tasks = Box::pin(self.list_tasks(&request.client, &caller, &request.params));
                return respond::json(StatusCode::OK, &request.id, &tasks.await);
            }
            Method::SetLogLevel => set_log_level(&session, &request.params),
            Method::Subscribe => Box::pin(self.subscribe(&request.client, &session, uri)).await,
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
            Incoming::Notification {
                method: Method::RootsChanged,
                ..
            } => {
                if let Some(project) = &state.caller.project {
                    project.forget();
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
            .changes(client, session.caller(), session)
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
            (Some(session), Some(id)) => {
                self.sessions.remove(id);
                self.ended.add(random_part(id));
                self.unsaved.notify_one();
                self.hub.end_session(&session.caller());
                StatusCode::NO_CONTENT.into_response()
            }
            _ => lost_session(&Json::NULL),
        }
    }

    async fn initialize(&self, request: &Request<'_>) -> Response {
        let Request {
            client, id, params, ..
        } = request;
        let asked = params.text("protocolVersion").unwrap_or_default();
        let greeting = Greeting {
            version: legacy_version(&asked),
            abilities: Abilities::declared(&params.parse("capabilities").unwrap_or_default()),
        };
        self.hub.until_introduced(&client.scope).await;
        let session_id = self.ids.make(client, greeting);
        let session = self.add_session(client, &session_id, greeting, request.headers);
        let caller = session.caller();
        session.state.lock().seen = self.fingerprints(client, &caller, &Found::default());

        let mut result = json!({
            "protocolVersion": greeting.version.as_str(),
            "capabilities": capabilities(greeting.version),
            "serverInfo": server_info(),
        });
        if let Some(instructions) = self.hub.catalog(&client.scope, &caller).instructions() {
            result["instructions"] = instructions.into();
        }
        let session_id = HeaderValue::try_from(session_id).expect("an id is a valid header");
        let mut response = respond::result(id, Json::of(&result));
        response.headers_mut().insert(headers::SESSION, session_id);
        response
    }

    /// Revives a session that is not in memory. Its stream then says that every list has changed.
    pub(crate) fn session(&self, client: &Client, headers: &HeaderMap) -> Option<Arc<Session>> {
        let Some(id) = session_id(headers) else {
            let named = headers
                .get(headers::VERSION)
                .and_then(|sent| sent.to_str().ok());
            let version = legacy_version(named.unwrap_or_default());
            let caller = client.caller(version, Abilities::empty(), headers);
            return Some(Session::new(client.clone(), caller, false));
        };
        if let Some(session) = self.sessions.get(id, client) {
            return Some(session);
        }
        let greeting = self.ids.read(client, id)?;
        if self.ended.contains(random_part(id)) {
            return None;
        }
        let session = self.add_session(client, id, greeting, headers);
        session.state.lock().shown = self.shown.with(client, |shown| shown.clone());
        Some(session)
    }

    fn add_session(
        &self,
        client: &Client,
        id: &str,
        greeting: Greeting,
        headers: &HeaderMap,
    ) -> Arc<Session> {
        let mut caller = client.caller(greeting.version, greeting.abilities, headers);
        caller.session = Some(random_part(id).into());
        let session = Session::new(client.clone(), caller, true);
        let folder = headers.get(headers::FOLDER).map_or(0, HeaderValue::len);
        let account = self.hub.account_of(&client.principal);
        self.sessions.add(id.to_owned(), &session, folder, &account);
        session
    }

    async fn subscribe(
        &self,
        client: &Client,
        session: &Session,
        uri: String,
    ) -> Result<(), RpcError> {
        if session.state.lock().subscriptions.len() >= MOST_SUBSCRIPTIONS {
            return Err(RpcError::new(
                ErrorCode::INVALID_REQUEST,
                &Code::TooMany.with("most", MOST_SUBSCRIPTIONS).to_string(),
            ));
        }
        let caller = session.caller();
        let catalog = self
            .hub
            .catalog_for_name(&client.scope, &caller, Kind::Resource, &uri)
            .await;
        let subscription = self.hub.subscribe(&catalog, &caller, &uri).await;
        let subscription = subscription
            .map_err(|error| respond::rpc_error(&Method::Subscribe, Era::Legacy, error))?;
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
        let running = Arc::new(Running {
            session,
            id,
            method,
            unregistered,
        });
        let steps = self.while_admitted(client, exchange.take_until(cancelled));
        steps.then(move |step| {
            let running = running.clone();
            net::sized_work(step.size(), move || running.part(step))
        })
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
            Method::LogMessage if state.caller.log_level.is_some() => {
                let level: Option<LogLevel> = announcement.params.parse("level");
                level >= state.caller.log_level
            }
            // Unasked, a client hears only what its own key may have caused.
            _ => announcement.follows_call(),
        }
    }

    fn subscribed_uris(&self, is_meant: fn(&Subscription) -> bool) -> Vec<String> {
        let state = self.state.lock();
        let meant = state.subscriptions.values().filter(|own| is_meant(own));
        meant.map(|own| own.uri.clone()).collect()
    }

    fn replace(&mut self, subscription: Subscription) {
        if let Some(own) = self.state.lock().subscriptions.get_mut(&subscription.uri) {
            *own = subscription;
        }
    }
}

/// Takes a call out of its session when it ends, however it does.
struct Running {
    session: Arc<Session>,
    id: Json,
    method: Method,
    unregistered: Option<oneshot::Sender<()>>,
}

impl Running {
    fn part(&self, step: Step) -> Part {
        match step {
            Step::Notify { method, params } => Part::Interim(notification(&method, &params)),
            Step::Ask(ask) => {
                let message = request(&ask.id, &ask.method, &ask.params);
                self.session.state.lock().asked.insert(ask.id, ask.answer);
                Part::Interim(message)
            }
            Step::Done(outcome) => {
                let outcome = respond::outcome(&self.method, Era::Legacy, outcome);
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

fn legacy_version(asked: &str) -> Version {
    let known = Version::parse(asked).filter(|version| version.era() == Era::Legacy);
    known.unwrap_or(Version::LATEST_LEGACY)
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers
        .get(headers::SESSION)
        .map(|id| str::from_utf8(id.as_bytes()).unwrap_or_default())
}

pub fn lost_session(id: &Json) -> Response {
    refusal(
        StatusCode::NOT_FOUND,
        id,
        ErrorCode(-32001),
        "Session not found. Initialize again.",
    )
}
