//! The gateway's paths. They make their own checks instead of passing through the router, to keep each call cheap.

use std::net::IpAddr;

use axum::extract::Request;
use axum::response::Response;
use gateway::Client;

use super::App;
use crate::error::Reply;

pub fn is_endpoint(path: &str) -> bool {
    path == "/mcp" || path.starts_with("/mcp/")
}

pub async fn serve(app: &App, peer: IpAddr, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    app.access.site.check(&head.headers)?;
    let settings = app.console.hub.settings();
    let principal = app.access.identify(&head.headers, peer, &settings)?;
    let group = head
        .uri
        .path()
        .strip_prefix("/mcp/")
        .filter(|group| !group.is_empty());
    let client = Client::new(principal, group.map(str::to_owned), &settings)?;
    Ok(app
        .gateway
        .handle(client, &head.method, &head.headers, body)
        .await)
}
