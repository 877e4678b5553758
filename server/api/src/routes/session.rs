//! Routes for signing in and out, and the health check.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderName, StatusCode};
use model::api::{EntryKind, Failure, Joined, Outcome, Person, SignIn, SignInPage};
use model::{Code, Message};
use record::Entry;
use serde::Deserialize;

use super::App;
use super::body::Body;
use super::extract::{Params, is_own_path};
use crate::access::{Callback, Device};
use crate::error::Reply;
use crate::{Visitor, Who};

const MOST_SIGN_IN_BYTES: usize = 4 << 10;

/// Says only that the console is up.
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200)))]
pub async fn get_health() -> &'static str {
    "ok\n"
}

/// Trades a token, or the sign-in link's code, for a session cookie.
#[utoipa::path(post, path = "/api/v1/session", security(()), request_body = SignIn, responses((status = 204)))]
pub async fn sign_in(
    State(app): State<App>,
    device: Device,
    Body(body): Body<SignIn, MOST_SIGN_IN_BYTES>,
) -> Reply<impl IntoResponse> {
    let Some(who) = app.access.redeem(&body.token, &app.console.hub.settings()) else {
        record_refusal(&app, Code::EventWrongToken.with("address", &device.address));
        return Err(Failure::new(401, Code::WrongToken).into());
    };
    Ok((StatusCode::NO_CONTENT, begin(&app, who, device).await?))
}

/// Accepts an invitation by its link's code, and signs in.
#[utoipa::path(post, path = "/api/v1/invitation", security(()), request_body = SignIn, responses((status = 200, body = Joined)))]
pub async fn join(
    State(app): State<App>,
    device: Device,
    Body(body): Body<SignIn, MOST_SIGN_IN_BYTES>,
) -> Reply<impl IntoResponse> {
    let settings = app.console.hub.settings();
    let joined = app
        .with_access(move |access| access.join(&body.token, &settings))
        .await?;
    let cookie = begin(&app, Who::Member(joined.name.clone()), device).await?;
    Ok((cookie, Json(joined)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NextPage {
    next: String,
}

pub async fn go_to_provider(
    State(app): State<App>,
    Params(page): Params<NextPage>,
    headers: HeaderMap,
) -> Reply<impl IntoResponse> {
    let settings = app.console.hub.settings();
    let begun = app
        .access
        .begin_at_provider(&settings, &headers, &page.next)
        .await;
    let (page, cookie) = begun.map_err(provider_failure)?;
    Ok(([(SET_COOKIE, cookie)], Redirect::to(&page)))
}

pub async fn return_from_provider(
    State(app): State<App>,
    Params(callback): Params<Callback>,
    device: Device,
    headers: HeaderMap,
) -> Reply<impl IntoResponse> {
    let settings = app.console.hub.settings();
    let finished = app
        .access
        .finish_at_provider(&settings, &headers, callback)
        .await;
    let (who, next) = finished
        .inspect_err(|reason| record_refusal(&app, reason.clone()))
        .map_err(provider_failure)?;
    let page = if is_own_path(&next) {
        &next
    } else {
        "/plugins"
    };
    let page = Redirect::to(&format!("{}{page}", app.access.site.base()));
    Ok((begin(&app, who, device).await?, page))
}

/// Who is asking.
#[utoipa::path(get, path = "/api/v1/session", responses((status = 200, body = Person)))]
pub async fn get_own_person(visitor: Visitor) -> Json<Person> {
    Json(visitor.person)
}

/// Makes a link that signs the asker in once, within five minutes.
#[utoipa::path(post, path = "/api/v1/session/links", responses((status = 200, body = SignInPage)))]
pub async fn create_link(
    State(app): State<App>,
    visitor: Visitor,
    headers: HeaderMap,
) -> Json<SignInPage> {
    let url = app.access.one_time_link(visitor.who, &headers);
    Json(SignInPage { url })
}

/// Ends this sign-in on the server, and removes its cookie from the browser.
#[utoipa::path(delete, path = "/api/v1/session", responses((status = 204)))]
pub async fn sign_out(
    State(app): State<App>,
    visitor: Visitor,
    headers: HeaderMap,
) -> Reply<impl IntoResponse> {
    let cookie = app
        .with_access(move |access| access.sign_out(&headers))
        .await?;
    if visitor.sign_in.is_some() {
        let event = Entry::event(EntryKind::SignIn, Outcome::Ok, Code::EventSignedOut);
        app.record(event.by(&visitor.person.name));
    }
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]))
}

async fn begin(app: &App, who: Who, device: Device) -> Result<[(HeaderName, String); 1], Failure> {
    let what = Code::EventSignedIn.with("address", &device.address);
    let event = Entry::event(EntryKind::SignIn, Outcome::Ok, what).by(&who.name());
    let cookie = app
        .with_access(move |access| access.sign_in(&who, device))
        .await?;
    app.record(event);
    Ok([(SET_COOKIE, cookie)])
}

/// The provider has vouched for someone who is not on the list. Any other refusal may be a stranger's.
fn record_refusal(app: &App, reason: Message) {
    if is_off_the_list(&reason) || app.access.is_refusal_news() {
        app.record(Entry::event(EntryKind::SignIn, Outcome::Refused, reason));
    }
}

fn is_off_the_list(reason: &Message) -> bool {
    matches!(reason.code, Code::OidcNotAllowed | Code::OidcUnverified)
}

fn provider_failure(reason: Message) -> Failure {
    let status = match reason.code {
        _ if is_off_the_list(&reason) => 403,
        Code::OidcLate => 400,
        Code::OidcOff => 404,
        _ => 502,
    };
    Failure::new(status, reason)
}
