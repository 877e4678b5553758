//! The gateway's routes. They make their own checks instead of passing through the layers, to keep each call cheap.

use std::net::SocketAddr;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::response::Response;
use axum::routing::any;
use gateway::Client;

use super::App;
use crate::error::Reply;

pub fn router(app: App) -> Router {
    ["/mcp", "/mcp/", "/mcp/{group}"]
        .into_iter()
        .fold(Router::new(), |router, path| router.route(path, any(serve)))
        .with_state(app)
}

async fn serve(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Reply<Response> {
    let (head, body) = request.into_parts();
    app.access.site.check(&head.headers)?;
    let settings = app.console.hub.settings();
    let identity = app.access.identify(&head.headers, peer.ip(), &settings)?;
    let group = head.uri.path().strip_prefix("/mcp/").filter(|group| !group.is_empty());
    let client = Client::new(identity, group.map(str::to_owned), &settings)?;
    Ok(app.gateway.handle(client, &head.method, &head.headers, body).await)
}
