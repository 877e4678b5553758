//! Routes for putting MaiBot behind the console.

use axum::Json;
use axum::extract::State;
use model::api::{DirectService, RoutingRequest, RoutingStatus, Saved};

use super::app::App;
use super::body::Body;
use super::extract::{WriteParams, Writing};
use crate::Console;
use crate::error::Reply;

/// Whether MaiBot is routed through the console, and how that is going.
#[utoipa::path(get, path = "/api/v1/maibot", responses((status = 200, body = RoutingStatus)))]
pub async fn get_routing(State(app): State<App>) -> Reply<Json<RoutingStatus>> {
    Ok(Json(app.console.blocking(Console::routing).await?))
}

/// Routes MaiBot through the console, or mends the console's entry in its file.
#[utoipa::path(post, path = "/api/v1/maibot", params(WriteParams), request_body = RoutingRequest, responses((status = 200, body = Saved)))]
pub async fn route_maibot(
    State(app): State<App>,
    Writing(write): Writing,
    Body(body): Body<RoutingRequest>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.route_maibot(body.address, write).await?))
}

/// Moves the services back to MaiBot's file, and revokes its key.
#[utoipa::path(delete, path = "/api/v1/maibot", params(WriteParams), responses((status = 200, body = Saved)))]
pub async fn unroute_maibot(State(app): State<App>, Writing(write): Writing) -> Reply<Json<Saved>> {
    Ok(Json(app.console.unroute_maibot(write).await?))
}

/// Moves one of the services that MaiBot connects to directly behind the console.
#[utoipa::path(post, path = "/api/v1/maibot/adopt", params(WriteParams), request_body = DirectService, responses((status = 200, body = Saved)))]
pub async fn adopt_service(
    State(app): State<App>,
    Writing(write): Writing,
    Body(service): Body<DirectService>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.adopt_direct(service, write).await?))
}
