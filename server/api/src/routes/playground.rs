use axum::Json;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;
use model::api::CallProgress;
use protocol::{Era, Incoming, Kind};

use super::App;
use super::body::RawBody;
use crate::error::{Reply, bad_request};
use crate::{Visitor, Who};

/// Runs `{method, params}` as an agent would, and answers with the service's result as it is. Hanging up cancels.
#[utoipa::path(post, path = "/api/v1/calls/{id}", params(("id" = String, Path, description = "Any text, to ask for progress by")), request_body = Object, responses((status = 200, body = Object)))]
pub async fn run_call(
    State(app): State<App>,
    visitor: Visitor,
    Path(id): Path<String>,
    RawBody(body): RawBody,
) -> Reply<impl IntoResponse> {
    let (Ok(Incoming::Request { method, params, .. })
    | Ok(Incoming::Notification { method, params })) = Incoming::parse(&body)
    else {
        return Err(bad_request("the body must have `method`, and `params` as an object").into());
    };
    let person = (visitor.who != Who::AdminToken).then_some(&*visitor.person.name);
    Ok(raw(app.console.call(&id, method, params, person).await?))
}

/// The last progress that this call has reported, or null.
#[utoipa::path(get, path = "/api/v1/calls/{id}", params(("id" = String, Path)), responses((status = 200, body = Option<CallProgress>)))]
pub async fn get_call_progress(
    State(app): State<App>,
    Path(id): Path<String>,
) -> Json<Option<CallProgress>> {
    Json(app.console.progress(&id))
}

/// The prompts, resources and templates on offer, as their services define them.
#[utoipa::path(get, path = "/api/v1/offers", responses((status = 200, body = Object)))]
pub async fn list_offers(State(app): State<App>) -> impl IntoResponse {
    let catalog = app.console.hub.admin_catalog();
    let lists = [Kind::Prompt, Kind::Resource, Kind::Template].map(|kind| {
        (
            kind.plural().to_owned(),
            catalog.json(kind, Era::Modern).clone(),
        )
    });
    raw(protocol::Object::from_iter(lists).to_json())
}

fn raw(json: protocol::Json) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], json.into_bytes())
}
