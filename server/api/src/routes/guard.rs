//! The checks that come before any handler.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use http::HeaderValue;
use http::header::{
    ACCEPT, CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use model::api::Failure;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tower::ServiceExt;

use super::App;
use crate::Connection;
use crate::error::Reply;

pub async fn check_site(State(app): State<App>, request: Request, next: Next) -> Reply<Response> {
    app.access.site.check(request.headers())?;
    let mut response = next.run(request).await;
    let defaults = [
        (
            CONTENT_SECURITY_POLICY,
            "default-src 'none'; frame-ancestors 'none'",
        ),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in defaults {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    Ok(response)
}

pub async fn require_admin(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    admit(&app, &request)?;
    Ok(next.run(request).await)
}

/// Like `require_admin`, but a visitor is led to the sign-in page, and from there back.
pub async fn require_admin_on_page(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    match admit(&app, &request) {
        Ok(()) => Ok(next.run(request).await),
        Err(failure) if failure.reason.code == model::Code::SignInRequired => {
            let page = request
                .uri()
                .path_and_query()
                .map_or("/", |page| page.as_str());
            let back = utf8_percent_encode(page, NON_ALPHANUMERIC);
            let login = format!("{}/login?next={back}", app.access.site.base());
            Ok(Redirect::to(&login).into_response())
        }
        Err(failure) => Err(failure.into()),
    }
}

fn admit(app: &App, request: &Request) -> Result<(), Failure> {
    app.access.require_admin(request.headers())?;
    match request.extensions().get::<Arc<Connection>>() {
        Some(connection) => connection.count_against(&app.access.account),
        None => Ok(()),
    }
}

/// Someone who follows a wrong address, or comes back late from signing in to a service, should not be shown JSON.
pub async fn show_failures_as_pages(
    State(page): State<Option<Router>>,
    request: Request,
    next: Next,
) -> Response {
    let accepted = request
        .headers()
        .get(ACCEPT)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let is_visit = accepted.contains("text/html") && !request.uri().path().starts_with("/api/");
    let Some(page) = page.filter(|_| is_visit) else {
        return next.run(request).await;
    };

    let mut visit = <Request>::default();
    *visit.headers_mut() = request.headers().clone();
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Failure>() {
        Some(failure) => {
            visit.extensions_mut().insert(failure);
            (response.status(), page.oneshot(visit).await).into_response()
        }
        None => response,
    }
}
