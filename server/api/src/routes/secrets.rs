//! Routes for stored secrets.

use axum::Json;
use axum::extract::{Path, State};
use http::StatusCode;
use model::Code;
use model::api::{NewSecret, SecretMove, SecretMoved, SecretRow};
use serde::Deserialize;
use utoipa::IntoParams;

use super::app::App;
use super::body::Body;
use super::extract::{Params, PickParams, WriteParams, Writing};
use crate::Pick;
use crate::Visitor;
use crate::error::Reply;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OwnerParams {
    /// The client key whose own value is meant.
    key: Option<String>,
}

/// The names of the stored secrets. No route gives a value.
#[utoipa::path(get, path = "/api/v1/secrets", responses((status = 200, body = Vec<SecretRow>)))]
pub async fn list_secrets(State(app): State<App>) -> Reply<Json<Vec<SecretRow>>> {
    Ok(Json(app.console.secrets().await?))
}

/// Stores the value of `${secret:NAME}`, for all keys or for one.
#[utoipa::path(put, path = "/api/v1/secrets/{name}", params(("name" = String, Path)), request_body = NewSecret, responses((status = 204)))]
pub async fn set_secret(
    State(app): State<App>,
    visitor: Visitor,
    Path(name): Path<String>,
    Body(secret): Body<NewSecret>,
) -> Reply<StatusCode> {
    app.console.set_secret(&name, secret).await?;
    app.note(&visitor, Code::EventSecretSet.with("name", name));
    Ok(StatusCode::NO_CONTENT)
}

/// Deletes one value for good.
#[utoipa::path(delete, path = "/api/v1/secrets/{name}", params(("name" = String, Path), OwnerParams), responses((status = 204)))]
pub async fn remove_secret(
    State(app): State<App>,
    visitor: Visitor,
    Path(name): Path<String>,
    Params(owner): Params<OwnerParams>,
) -> Reply<StatusCode> {
    app.console
        .remove_secret(&name, owner.key.as_deref())
        .await?;
    app.note(&visitor, Code::EventSecretRemoved.with("name", name));
    Ok(StatusCode::NO_CONTENT)
}

/// Moves a field's value to a secret, and takes it out of the history.
#[utoipa::path(post, path = "/api/v1/services/{name}/secrets", params(("name" = String, Path), PickParams, WriteParams), request_body = SecretMove, responses((status = 200, body = SecretMoved)))]
pub async fn move_to_secret(
    State(app): State<App>,
    pick: Pick,
    Writing(write): Writing,
    Body(wanted): Body<SecretMove>,
) -> Reply<Json<SecretMoved>> {
    Ok(Json(app.console.move_to_secret(pick, wanted, write).await?))
}
