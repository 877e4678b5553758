//! The checks that come before any handler.

use std::sync::Arc;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use http::header::{
    ACCEPT, CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderValue, Method};
use model::Code;
use model::api::{Failure, Role};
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

/// Of the routes that only read, these are not for viewers.
const READS_FOR_ADMINS: [&str; 5] = [
    "/api/v1/waiting-calls/{id}",
    "/api/v1/calls/{id}",
    "/api/v1/people",
    "/api/v1/sign-ins",
    "/api/v1/consent",
];

/// A viewer may read and sign out. Any other route, a new one too, needs an admin.
pub async fn require_role(
    State(app): State<App>,
    route: MatchedPath,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    let is_for_viewers = match *request.method() {
        Method::GET | Method::HEAD => !READS_FOR_ADMINS.contains(&route.as_str()),
        Method::DELETE => route.as_str() == "/api/v1/session",
        _ => false,
    };
    if admit(&app, &mut request)? == Role::Viewer && !is_for_viewers {
        return Err(Failure::new(403, Code::ViewerRefused).into());
    }
    Ok(next.run(request).await)
}

/// A stranger is led to the sign-in page, and from there back.
pub async fn require_sign_in(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    match admit(&app, &mut request) {
        Ok(_) => Ok(next.run(request).await),
        Err(failure) if failure.reason.code == Code::SignInRequired => {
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

/// Afterwards the request has its `Visitor`.
fn admit(app: &App, request: &mut Request) -> Result<Role, Failure> {
    let settings = app.console.hub.settings();
    let visitor = app.access.visitor(request.headers(), &settings)?;
    let role = visitor.person.role;
    if let Some(connection) = request.extensions().get::<Arc<Connection>>() {
        connection.count_against(app.access.account_of(role))?;
    }
    request.extensions_mut().insert(visitor.person.clone());
    request.extensions_mut().insert(visitor);
    Ok(role)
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
