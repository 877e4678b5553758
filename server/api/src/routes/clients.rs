//! Routes for the clients on the console's machine.

use axum::Json;
use axum::extract::{Path, State};
use model::api::{ClientChange, ClientRow, ConnectRequest};

use super::App;
use super::body::Body;
use super::extract::{WriteParams, Writing};
use crate::error::Reply;

/// The clients that were found on the console's machine, and whether each is connected.
#[utoipa::path(get, path = "/api/v1/clients", responses((status = 200, body = Vec<ClientRow>)))]
pub async fn list_clients(State(app): State<App>) -> Reply<Json<Vec<ClientRow>>> {
    Ok(Json(app.console.clients().await?))
}

/// Gives a client a key, and writes the console into its file. `If-Match` takes the `revision` of a dry run.
#[utoipa::path(post, path = "/api/v1/clients/{id}/connection", params(("id" = String, Path), WriteParams), request_body = ConnectRequest, responses((status = 200, body = ClientChange)))]
pub async fn connect_client(
    State(app): State<App>,
    Path(id): Path<String>,
    Writing(write): Writing,
    Body(request): Body<ConnectRequest>,
) -> Reply<Json<ClientChange>> {
    Ok(Json(app.console.connect_client(&id, request, write).await?))
}

/// Takes that back, and revokes the key. `If-Match` takes the `revision` of a dry run.
#[utoipa::path(delete, path = "/api/v1/clients/{id}/connection", params(("id" = String, Path), WriteParams), responses((status = 200, body = ClientChange)))]
pub async fn disconnect_client(
    State(app): State<App>,
    Path(id): Path<String>,
    Writing(write): Writing,
) -> Reply<Json<ClientChange>> {
    Ok(Json(app.console.disconnect_client(&id, write).await?))
}
