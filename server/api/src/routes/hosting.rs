use axum::Json;
use axum::extract::{Path, RawQuery, State};
use axum::response::Redirect;
use http::{HeaderMap, StatusCode};
use model::api::{Answer, SignInPage};

use super::App;
use super::body::Body;
use super::extract::PickParams;
use crate::Pick;
use crate::error::Reply;

/// Answers one of the state's `questions`. Content that does not fit its schema is 422, and leaves it waiting.
#[utoipa::path(post, path = "/api/v1/questions/{id}", params(("id" = String, Path)), request_body = Answer, responses((status = 204)))]
pub async fn answer_question(
    State(app): State<App>,
    Path(id): Path<String>,
    Body(answer): Body<Answer>,
) -> Reply<StatusCode> {
    app.console.host.questions.answer(&id, answer).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Starts an OAuth sign-in to a service, and names the page to open.
#[utoipa::path(post, path = "/api/v1/services/{name}/sign-in", params(("name" = String, Path), PickParams), responses((status = 200, body = SignInPage)))]
pub async fn start_sign_in(
    State(app): State<App>,
    pick: Pick,
    headers: HeaderMap,
) -> Reply<Json<SignInPage>> {
    Ok(Json(
        app.console
            .start_sign_in(
                &pick,
                format!("{}/oauth/callback", app.access.site.url(&headers)),
            )
            .await?,
    ))
}

/// Removes a service's stored tokens.
#[utoipa::path(delete, path = "/api/v1/services/{name}/sign-in", params(("name" = String, Path), PickParams), responses((status = 204)))]
pub async fn remove_sign_in(State(app): State<App>, pick: Pick) -> Reply<StatusCode> {
    app.console.running(&pick)?.sign_out().await;
    Ok(StatusCode::NO_CONTENT)
}

/// Where an authorisation server sends the browser back. The single-use `state` is its credential.
#[utoipa::path(get, path = "/oauth/callback", security(()), responses((status = 303)))]
pub async fn finish_sign_in(State(app): State<App>, RawQuery(query): RawQuery) -> Reply<Redirect> {
    app.console
        .finish_sign_in(&query.unwrap_or_default())
        .await?;
    Ok(Redirect::to(&format!("{}/plugins", app.access.site.base())))
}
