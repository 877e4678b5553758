//! The gateway's paths. They make their own checks instead of passing through the router, to keep each call cheap.

use std::net::IpAddr;

use axum::extract::Request;
use axum::response::Response;
use gateway::Client;
use http::request::Parts;
use model::api::Failure;

use super::App;
use crate::error::Reply;

pub fn is_endpoint(path: &str) -> bool {
    path == "/mcp" || path.starts_with("/mcp/")
}

pub async fn serve(app: &App, peer: IpAddr, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    let client = admit(app, &head).inspect_err(|failure| {
        tracing::debug!(%peer, cause = ?failure.reason.code, "refused a client");
    })?;
    let principal = client.principal.label();
    tracing::trace!(principal, method = %head.method, "a request to the endpoint");
    let gateway = &app.gateway;
    Ok(gateway
        .handle(client, &head.method, &head.headers, body)
        .await)
}

fn admit(app: &App, head: &Parts) -> Result<Client, Failure> {
    app.access.site.check(&head.headers)?;
    let settings = app.console.hub.settings();
    let principal = app.access.identify(&head.headers, &settings)?;
    let group = head
        .uri
        .path()
        .strip_prefix("/mcp/")
        .filter(|group| !group.is_empty());
    Client::new(principal, group.map(str::to_owned), &settings)
}
