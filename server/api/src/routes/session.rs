//! Routes for signing in and out, and the health check.

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use http::header::SET_COOKIE;
use http::{HeaderMap, StatusCode};
use model::api::{SignIn, SignInPage};

use super::App;
use super::body::Body;
use crate::error::Reply;

const MOST_SIGN_IN_BYTES: usize = 4 << 10;

/// Says only that the console is up.
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200)))]
pub async fn get_health() -> &'static str {
    "ok\n"
}

/// Trades the admin token, or the sign-in link's code, for a session cookie.
#[utoipa::path(post, path = "/api/v1/session", security(()), request_body = SignIn, responses((status = 204)))]
pub async fn sign_in(
    State(app): State<App>,
    Body(body): Body<SignIn, MOST_SIGN_IN_BYTES>,
) -> Reply<impl IntoResponse> {
    let cookie = app.access.sign_in(&body.token)?;
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]))
}

/// Makes a sign-in link that works once, within five minutes.
#[utoipa::path(post, path = "/api/v1/session/links", responses((status = 200, body = SignInPage)))]
pub async fn create_link(State(app): State<App>, headers: HeaderMap) -> Json<SignInPage> {
    let url = app.access.one_time_link(&headers);
    Json(SignInPage { url })
}

/// Ends this sign-in on the server, and removes its cookie from the browser.
#[utoipa::path(delete, path = "/api/v1/session", responses((status = 204)))]
pub async fn sign_out(State(app): State<App>, headers: HeaderMap) -> Reply<impl IntoResponse> {
    let cookie = app.access.sign_out(&headers).await?;
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]))
}
