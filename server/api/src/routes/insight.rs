use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use hub::{CallFilter, Principal, Service, Usage};
use model::Code;
use model::api::{Activity, Approval, Failure, ServiceLog, ServiceStatus, Sparklines, ToolChange};
use serde::Deserialize;
use utoipa::IntoParams;

use super::App;
use super::body::Body;
use super::extract::{Params, PickParams};
use crate::Pick;
use crate::console::insight;
use crate::error::Reply;

const SPARKLINE_MINUTES: usize = 20;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogParams {
    /// The number of the last line seen.
    #[serde(default)]
    after: u64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ActivityParams {
    /// Narrows the charts too.
    service: Option<String>,
    key: Option<String>,
    outcome: Option<String>,
    /// A part of its name.
    tool: Option<String>,
    /// Absent means 100.
    limit: Option<usize>,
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
    pick: Pick,
    Body(body): Body<Approval>,
) -> Reply<StatusCode> {
    let service = app.console.running(&pick)?;
    if !app.console.hub.approve(&service, &body.fingerprints).await {
        return Err(Failure::new(409, Code::ToolChangedAgain).into());
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Recent calls, and the last hour by the minute.
#[utoipa::path(get, path = "/api/v1/activity", params(ActivityParams), responses((status = 200, body = Activity)))]
pub async fn get_activity(
    State(app): State<App>,
    Params(params): Params<ActivityParams>,
) -> Json<Activity> {
    let hub = &app.console.hub;
    let tool = params.tool.unwrap_or_default().trim().to_lowercase();
    let [service, key, outcome] = [&params.service, &params.key, &params.outcome]
        .map(|given| given.as_deref().filter(|given| !given.is_empty()));
    let mut charted = hub.services();
    charted.retain(|each| service.is_none_or(|name| *each.name == *name));
    Json(Activity {
        minutes: Usage::last_hour(charted.iter().map(|each| each.usage())),
        calls: hub.recent_calls(&CallFilter {
            service,
            key,
            outcome,
            tool: &tool,
            limit: params.limit.unwrap_or(100),
        }),
        records_payloads: hub.settings().activity.record_payloads,
    })
}

/// Apart from the state, so that calls do not change its ETag.
#[utoipa::path(get, path = "/api/v1/activity/sparklines", responses((status = 200, body = Sparklines)))]
pub async fn get_sparklines(State(app): State<App>) -> Json<Sparklines> {
    let line = |service: Arc<Service>| {
        let hour = Usage::last_hour([service.usage()]);
        let calls: Vec<_> = hour[hour.len() - SPARKLINE_MINUTES..]
            .iter()
            .map(|minute| minute.calls)
            .collect();
        calls
            .iter()
            .any(|calls| *calls > 0)
            .then(|| (service.name.to_string(), calls))
    };
    Json(Sparklines {
        services: app
            .console
            .hub
            .services()
            .into_iter()
            .filter_map(line)
            .collect(),
    })
}

/// For the admin token, or a key with `metrics = true`.
pub async fn get_metrics(State(app): State<App>, headers: HeaderMap) -> Reply<impl IntoResponse> {
    let settings = app.console.hub.settings();
    match app.access.identify(&headers, &settings)? {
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
