//! Routes for a running service: its status, its log, its changed tools, and metrics.

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use hub::Principal;
use model::Code;
use model::api::{Approval, Failure, ServiceLog, ServiceStatus, ToolChange};
use serde::Deserialize;
use utoipa::IntoParams;

use super::App;
use super::body::Body;
use super::extract::{Params, PickParams};
use crate::Pick;
use crate::Visitor;
use crate::console::insight;
use crate::error::Reply;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogParams {
    /// The number of the last line seen.
    #[serde(default)]
    after: u64,
}

/// The connection, the process, and recent changes of state.
#[utoipa::path(get, path = "/api/v1/services/{name}/status", params(("name" = String, Path), PickParams), responses((status = 200, body = ServiceStatus)))]
pub async fn get_status(State(app): State<App>, pick: Pick) -> Reply<Json<ServiceStatus>> {
    let service = app.console.running(&pick)?;
    Ok(Json(
        app.console
            .blocking(move |_| insight::status(&service))
            .await?,
    ))
}

/// Its stderr, stray stdout and log messages, without its secrets.
#[utoipa::path(get, path = "/api/v1/services/{name}/log", params(("name" = String, Path), PickParams, LogParams), responses((status = 200, body = ServiceLog)))]
pub async fn get_log(
    State(app): State<App>,
    pick: Pick,
    Params(params): Params<LogParams>,
) -> Reply<Json<ServiceLog>> {
    let log = &app.console.running(&pick)?.log;
    // A number from before a restart of the console.
    let after = if params.after > log.last_number() {
        0
    } else {
        params.after
    };
    Ok(Json(ServiceLog {
        lines: log.after(after),
    }))
}

/// The tools that are new or changed since they were approved.
#[utoipa::path(get, path = "/api/v1/services/{name}/changes", params(("name" = String, Path), PickParams), responses((status = 200, body = Vec<ToolChange>)))]
pub async fn list_tool_changes(State(app): State<App>, pick: Pick) -> Reply<Json<Vec<ToolChange>>> {
    let service = app.console.running(&pick)?;
    Ok(Json(
        app.console
            .blocking(move |_| insight::tool_changes(&service))
            .await?,
    ))
}

/// Approves changes, exactly as they were listed.
#[utoipa::path(post, path = "/api/v1/services/{name}/changes", params(("name" = String, Path), PickParams), request_body = Approval, responses((status = 204)))]
pub async fn approve_tool_changes(
    State(app): State<App>,
    visitor: Visitor,
    pick: Pick,
    Body(body): Body<Approval>,
) -> Reply<StatusCode> {
    let service = app.console.running(&pick)?;
    if !app
        .console
        .hub
        .approve(&service, &body.fingerprints, &visitor.person.name)
        .await
    {
        return Err(Failure::new(409, Code::ToolChangedAgain).into());
    }
    Ok(StatusCode::NO_CONTENT)
}

/// For the admin token, or a key with `metrics = true`.
pub async fn get_metrics(State(app): State<App>, headers: HeaderMap) -> Reply<impl IntoResponse> {
    let settings = app.console.hub.settings();
    match app.access.identify("/metrics", &headers, &settings)? {
        Principal::Admin => {}
        Principal::Key { name, .. } if settings.keys.get(&*name).is_some_and(|key| key.metrics) => {
        }
        _ => return Err(Failure::new(401, Code::SignInRequired).into()),
    }
    Ok((
        [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        app.console.metrics(),
    ))
}
