//! Routes for the calls that wait for an admin.

use axum::Json;
use axum::extract::{Path, State};
use http::StatusCode;
use model::api::{CallAnswer, CallArguments, Failure};
use model::{Code, ExactJson};

use super::app::App;
use super::body::Body;
use crate::Visitor;
use crate::error::{Reply, internal};

/// The arguments of one of the state's `waiting_calls`.
#[utoipa::path(get, path = "/api/v1/waiting-calls/{id}", params(("id" = String, Path)), responses((status = 200, body = CallArguments)))]
pub async fn get_waiting_call(
    State(app): State<App>,
    Path(id): Path<String>,
) -> Reply<Json<CallArguments>> {
    let arguments = app.console.hub.waiting.arguments(&id).ok_or_else(gone)?;
    let text = serde_json::to_string_pretty(&arguments.parse::<ExactJson>()).map_err(internal)?;
    Ok(Json(CallArguments {
        text: with_invisible_escaped(&text),
    }))
}

/// Allows or refuses one of the state's `waiting_calls`.
#[utoipa::path(post, path = "/api/v1/waiting-calls/{id}", params(("id" = String, Path)), request_body = CallAnswer, responses((status = 204)))]
pub async fn answer_waiting_call(
    State(app): State<App>,
    visitor: Visitor,
    Path(id): Path<String>,
    Body(answer): Body<CallAnswer>,
) -> Reply<StatusCode> {
    if !app
        .console
        .hub
        .waiting
        .answer(&id, answer.verdict, &visitor.person.name)
    {
        return Err(gone().into());
    }
    Ok(StatusCode::NO_CONTENT)
}

fn gone() -> Failure {
    Failure::new(404, Code::CallGone)
}

/// A character that has no width, or turns the text around, could make a call look like another.
fn with_invisible_escaped(json: &str) -> String {
    let mut shown = String::new();
    for character in json.chars() {
        if character.is_ascii() || character.escape_debug().len() == 1 {
            shown.push(character);
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                shown += &format!("\\u{unit:04x}");
            }
        }
    }
    shown
}
