//! The gateway's paths. They make their own checks instead of passing through the router, to keep each call cheap.

use axum::extract::Request;
use axum::response::Response;
use gateway::Client;
use http::request::Parts;
use model::api::Failure;

use super::App;
use crate::Connection;
use crate::error::Reply;

pub fn is_endpoint(path: &str) -> bool {
    path == "/mcp" || path.starts_with("/mcp/")
}

pub async fn serve(app: &App, connection: &Connection, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    let client = admit(app, connection, &head).inspect_err(|failure| {
        tracing::debug!(peer = %connection.peer.ip(), cause = ?failure.reason.code, "refused a client");
    })?;
    let principal = client.principal.label();
    tracing::trace!(principal, method = %head.method, "a request to the endpoint");
    let gateway = &app.gateway;
    Ok(gateway
        .handle(client, &head.method, &head.headers, body)
        .await)
}

fn admit(app: &App, connection: &Connection, head: &Parts) -> Result<Client, Failure> {
    app.access.site.check(&head.headers)?;
    let settings = app.console.hub.settings();
    let principal = app.access.identify(&head.headers, &settings)?;
    let group = head
        .uri
        .path()
        .strip_prefix("/mcp/")
        .filter(|group| !group.is_empty());
    let client = Client::new(principal, group.map(str::to_owned), &settings)?;
    connection.count_against(&app.console.hub.account_of(&client.principal))?;
    Ok(client)
}
