//! Several messages in one POST, which only 2025-03-26 and earlier allow.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::future::join_all;
use futures::stream::select_all;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use model::Code;
use protocol::{ErrorCode, Incoming, Json, Method, Version, headers};

use crate::client::Client;
use crate::legacy::lost_session;
use crate::request::Request;
use crate::respond;
use crate::state::Gateway;

pub const MOST_BATCHED: usize = 1000;

impl Gateway {
    pub(crate) async fn serve_batch(
        self: &Arc<Self>,
        client: Client,
        headers: &HeaderMap,
        messages: Vec<Bytes>,
    ) -> Response {
        let Some(session) = self.session(&client, headers) else {
            return lost_session(&Json::NULL);
        };
        // A request that names no version at all is of 2025-03-26.
        let has_version = session.is_named || headers.contains_key(headers::VERSION);
        if has_version && session.caller().version > Version::V2025_03_26 {
            return refused("Send one message at a time: this protocol version has no batches.");
        }
        if messages.is_empty() {
            return refused("The batch is empty.");
        }
        if messages.len() > MOST_BATCHED {
            return refused(&Code::TooMany.with("most", MOST_BATCHED).to_string());
        }
        let serve = |message| self.serve_batched(client.clone(), headers, message);
        let mut answers = join_all(messages.iter().map(serve)).await;
        answers.retain(|answer| answer.status() != StatusCode::ACCEPTED);
        joined(answers).await
    }

    async fn serve_batched(
        self: &Arc<Self>,
        client: Client,
        headers: &HeaderMap,
        message: &Bytes,
    ) -> Response {
        match Incoming::parse(message) {
            Ok(Incoming::Request {
                id,
                method: Method::Initialize,
                ..
            }) => {
                let reason = "initialize cannot be part of a batch.";
                respond::refusal(StatusCode::OK, &id, ErrorCode::INVALID_REQUEST, reason)
            }
            Ok(Incoming::Request { id, method, params }) => {
                let request = Request {
                    client,
                    headers,
                    id,
                    method,
                    params,
                };
                self.serve_legacy(request).await
            }
            Ok(other) => self.take_legacy(&client, headers, other),
            Err(error) => respond::json(StatusCode::OK, &Json::NULL, &Err(error)),
        }
    }
}

/// The answer is one array, unless a call needs a stream. Each frame of a stream is a whole event,
/// so streams can be interleaved.
async fn joined(answers: Vec<Response>) -> Response {
    let mut replies = Vec::new();
    let mut streams = Vec::new();
    for answer in answers {
        if answer.headers()[CONTENT_TYPE] == "application/json" {
            replies.extend(to_bytes(answer.into_body(), usize::MAX).await);
        } else {
            streams.push(answer.into_body().into_data_stream());
        }
    }
    if !streams.is_empty() {
        let (head, finished) = respond::events(futures::stream::iter(replies)).into_parts();
        streams.push(finished.into_data_stream());
        return Response::from_parts(head, Body::from_stream(select_all(streams)));
    }
    if replies.is_empty() {
        return StatusCode::ACCEPTED.into_response();
    }
    let array = [b"[", &replies.join(&b',')[..], b"]"].concat();
    respond::json_body(StatusCode::OK, array.into())
}

fn refused(reason: &str) -> Response {
    let status = StatusCode::BAD_REQUEST;
    respond::refusal(status, &Json::NULL, ErrorCode::INVALID_REQUEST, reason)
}
