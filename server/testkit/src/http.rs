//! Streamable HTTP at `/mcp`, and the legacy SSE transport at `/sse`.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use crate::server::{MODERN, Out, Server};

#[derive(Clone)]
struct Http {
    server: Arc<Server>,
    /// Differs on each start, as a real server's sessions would.
    session: String,
    sse_streams: Arc<Mutex<HashMap<usize, Out>>>,
}

pub async fn serve(server: Arc<Server>, port: u16) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    println!("{}", listener.local_addr()?.port());
    let state = Http {
        server,
        session: format!("session-{}", std::process::id()),
        sse_streams: Arc::default(),
    };
    let router = Router::new()
        .route(
            "/mcp",
            post(post_message).get(open_stream).delete(async || ()),
        )
        .route("/sse", get(open_sse))
        .route("/messages/{stream}", post(post_sse))
        .layer(from_fn_with_state(state.clone(), require_token))
        .layer(DefaultBodyLimit::disable());
    axum::serve(
        listener.tap_io(|socket| drop(socket.set_nodelay(true))),
        router.with_state(state),
    )
    .await
}

/// A refusal quotes the request, as careless servers do.
async fn require_token(State(http): State<Http>, request: Request, next: Next) -> Response {
    let headers = as_json(request.headers());
    match &http.server.script.token {
        Some(token) if headers["authorization"] != format!("Bearer {token}") => (
            StatusCode::UNAUTHORIZED,
            format!("refused {} {headers}", request.uri()),
        )
            .into_response(),
        _ => next.run(request).await,
    }
}

async fn post_message(
    State(http): State<Http>,
    headers: HeaderMap,
    Json(message): Json<Value>,
) -> Response {
    let headers = as_json(&headers);
    let script = &http.server.script;
    if script.modern
        && (headers["mcp-protocol-version"] != MODERN || headers["mcp-method"] != message["method"])
    {
        let error = json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32020, "message": "Header mismatch"}});
        return (StatusCode::BAD_REQUEST, Json(error)).into_response();
    }
    if !script.modern
        && message["method"] != "initialize"
        && headers["mcp-session-id"] != http.session
    {
        let status = if headers["mcp-session-id"].is_null() {
            400
        } else {
            script.lost_session_status.unwrap_or(404)
        };
        let error = json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32000, "message": "No valid session"}});
        return (
            StatusCode::from_u16(status).expect("the script names a status"),
            Json(error),
        )
            .into_response();
    }
    let (out, mut outgoing) = mpsc::unbounded_channel();
    let hang_up = CancelOnDrop(
        http.server
            .receive(&message, headers, out)
            .filter(|_| script.modern),
    );
    let session = (!script.modern).then(|| [("mcp-session-id", http.session.clone())]);
    match outgoing.recv().await {
        None => StatusCode::ACCEPTED.into_response(),
        Some(only) if outgoing.is_closed() && outgoing.is_empty() => {
            (session, [("content-type", "application/json")], only).into_response()
        }
        Some(first) => {
            let rest = events(outgoing).inspect(move |_| _ = &hang_up);
            (
                session,
                Sse::new(stream::iter([Ok(Event::default().data(first))]).chain(rest)),
            )
                .into_response()
        }
    }
}

async fn open_stream(State(http): State<Http>, headers: HeaderMap) -> Response {
    if as_json(&headers)["mcp-session-id"] != http.session {
        return StatusCode::BAD_REQUEST.into_response();
    }
    let (out, outgoing) = mpsc::unbounded_channel();
    http.server.listeners.lock().push((out, Value::Null));
    Sse::new(events(outgoing)).into_response()
}

async fn open_sse(State(http): State<Http>) -> Response {
    let (out, outgoing) = mpsc::unbounded_channel();
    http.server
        .listeners
        .lock()
        .push((out.clone(), Value::Null));
    let mut streams = http.sse_streams.lock();
    let number = streams.len();
    streams.insert(number, out);
    let endpoint = Event::default()
        .event("endpoint")
        .data(format!("/messages/{number}"));
    Sse::new(stream::iter([Ok(endpoint)]).chain(events(outgoing))).into_response()
}

async fn post_sse(
    State(http): State<Http>,
    Path(stream): Path<usize>,
    headers: HeaderMap,
    Json(message): Json<Value>,
) -> StatusCode {
    let Some(out) = http.sse_streams.lock().get(&stream).cloned() else {
        return StatusCode::NOT_FOUND;
    };
    http.server.receive(&message, as_json(&headers), out);
    StatusCode::ACCEPTED
}

fn events(
    mut outgoing: mpsc::UnboundedReceiver<String>,
) -> impl Stream<Item = Result<Event, Infallible>> {
    stream::poll_fn(move |context| outgoing.poll_recv(context))
        .map(|message| Ok(Event::default().data(message)))
}

fn as_json(headers: &HeaderMap) -> Value {
    headers
        .iter()
        .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())))
        .collect()
}

struct CancelOnDrop(Option<AbortHandle>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortHandle::abort);
    }
}
