use axum::Json;
use axum::extract::{Path, RawQuery, State};
use axum::response::Redirect;
use http::{HeaderMap, StatusCode};
use model::Code;
use model::api::{Answer, SignInPage};
use serde::Deserialize;
use utoipa::IntoParams;

use super::App;
use super::body::Body;
use super::extract::{Params, PickParams, is_own_path};
use crate::Pick;
use crate::Visitor;
use crate::error::Reply;

/// Answers one of the state's `questions`. Content that does not fit its schema is 422, and leaves it waiting.
#[utoipa::path(post, path = "/api/v1/questions/{id}", params(("id" = String, Path)), request_body = Answer, responses((status = 204)))]
pub async fn answer_question(
    State(app): State<App>,
    visitor: Visitor,
    Path(id): Path<String>,
    Body(answer): Body<Answer>,
) -> Reply<StatusCode> {
    app.console.host.questions.answer(&id, answer).await?;
    app.note(&visitor, Code::EventAnswered);
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SignInParams {
    /// The path of the console's page to return to. The default is the panel.
    return_to: Option<String>,
}

/// Starts an OAuth sign-in to a service, and names the page to open.
#[utoipa::path(post, path = "/api/v1/services/{name}/sign-in", params(("name" = String, Path), PickParams, SignInParams), responses((status = 200, body = SignInPage)))]
pub async fn start_sign_in(
    State(app): State<App>,
    visitor: Visitor,
    pick: Pick,
    Params(params): Params<SignInParams>,
    headers: HeaderMap,
) -> Reply<Json<SignInPage>> {
    let service = app.console.running(&pick)?;
    app.note_about(&service.name, &visitor, Code::EventServiceSignIn);
    let site = &app.access.site;
    let redirect_uri = format!("{}/oauth/callback", site.url(&headers));
    let own_page = params.return_to.filter(|path| is_own_path(path));
    let return_to = own_page.unwrap_or_else(|| format!("{}/plugins", site.base()));
    Ok(Json(
        app.console
            .start_sign_in(&pick, redirect_uri, return_to)
            .await?,
    ))
}

/// Removes a service's stored tokens.
#[utoipa::path(delete, path = "/api/v1/services/{name}/sign-in", params(("name" = String, Path), PickParams), responses((status = 204)))]
pub async fn remove_sign_in(
    State(app): State<App>,
    visitor: Visitor,
    pick: Pick,
) -> Reply<StatusCode> {
    let service = app.console.running(&pick)?;
    service.sign_out().await;
    app.note_about(&service.name, &visitor, Code::EventServiceSignOut);
    Ok(StatusCode::NO_CONTENT)
}

/// Where an authorisation server sends the browser back. The single-use `state` is its credential.
#[utoipa::path(get, path = "/oauth/callback", security(()), responses((status = 303)))]
pub async fn finish_sign_in(State(app): State<App>, RawQuery(query): RawQuery) -> Reply<Redirect> {
    let query = query.unwrap_or_default();
    Ok(Redirect::to(&app.console.finish_sign_in(&query).await?))
}
