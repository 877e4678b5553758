//! Answers with plain JSON, and opens a stream only when something must be sent before the result.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use budget::{Account, Held, Resource};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use hub::{CallError, OwnResult};
use model::{Code, Message};
use net::{LARGE_BYTES, Turns, freed_aside};
use protocol::{Era, ErrorCode, Json, Method, Outcome, RpcError, reply, with_guard};
use serde_json::json;
use tokio::time::timeout;

/// Proxies and clients give up on a connection that stays silent.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// There are only so many calls and connections, so messages below this size need no counting.
const UNCOUNTED_BYTES: usize = 4 << 10;

/// One message of an answer.
pub enum Part {
    Interim(Bytes),
    /// The status counts only if nothing came before.
    Last(StatusCode, Bytes),
}

pub fn json(status: StatusCode, id: &Json, outcome: &Outcome) -> Response {
    json_body(status, reply(id, outcome).into())
}

pub fn result(id: &Json, result: Json) -> Response {
    json(StatusCode::OK, id, &Ok(result))
}

pub fn refusal(status: StatusCode, id: &Json, code: ErrorCode, message: &str) -> Response {
    json(status, id, &Err(RpcError::new(code, message)))
}

/// Refuses a message that is too large, for anyone or for what its sender holds already.
pub fn over_limit(reason: &Message) -> Response {
    let refuse = |status| {
        refusal(
            status,
            &Json::NULL,
            ErrorCode::INVALID_REQUEST,
            &reason.to_string(),
        )
    };
    match reason.code {
        Code::OverShare | Code::OverTotal => {
            ([(RETRY_AFTER, "1")], refuse(StatusCode::TOO_MANY_REQUESTS)).into_response()
        }
        Code::MessageTooLarge => refuse(StatusCode::PAYLOAD_TOO_LARGE),
        _ => refuse(StatusCode::BAD_REQUEST),
    }
}

pub fn counted_while_kept(message: Bytes, held: Held) -> Bytes {
    if message.len() < UNCOUNTED_BYTES {
        return message;
    }
    with_guard(message, held)
}

/// What a client has not read yet counts against it.
fn counted(part: Part, id: &Json, account: &Account) -> Option<Part> {
    let count = |message: Bytes| {
        if message.len() < UNCOUNTED_BYTES {
            return Ok(message);
        }
        let held = account.take(Resource::Messages, message.len())?;
        Ok::<_, Message>(with_guard(message, held))
    };
    let dropped = |cause| {
        let reason = Code::ResultDropped.with_message("cause", cause).to_string();
        reply(id, &Err(RpcError::new(ErrorCode::INTERNAL_ERROR, &reason)))
    };
    match part {
        Part::Interim(message) => count(message).ok().map(Part::Interim),
        Part::Last(status, message) => {
            Some(Part::Last(status, count(message).unwrap_or_else(dropped)))
        }
    }
}

/// Makes a JSON body from pieces, so that a long list is shared and never copied.
pub fn pieces(pieces: [Bytes; 3]) -> Response {
    let length: usize = pieces.iter().map(Bytes::len).sum();
    let mut response = json_body(
        StatusCode::OK,
        Body::from_stream(futures::stream::iter(pieces.map(Ok::<_, Infallible>))),
    );
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    response
}

/// A client that reads as fast as we write must not keep the relay to itself.
fn json_message(status: StatusCode, message: Bytes) -> Response {
    if message.len() <= LARGE_BYTES {
        return json_body(status, message.into());
    }
    let length = [(CONTENT_LENGTH, HeaderValue::from(message.len()))];
    (
        length,
        json_body(status, in_turns(futures::stream::iter([message]))),
    )
        .into_response()
}

fn in_turns(messages: impl Stream<Item = Bytes> + Send + 'static) -> Body {
    Body::from_stream(async_stream::stream! {
        for await message in messages {
            let mut message = freed_aside(message);
            let mut turns = Turns::default();
            while message.len() > LARGE_BYTES {
                yield Ok::<_, Infallible>(message.split_to(LARGE_BYTES));
                turns.after(LARGE_BYTES).await;
            }
            yield Ok(message);
        }
    })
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
    id: Json,
    account: Account,
    parts: impl Stream<Item = Part> + Send + 'static,
) -> Response {
    let parts = parts.filter_map(move |part| std::future::ready(counted(part, &id, &account)));
    let mut parts = Box::pin(parts);
    loop {
        let first = match timeout(KEEP_ALIVE, parts.next()).await {
            Ok(Some(Part::Last(status, body))) => return json_message(status, body),
            // The call was cancelled, so there is no reply to send.
            Ok(None) => return events(futures::stream::empty()),
            _ if !accepts_stream(headers) => continue,
            Ok(first) => first,
            Err(_) => None,
        };
        let messages = futures::stream::iter(first).chain(parts);
        return events(messages.map(|(Part::Interim(message) | Part::Last(_, message))| message));
    }
}

/// Each message is on one line, and so needs only a head and an end to be an event.
pub fn events(messages: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let pieces = async_stream::stream! {
        let mut messages = std::pin::pin!(messages);
        loop {
            match timeout(KEEP_ALIVE, messages.next()).await {
                Ok(Some(message)) => {
                    yield Bytes::from_static(b"event: message\ndata: ");
                    yield message;
                    yield Bytes::from_static(b"\n\n");
                }
                Ok(None) => return,
                Err(_) => yield Bytes::from_static(b":\n\n"),
            }
        }
    };
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-store"),
        ("x-accel-buffering", "no"),
    ];
    (headers, in_turns(pieces)).into_response()
}

/// Turns a call's end into JSON-RPC. A tool that could not be reached is a tool error, so that the
/// model reads why.
pub fn outcome(method: &Method, era: Era, outcome: Result<Json, CallError>) -> Outcome {
    match outcome {
        Err(CallError::Failed(reason) | CallError::Refused(reason))
            if *method == Method::CallTool =>
        {
            Ok(tool_text(&reason.to_string(), true))
        }
        other => other.map_err(|error| rpc_error(method, era, error)),
    }
}

pub fn rpc_error(method: &Method, era: Era, error: CallError) -> RpcError {
    match error {
        CallError::Rpc(error) => error,
        CallError::Failed(reason) | CallError::Refused(reason) => {
            RpcError::new(ErrorCode::INTERNAL_ERROR, &reason.to_string())
        }
        CallError::NotOffered(reason) => not_offered(method, era, &reason),
    }
}

fn not_offered(method: &Method, era: Era, reason: &Message) -> RpcError {
    if !matches!(method, Method::ReadResource | Method::Subscribe) {
        return RpcError::new(ErrorCode::INVALID_PARAMS, &reason.to_string());
    }
    let code = match era {
        Era::Modern => ErrorCode::INVALID_PARAMS,
        Era::Legacy => ErrorCode::RESOURCE_NOT_FOUND,
    };
    let data = json!({"uri": reason.params.get("name")});
    RpcError::with_data(code, &reason.to_string(), data)
}

pub fn tool_text(text: &str, is_error: bool) -> Json {
    Json::of(&json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
}

pub fn own_error(reason: &Message) -> OwnResult {
    OwnResult {
        notification: None,
        result: tool_text(&reason.to_string(), true),
    }
}

pub fn json_body(status: StatusCode, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
