//! The routes that an OAuth client calls. They need no sign-in, and answer in OAuth's own forms.

use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::header::AUTHORIZATION;
use http::{HeaderMap, StatusCode};
use model::api::{EntryKind, Failure, Outcome};
use model::{Code, now_ms};
use oauth::metadata::{self, RESOURCE_PATH};
use oauth::{Refusal, TokenRequest};
use record::Entry;
use serde_json::{Value, json};

use super::App;
use super::body::RawBody;
use crate::error::Reply;

const MOST_BYTES: usize = 16 << 10;

pub fn routes() -> Router<App> {
    let document = |make: fn(&str) -> Value| {
        get(
            move |State(app): State<App>, headers: HeaderMap| async move {
                Reply::Ok(Json(make(&app.access.site.issuer(&headers)?)))
            },
        )
    };
    Router::new()
        .route(
            RESOURCE_PATH,
            document(|base| metadata::resource(base, "/mcp")),
        )
        .route(&format!("{RESOURCE_PATH}/{{*path}}"), get(get_resource))
        .route(
            "/.well-known/oauth-authorization-server",
            document(metadata::server),
        )
        .route(
            "/.well-known/oauth-authorization-server/{*path}",
            document(metadata::server),
        )
        .route(
            "/.well-known/openid-configuration",
            document(metadata::server_as_openid),
        )
        .route("/oauth/keys", document(|_| json!({"keys": []})))
        .route("/oauth/register", post(register))
        .route("/oauth/token", post(issue_tokens))
        .route("/oauth/revoke", post(revoke_tokens))
}

async fn get_resource(
    State(app): State<App>,
    Path(path): Path<String>,
    headers: HeaderMap,
) -> Reply<Json<Value>> {
    let site = &app.access.site;
    let path = format!("/{path}");
    let endpoint =
        metadata::endpoint(&path).or_else(|| metadata::endpoint(path.strip_prefix(site.base())?));
    let endpoint = endpoint.ok_or(Failure::new(404, Code::NotFound))?;
    Ok(Json(metadata::resource(&site.issuer(&headers)?, endpoint)))
}

async fn register(
    State(app): State<App>,
    headers: HeaderMap,
    RawBody(body): RawBody<MOST_BYTES>,
) -> Reply<Response> {
    app.access.site.issuer(&headers)?;
    let registered = app.access.clients.register(&body, &hub::random_token());
    Ok(answer(StatusCode::CREATED, registered))
}

async fn issue_tokens(
    State(app): State<App>,
    headers: HeaderMap,
    RawBody(body): RawBody<MOST_BYTES>,
) -> Reply<Response> {
    let issuer = app.access.site.issuer(&headers)?;
    let authorization = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    let request = TokenRequest::read(&body, authorization);
    let settings = app.console.hub.settings();
    let exchanging = app.with_access(move |access| {
        Ok(access
            .grants
            .exchange(&request, &issuer, &settings, now_ms()))
    });
    let tokens = exchanging.await?;
    if let Err(Refusal {
        stolen_from: Some(key),
        ..
    }) = &tokens
    {
        let what = Code::EventTokenStolen.with("name", key);
        app.record(Entry::event(EntryKind::SignIn, Outcome::Refused, what));
    }
    Ok(answer(StatusCode::OK, tokens))
}

async fn revoke_tokens(
    State(app): State<App>,
    RawBody(body): RawBody<MOST_BYTES>,
) -> Reply<Response> {
    let request = TokenRequest::read(&body, None);
    let revoking = app.with_access(move |access| Ok(access.grants.revoke(&request)));
    Ok(answer(StatusCode::OK, revoking.await?))
}

fn answer(success: StatusCode, outcome: Result<Value, Refusal>) -> Response {
    match outcome {
        Ok(body) => (success, Json(body)).into_response(),
        Err(refusal) => {
            let status = StatusCode::from_u16(refusal.status()).unwrap_or(StatusCode::BAD_REQUEST);
            (status, Json(refusal)).into_response()
        }
    }
}
