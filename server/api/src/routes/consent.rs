//! Routes for the page on which an admin lets a client connect by OAuth.

use axum::Json;
use axum::extract::State;
use http::HeaderMap;
use model::api::{ConsentRequest, EntryKind, Failure, KeyRow, Outcome, SignInPage};
use model::{Code, File, now_ms};
use oauth::Request;
use record::Entry;
use serde::Deserialize;
use serde_json::Value;
use utoipa::IntoParams;

use super::App;
use super::body::Body;
use super::extract::{Params, Writing};
use crate::Visitor;
use crate::error::{Reply, invalid_field};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ConsentParams {
    /// The query with which the client sent the browser to `/oauth/authorize`.
    request: String,
}

/// What a client asks for.
#[utoipa::path(get, path = "/api/v1/consent", params(ConsentParams), responses((status = 200, body = ConsentRequest)))]
pub async fn get_request(
    State(app): State<App>,
    Params(params): Params<ConsentParams>,
    headers: HeaderMap,
) -> Reply<Json<ConsentRequest>> {
    let mut shown = read(&app, &params, &headers).await?.shown();
    shown.key_name = app.console.free_key_name(&shown.client_name);
    Ok(Json(shown))
}

/// Makes this key for the client, and names where to send the browser.
#[utoipa::path(post, path = "/api/v1/consent", params(ConsentParams), request_body = KeyRow, responses((status = 200, body = SignInPage)))]
pub async fn allow(
    State(app): State<App>,
    visitor: Visitor,
    Params(params): Params<ConsentParams>,
    Writing(write): Writing,
    headers: HeaderMap,
    Body(key): Body<Value>,
) -> Reply<Json<SignInPage>> {
    let request = read(&app, &params, &headers).await?;
    let shown = request.shown();
    if let Some((group, chosen)) = shown.group.zip(key["groups"].as_array())
        && !chosen.iter().any(|one| *one == *group)
    {
        return Err(invalid_field(
            File::Settings,
            "groups",
            Code::KeyOutOfScope.with("name", group),
        )
        .into());
    }
    let name = key["name"].as_str().unwrap_or_default();
    let what = Code::EventConsented
        .with("name", name)
        .with("url", shown.returns_to);
    // Nobody is ever shown the key itself.
    let hash = gateway::hash_key(&app.console.create_key(key, write).await?.key);
    let settings = app.console.hub.settings();
    let granting = app.with_access(move |access| {
        let granted = access.grants.grant(&request, &hash, &settings, now_ms());
        granted.map_err(|reason| Failure::new(500, reason))
    });
    let url = granting.await?;
    app.record(Entry::event(EntryKind::Approval, Outcome::Ok, what).by(&visitor.person.name));
    Ok(Json(SignInPage { url }))
}

/// Names where to send the browser, to tell the client no.
#[utoipa::path(delete, path = "/api/v1/consent", params(ConsentParams), responses((status = 200, body = SignInPage)))]
pub async fn deny(
    State(app): State<App>,
    visitor: Visitor,
    Params(params): Params<ConsentParams>,
    headers: HeaderMap,
) -> Reply<Json<SignInPage>> {
    let request = read(&app, &params, &headers).await?;
    let what = Code::EventConsentDenied.with("url", request.shown().returns_to);
    app.record(Entry::event(EntryKind::Approval, Outcome::Refused, what).by(&visitor.person.name));
    Ok(Json(SignInPage {
        url: request.denied(),
    }))
}

async fn read(app: &App, params: &ConsentParams, headers: &HeaderMap) -> Result<Request, Failure> {
    let site = &app.access.site;
    let issuer = site.issuer(headers)?;
    let reading = Request::read(
        &params.request,
        &issuer,
        &app.access.clients,
        site.is_private(),
    );
    let request = reading.await.map_err(|reason| Failure::new(422, reason))?;
    match request.shown().group {
        Some(group) if !app.console.hub.settings().groups.contains_key(&group) => {
            Err(Failure::new(422, Code::NoSuchGroup.with("name", group)))
        }
        _ => Ok(request),
    }
}
