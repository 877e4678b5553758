//! Answers with plain JSON, and opens a stream only when something must be sent before the result.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, StatusCode};
use hub::CallError;
use hub::protocol::{ErrorCode, Json, reply, rpc_error};
use serde_json::json;
use tokio::time::timeout;

/// Proxies and clients give up on a connection that stays silent.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// One message of an answer.
pub enum Part {
    Interim(Bytes),
    /// The status counts only if nothing came before.
    Last(StatusCode, Bytes),
}

pub fn json(status: StatusCode, id: &Json, outcome: &Result<Json, Json>) -> Response {
    json_body(status, reply(id, outcome).into())
}

pub fn result(id: &Json, result: Json) -> Response {
    json(StatusCode::OK, id, &Ok(result))
}

pub fn refusal(status: StatusCode, id: &Json, code: ErrorCode, message: &str) -> Response {
    json(status, id, &Err(rpc_error(code, message)))
}

/// A JSON body from pieces, so that a long list is shared and never copied.
pub fn pieces(pieces: [Bytes; 3]) -> Response {
    let length: usize = pieces.iter().map(Bytes::len).sum();
    let mut response = json_body(
        StatusCode::OK,
        Body::from_stream(futures::stream::iter(pieces.map(Ok::<_, Infallible>))),
    );
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    response
}

pub fn accepts_stream(headers: &HeaderMap) -> bool {
    let accepts = |value: &HeaderValue| {
        value
            .to_str()
            .is_ok_and(|text| text.contains("text/event-stream") || text.contains("*/*"))
    };
    headers.get_all(ACCEPT).iter().any(accepts)
}

pub async fn answer(
    headers: &HeaderMap,
    parts: impl Stream<Item = Part> + Send + 'static,
) -> Response {
    let mut parts = Box::pin(parts);
    loop {
        let first = match timeout(KEEP_ALIVE, parts.next()).await {
            Ok(Some(Part::Last(status, body))) => return json_body(status, body.into()),
            // Cancelled: there is no reply to send.
            Ok(None) => return events(futures::stream::empty()),
            _ if !accepts_stream(headers) => continue,
            Ok(first) => first,
            Err(_) => None,
        };
        let messages = futures::stream::iter(first).chain(parts);
        return events(messages.map(|(Part::Interim(message) | Part::Last(_, message))| message));
    }
}

pub fn events(messages: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let frames = async_stream::stream! {
        let mut messages = std::pin::pin!(messages);
        loop {
            yield Ok::<Bytes, Infallible>(match timeout(KEEP_ALIVE, messages.next()).await {
                Ok(Some(message)) => [b"event: message\ndata: ", &message[..], b"\n\n"].concat().into(),
                Ok(None) => break,
                Err(_) => Bytes::from_static(b":\n\n"),
            });
        }
    };
    let mut response = Response::new(Body::from_stream(frames));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// A call's end as JSON-RPC. A tool that could not be reached is a tool error, so that the model reads why.
pub fn outcome(method: &str, modern: bool, outcome: Result<Json, CallError>) -> Result<Json, Json> {
    match outcome {
        Ok(result) => Ok(result),
        Err(CallError::Rpc(error)) => Err(error),
        Err(CallError::Failed(reason)) if method == "tools/call" => {
            Ok(tool_text(&reason.to_string(), true))
        }
        Err(CallError::Failed(reason)) => {
            Err(rpc_error(ErrorCode::INTERNAL_ERROR, &reason.to_string()))
        }
        Err(CallError::NotOffered(reason)) if method.starts_with("resources/") => {
            let code = if modern {
                ErrorCode::INVALID_PARAMS
            } else {
                ErrorCode::RESOURCE_NOT_FOUND
            };
            Err(Json::of(
                &json!({"code": code.0, "message": reason.to_string(), "data": {"uri": reason.params.get("name")}}),
            ))
        }
        Err(CallError::NotOffered(reason)) => {
            Err(rpc_error(ErrorCode::INVALID_PARAMS, &reason.to_string()))
        }
    }
}

pub fn tool_text(text: &str, is_error: bool) -> Json {
    Json::of(&json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
}

fn json_body(status: StatusCode, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
