//! The gateway's paths. They make their own checks instead of passing through the router, to keep each call cheap.

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use gateway::Client;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::request::Parts;
use model::api::Failure;
use oauth::metadata::challenge;

use super::App;
use crate::Connection;
use crate::error::ApiError;

pub fn is_endpoint(path: &str) -> bool {
    path == "/mcp" || path.starts_with("/mcp/")
}

pub async fn serve(app: &App, connection: &Connection, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let client = match admit(app, connection, &head) {
        Ok(client) => client,
        Err(failure) => {
            tracing::debug!(peer = %connection.peer.ip(), cause = ?failure.reason.code, "refused a client");
            return refusal(app, &head, failure);
        }
    };
    let principal = client.principal.label();
    tracing::trace!(principal, method = %head.method, "a request to the endpoint");
    let gateway = &app.gateway;
    gateway
        .handle(client, &head.method, &head.headers, body)
        .await
}

/// A 401 tells a client how to get a token by OAuth.
fn refusal(app: &App, head: &Parts, failure: Failure) -> Response {
    let issuer = app
        .access
        .site
        .issuer(&head.headers)
        .ok()
        .filter(|_| failure.status == 401);
    let has_token = head.headers.contains_key(AUTHORIZATION);
    let challenge = issuer.map(|issuer| {
        [(
            WWW_AUTHENTICATE,
            challenge(&issuer, head.uri.path(), has_token),
        )]
    });
    (challenge, ApiError(failure)).into_response()
}

fn admit(app: &App, connection: &Connection, head: &Parts) -> Result<Client, Failure> {
    app.access.site.check(&head.headers)?;
    let settings = app.console.hub.settings();
    let principal = app
        .access
        .identify(head.uri.path(), &head.headers, &settings)?;
    let group = head
        .uri
        .path()
        .strip_prefix("/mcp/")
        .filter(|group| !group.is_empty());
    let client = Client::new(principal, group.map(str::to_owned), &settings)?;
    connection.count_against(&app.console.hub.account_of(&client.principal))?;
    Ok(client)
}
