//! Several messages in one POST, which only 2025-03-26 and earlier allow.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::response::{IntoResponse, Response};
use budget::{Account, Held, Resource};
use bytes::Bytes;
use futures::future::join_all;
use futures::stream::{self, select_all};
use futures::{FutureExt, StreamExt};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use model::Code;
use protocol::{ErrorCode, Incoming, Json, Method, Version, headers};
use tokio::sync::Mutex;
use tokio::task::yield_now;

use crate::client::Client;
use crate::legacy::lost_session;
use crate::request::{Request, read_message};
use crate::respond;
use crate::state::Gateway;

pub const MOST_BATCHED: usize = 1000;

/// Each message takes about this much until its answer is sent.
const ANSWER_BYTES: usize = 8 << 10;

impl Gateway {
    pub(crate) async fn serve_batch(
        self: &Arc<Self>,
        client: Client,
        account: &Account,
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
        let held = match account.take(Resource::Messages, messages.len() * ANSWER_BYTES) {
            Ok(held) => held,
            Err(reason) => return respond::over_limit(&reason),
        };
        let turn = Mutex::new(());
        let serve = async |message| {
            // Other clients get a turn before each message.
            let own_turn = turn.lock().await;
            yield_now().await;
            drop(own_turn);
            self.serve_batched(client.clone(), account, headers, message)
                .await
        };
        let mut answers = join_all(messages.iter().map(serve)).await;
        answers.retain(|answer| answer.status() != StatusCode::ACCEPTED);
        joined(answers, held)
    }

    async fn serve_batched(
        self: &Arc<Self>,
        client: Client,
        account: &Account,
        headers: &HeaderMap,
        message: &Bytes,
    ) -> Response {
        let own = message.clone();
        match net::sized_work(message.len(), move || read_message(&own)).await {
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
                    account,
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
/// so streams can be interleaved. Replies are sent one by one, since each may be a whole list.
fn joined(answers: Vec<Response>, held: Held) -> Response {
    let (replies, streams): (Vec<_>, Vec<_>) = answers
        .into_iter()
        .partition(|answer| answer.headers()[CONTENT_TYPE] == "application/json");
    if replies.is_empty() && streams.is_empty() {
        return StatusCode::ACCEPTED.into_response();
    }
    let replies = stream::iter(replies).then(move |reply| {
        let _held = &held;
        to_bytes(reply.into_body(), usize::MAX).map(Result::unwrap_or_default)
    });
    if streams.is_empty() {
        let separators = stream::iter(["["])
            .chain(stream::repeat(","))
            .map(Bytes::from);
        let items = replies
            .zip(separators)
            .flat_map(|(reply, separator)| stream::iter([separator, reply]));
        let array = items.chain(stream::iter([Bytes::from("]")]));
        return respond::json_body(
            StatusCode::OK,
            Body::from_stream(array.map(Ok::<_, Infallible>)),
        );
    }
    let (head, finished) = respond::events(replies).into_parts();
    let bodies = streams
        .into_iter()
        .map(Response::into_body)
        .chain([finished]);
    Response::from_parts(
        head,
        Body::from_stream(select_all(bodies.map(Body::into_data_stream))),
    )
}

fn refused(reason: &str) -> Response {
    let status = StatusCode::BAD_REQUEST;
    respond::refusal(status, &Json::NULL, ErrorCode::INVALID_REQUEST, reason)
}
