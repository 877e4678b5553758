//! Routes for services, and for the client's form.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use http::{HeaderMap, StatusCode};
use model::api::{self, Position, Saved, TestResult};
use model::forms::{ClientForm, ServiceForm};
use model::{Code, Service};
use serde::Deserialize;
use serde_json::Value;
use utoipa::IntoParams;

use super::app::{App, at_revision};
use super::body::Body;
use super::extract::{Params, PickParams, WriteParams, Writing};
use crate::Pick;
use crate::Visitor;
use crate::error::{Reply, internal};

/// Every service in file order, with its state.
#[utoipa::path(get, path = "/api/v1/state", responses((status = 200, body = api::State), (status = 304)))]
pub async fn get_state(State(app): State<App>, visitor: Visitor, headers: HeaderMap) -> Response {
    let polled = app.console.state_for(visitor.person.role);
    let etag = [(ETAG, polled.etag.clone())];
    // A proxy that compresses turns the tag into a weak one.
    let seen = headers
        .get(IF_NONE_MATCH)
        .and_then(|seen| seen.to_str().ok());
    if seen.is_some_and(|seen| seen.contains(&polled.etag)) {
        return (StatusCode::NOT_MODIFIED, etag).into_response();
    }
    let content_type = [(CONTENT_TYPE, "application/json")];
    (etag, content_type, polled.json.clone()).into_response()
}

/// Adds a service. Keys that are left out take MaiBot's defaults.
#[utoipa::path(post, path = "/api/v1/services", params(WriteParams), request_body = ServiceForm, responses((status = 201, body = Saved)))]
pub async fn add_service(
    State(app): State<App>,
    Writing(write): Writing,
    Body(body): Body<Value>,
) -> Reply<impl IntoResponse> {
    let status = if write.dry_run {
        StatusCode::OK
    } else {
        StatusCode::CREATED
    };
    Ok((status, Json(app.console.add_service(body, write).await?)))
}

/// One service, with masks for its secrets. The ETag is the revision.
#[utoipa::path(get, path = "/api/v1/services/{name}", params(("name" = String, Path), PickParams), responses((status = 200, body = ServiceForm)))]
pub async fn get_service(State(app): State<App>, pick: Pick) -> Reply<impl IntoResponse> {
    Ok(at_revision(app.console.service(&pick, false)?))
}

/// Changes a service by a JSON merge patch. A mask stands for its stored value.
#[utoipa::path(patch, path = "/api/v1/services/{name}", params(("name" = String, Path), PickParams, WriteParams), request_body = Object, responses((status = 200, body = Saved)))]
pub async fn patch_service(
    State(app): State<App>,
    pick: Pick,
    Writing(write): Writing,
    Body(patch): Body<Value>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.patch_service(pick, patch, write).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeleteParams {
    /// Leave the comment above the entry in the file.
    #[serde(default)]
    keep_heading: bool,
}

/// Removes a service and its settings.
#[utoipa::path(delete, path = "/api/v1/services/{name}", params(("name" = String, Path), PickParams, DeleteParams, WriteParams), responses((status = 200, body = Saved)))]
pub async fn delete_service(
    State(app): State<App>,
    pick: Pick,
    Params(params): Params<DeleteParams>,
    Writing(write): Writing,
) -> Reply<Json<Saved>> {
    let saved = app
        .console
        .remove_service(pick, params.keep_heading, write)
        .await?;
    Ok(Json(saved))
}

/// Moves a service to another position in the file.
#[utoipa::path(post, path = "/api/v1/services/{name}/move", params(("name" = String, Path), PickParams, WriteParams), request_body = Position, responses((status = 200, body = Saved)))]
pub async fn move_service(
    State(app): State<App>,
    pick: Pick,
    Writing(write): Writing,
    Body(body): Body<Position>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.move_service(pick, body.to, write).await?))
}

/// One service with its secrets in the clear.
#[utoipa::path(post, path = "/api/v1/services/{name}/reveal", params(("name" = String, Path), PickParams), responses((status = 200, body = ServiceForm)))]
pub async fn reveal_service(
    State(app): State<App>,
    visitor: Visitor,
    pick: Pick,
    Writing(write): Writing,
) -> Reply<impl IntoResponse> {
    let form = app.console.service(&pick, true)?;
    if write
        .revision
        .is_some_and(|expected| expected != form.revision)
    {
        return Err(config::Error::Stale.into());
    }
    app.note_about(
        form.body["name"].as_str().unwrap_or_default(),
        &visitor,
        Code::EventRevealed,
    );
    Ok(at_revision(form))
}

/// Connects again now.
#[utoipa::path(post, path = "/api/v1/services/{name}/restart", params(("name" = String, Path), PickParams), responses((status = 204)))]
pub async fn restart_service(
    State(app): State<App>,
    visitor: Visitor,
    pick: Pick,
) -> Reply<StatusCode> {
    let service = app.console.running(&pick)?;
    app.note_about(&service.name, &visitor, Code::EventRestarted);
    service.restart();
    Ok(StatusCode::NO_CONTENT)
}

/// Connects to a draft without saving it, and says what it found.
#[utoipa::path(post, path = "/api/v1/connection-test", request_body = ServiceForm, responses((status = 200, body = TestResult)))]
pub async fn test_service(
    State(app): State<App>,
    visitor: Visitor,
    Body(draft): Body<Value>,
) -> Reply<Json<TestResult>> {
    let name: String = draft["name"]
        .as_str()
        .unwrap_or_default()
        .trim()
        .chars()
        .take(200)
        .collect();
    app.note_about(&name, &visitor, Code::EventTested);
    Ok(Json(app.console.test_service(draft).await?))
}

/// A draft of the small service that the binary itself provides.
#[utoipa::path(get, path = "/api/v1/example-service", responses((status = 200, body = ServiceForm)))]
pub async fn get_example(State(app): State<App>) -> Reply<Json<ServiceForm>> {
    let program = app.console.blocking(|_| std::env::current_exe()).await?;
    let command = program.map_err(internal)?.display().to_string();
    let service = Service {
        name: "example".into(),
        command,
        args: vec!["example-server".into()],
        ..Service::default()
    };
    Ok(Json(ServiceForm {
        service,
        ..ServiceForm::default()
    }))
}

/// The master switch and the client's capabilities. The ETag is the revision.
#[utoipa::path(get, path = "/api/v1/mcp", responses((status = 200, body = ClientForm)))]
pub async fn get_mcp(State(app): State<App>) -> impl IntoResponse {
    at_revision(app.console.mcp())
}

/// Changes them by a JSON merge patch.
#[utoipa::path(patch, path = "/api/v1/mcp", params(WriteParams), request_body = Object, responses((status = 200, body = Saved)))]
pub async fn patch_mcp(
    State(app): State<App>,
    Writing(write): Writing,
    Body(patch): Body<Value>,
) -> Reply<Json<Saved>> {
    Ok(Json(app.console.patch_mcp(patch, write).await?))
}
