//! Routes for what agents are offered: tools, settings and keys.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use http::StatusCode;
use model::api::{Attach, KeyRow, NewKey, Saved, SettingsForm, ToolPage, ToolSwitch};
use serde_json::Value;

use super::app::{App, at_revision};
use super::body::Body;
use super::extract::{Params, PickParams, WriteParams, Writing};
use crate::error::Reply;
use crate::{Pick, ToolQuery};

/// The tools of every enabled service, hidden ones included.
#[utoipa::path(get, path = "/api/v1/tools", params(ToolQuery), responses((status = 200, body = ToolPage)))]
pub async fn list_tools(
    State(app): State<App>,
    Params(query): Params<ToolQuery>,
) -> Reply<Json<ToolPage>> {
    Ok(Json(app.console.tools(&query, &app.gateway.finder).await?))
}

/// Switches tools on or off by editing the service's filters.
#[utoipa::path(post, path = "/api/v1/services/{name}/tools", params(("name" = String, Path), PickParams, WriteParams), request_body = ToolSwitch, responses((status = 200, body = Saved)))]
pub async fn switch_tools(
    State(app): State<App>,
    pick: Pick,
    Writing(write): Writing,
    Body(switch): Body<ToolSwitch>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.switch_tools(pick, switch, write).await?))
}

/// Gives this service the settings that a rename by hand left without one.
#[utoipa::path(post, path = "/api/v1/services/{name}/attach", params(("name" = String, Path), PickParams, WriteParams), request_body = Attach, responses((status = 200, body = Saved)))]
pub async fn attach_settings(
    State(app): State<App>,
    pick: Pick,
    Writing(write): Writing,
    Body(body): Body<Attach>,
) -> Reply<Json<Saved>> {
    let saved = app
        .console
        .settle_orphan(body.settings, Some(pick), write)
        .await?;
    Ok(Json(saved))
}

/// Removes settings that name no service.
#[utoipa::path(delete, path = "/api/v1/orphaned-settings/{name}", params(("name" = String, Path), WriteParams), responses((status = 200, body = Saved)))]
pub async fn discard_settings(
    State(app): State<App>,
    Path(name): Path<String>,
    Writing(write): Writing,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.settle_orphan(name, None, write).await?))
}

/// The console's own settings. The ETag is the revision.
#[utoipa::path(get, path = "/api/v1/settings", responses((status = 200, body = SettingsForm)))]
pub async fn get_settings(State(app): State<App>) -> impl IntoResponse {
    at_revision(app.console.settings())
}

/// Changes them by a JSON merge patch.
#[utoipa::path(patch, path = "/api/v1/settings", params(WriteParams), request_body = Object, responses((status = 200, body = Saved)))]
pub async fn patch_settings(
    State(app): State<App>,
    Writing(write): Writing,
    Body(patch): Body<Value>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.patch_settings(patch, write).await?))
}

/// The client keys, by name.
#[utoipa::path(get, path = "/api/v1/keys", responses((status = 200, body = Vec<KeyRow>)))]
pub async fn list_keys(State(app): State<App>) -> impl IntoResponse {
    let mut keys = app.console.keys();
    for key in &mut keys.body {
        key.oauth = app.access.grants.state_of(&key.fingerprint);
    }
    at_revision(keys)
}

/// Creates a client key, and shows it this once.
#[utoipa::path(post, path = "/api/v1/keys", params(WriteParams), request_body = KeyRow, responses((status = 201, body = NewKey)))]
pub async fn create_key(
    State(app): State<App>,
    Writing(write): Writing,
    Body(wanted): Body<Value>,
) -> Reply<impl IntoResponse> {
    let key = app.console.create_key(wanted, write).await?;
    Ok((StatusCode::CREATED, Json(key)))
}

/// Changes a key's groups and rules by a JSON merge patch.
#[utoipa::path(patch, path = "/api/v1/keys/{name}", params(("name" = String, Path), WriteParams), request_body = Object, responses((status = 200, body = Saved)))]
pub async fn patch_key(
    State(app): State<App>,
    Path(name): Path<String>,
    Writing(write): Writing,
    Body(patch): Body<Value>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.patch_key(name, patch, write).await?))
}

/// Revokes a key, at once and for open streams too.
#[utoipa::path(delete, path = "/api/v1/keys/{name}", params(("name" = String, Path), WriteParams), responses((status = 200, body = Saved)))]
pub async fn revoke_key(
    State(app): State<App>,
    Path(name): Path<String>,
    Writing(write): Writing,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.revoke_key(name, write).await?))
}
