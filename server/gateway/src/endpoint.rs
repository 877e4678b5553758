//! Reads an HTTP request, and hands it to the era that it is of.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::TryStreamExt;
use http::header::ALLOW;
use http::{HeaderMap, Method, StatusCode};
use model::Code;
use net::sized_work;
use protocol::{Abilities, Incoming, Json, RpcError, Version, batch, headers};
use tokio::time::timeout;

use crate::batch::MOST_BATCHED;
use crate::client::Client;
use crate::request::{Request, read_message};
use crate::respond;
use crate::state::Gateway;

/// A client that stalls while sending is let go after this long.
const BODY_WITHIN: Duration = Duration::from_secs(120);

enum Posted {
    One(Result<Incoming, RpcError>),
    Batch(Vec<Bytes>),
}

impl Gateway {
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
            Method::DELETE if headers.contains_key(headers::BRIDGE) => {
                let caller = client.caller(Version::MODERN, Abilities::empty(), headers);
                self.hub.end_session(&caller);
                StatusCode::NO_CONTENT.into_response()
            }
            _ => (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response(),
        }
    }

    async fn post(self: &Arc<Self>, client: Client, headers: &HeaderMap, body: Body) -> Response {
        let account = &self.hub.account_of(&client.principal);
        let announced = body.size_hint().lower();
        let chunks = body.into_data_stream();
        let chunks = chunks.map_err(|error| Code::ConnectionLost.with("cause", error));
        let text = match timeout(BODY_WITHIN, net::read_chunks(chunks, announced, account)).await {
            Ok(Ok((text, held))) => respond::counted_while_kept(text, held),
            Ok(Err(reason)) => return respond::over_limit(&reason),
            Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
        };
        let size = text.len();
        let read = move || match batch(&text, MOST_BATCHED + 1) {
            Some(messages) => Posted::Batch(messages),
            None => Posted::One(read_message(&text)),
        };
        let message = match sized_work(size, read).await {
            Posted::One(message) => message,
            Posted::Batch(messages) => {
                return Box::pin(self.serve_batch(client, account, headers, messages)).await;
            }
        };
        match message {
            Ok(Incoming::Request { id, method, params }) => {
                let request = Request {
                    client,
                    account,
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
