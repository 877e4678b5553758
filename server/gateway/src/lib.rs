//! `/mcp`: streamable HTTP for clients of both eras. It reads the envelope, routes by name, and relays params and
//! results undecoded. It never edits the configuration.

mod client;
mod discovery;
mod finder;
mod legacy;
mod listen;
mod lists;
mod modern;
mod respond;
mod session;

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
pub use client::{Client, Identity, hash_key};
pub use discovery::discovery_list;
pub use finder::Finder;
use http::header::ALLOW;
use http::{HeaderMap, Method, StatusCode};
use hub::Hub;
use hub::protocol::{
    ErrorCode, Incoming, Json, LEGACY, MOST_MESSAGE_BYTES, MOST_MESSAGE_MIB, Object, headers, meta,
};
use model::Code;
use serde_json::{Value, json};

use crate::modern::HeldCalls;
use crate::respond::refusal;
use crate::session::Sessions;

/// The requests that go to a service.
const RELAYED: [&str; 4] = [
    "tools/call",
    "prompts/get",
    "resources/read",
    "completion/complete",
];

/// A client that stalls while sending is let go after this long.
const BODY_WITHIN: Duration = Duration::from_secs(120);

pub struct Gateway {
    hub: Arc<Hub>,
    pub finder: Finder,
    sessions: Sessions,
    held: HeldCalls,
}

/// One JSON-RPC request, and who sent it.
struct Request<'h> {
    client: Client,
    headers: &'h HeaderMap,
    id: Json,
    method: String,
    params: Object,
}

impl Gateway {
    pub fn new(hub: Arc<Hub>) -> Arc<Self> {
        Arc::new(Self {
            hub,
            finder: Finder::default(),
            sessions: Sessions::default(),
            held: HeldCalls::default(),
        })
    }

    pub async fn handle(
        self: &Arc<Self>,
        client: Client,
        method: &Method,
        headers: &HeaderMap,
        body: Body,
    ) -> Response {
        match *method {
            Method::POST => self.post(client, headers, body).await,
            Method::GET if headers.contains_key(headers::SESSION) => {
                self.open_stream(client, headers)
            }
            Method::DELETE if headers.contains_key(headers::SESSION) => {
                self.end_session(&client, headers)
            }
            _ => (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response(),
        }
    }

    /// Runs for good, dropping what clients have abandoned.
    pub async fn expire(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(30)).await;
            self.sessions.expire();
            self.held.expire();
        }
    }

    async fn post(self: &Arc<Self>, client: Client, headers: &HeaderMap, body: Body) -> Response {
        let announced = axum::body::HttpBody::size_hint(&body).lower();
        let read =
            tokio::time::timeout(BODY_WITHIN, axum::body::to_bytes(body, MOST_MESSAGE_BYTES));
        let text = match if announced > MOST_MESSAGE_BYTES as u64 {
            None
        } else {
            Some(read.await)
        } {
            Some(Ok(Ok(text))) => text,
            Some(Err(_)) => return StatusCode::REQUEST_TIMEOUT.into_response(),
            _ => {
                let reason = Code::MessageTooLarge
                    .with("most", MOST_MESSAGE_MIB)
                    .to_string();
                return refusal(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    &Json::NULL,
                    ErrorCode::INVALID_REQUEST,
                    &reason,
                );
            }
        };
        match Incoming::parse(&text) {
            Ok(Incoming::Request { id, method, params }) => {
                let request = Request {
                    client,
                    headers,
                    id,
                    method,
                    params,
                };
                match request.modern_meta() {
                    Some(meta) => self.serve_modern(request, meta).await,
                    None => self.serve_legacy(request).await,
                }
            }
            Ok(other) => self.take_legacy(&client, headers, other),
            Err(error) => respond::json(StatusCode::BAD_REQUEST, &Json::NULL, &Err(error)),
        }
    }
}

impl Request<'_> {
    /// Its `_meta`, if it is of the modern era: it names a version there, or one that has no handshake.
    fn modern_meta(&self) -> Option<Object> {
        let own = self.params.object("_meta").unwrap_or_default();
        let is_legacy = |version: &http::HeaderValue| LEGACY.iter().any(|known| version == known);
        let by_header = self.method != "initialize"
            && self
                .headers
                .get(headers::VERSION)
                .is_some_and(|sent| !is_legacy(sent));
        (by_header || own.get(meta::VERSION).is_some()).then_some(own)
    }

    fn relayed_method(&self) -> Option<&'static str> {
        RELAYED.into_iter().find(|relayed| *relayed == self.method)
    }
}

/// Always everything: services come and go, but a client asks only once.
fn capabilities() -> Value {
    json!({
        "tools": {"listChanged": true},
        "prompts": {"listChanged": true},
        "resources": {"listChanged": true, "subscribe": true},
        "completions": {},
        "logging": {},
    })
}

fn server_info() -> Value {
    json!({"name": "mcp-console", "version": env!("CARGO_PKG_VERSION")})
}
