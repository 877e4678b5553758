//! Routes for the people who may sign in, and for their sign-ins.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use http::{HeaderMap, StatusCode};
use model::api::{Invitation, Person, PersonRow, Role, RoleChange, SignInRow};
use model::{Code, Message};

use super::App;
use super::body::Body;
use crate::error::Reply;
use crate::{Access, Visitor};

/// Those who were invited. People who sign in through a provider are listed in the settings.
#[utoipa::path(get, path = "/api/v1/people", responses((status = 200, body = Vec<PersonRow>)))]
pub async fn list_people(State(app): State<App>) -> Reply<Json<Vec<PersonRow>>> {
    Ok(Json(app.with_access(Access::people).await?))
}

/// Adds a person, and gives the link by which they join.
#[utoipa::path(post, path = "/api/v1/people", request_body = Person, responses((status = 201, body = Invitation)))]
pub async fn invite(
    State(app): State<App>,
    visitor: Visitor,
    headers: HeaderMap,
    Body(person): Body<Person>,
) -> Reply<impl IntoResponse> {
    let url = app.access.site.url(&headers);
    let by = visitor.who.clone();
    let events = [
        Code::EventInvited.with("name", &person.name),
        role_given(&person.name, person.role),
    ];
    let invitation = app
        .with_access(move |access| access.invite(&person, by, &url))
        .await?;
    events.into_iter().for_each(|what| app.note(&visitor, what));
    Ok((StatusCode::CREATED, Json(invitation)))
}

/// Gives a new link. Once it is used, the person's earlier token and sign-ins end.
#[utoipa::path(post, path = "/api/v1/people/{name}/invitation", params(("name" = String, Path)), responses((status = 200, body = Invitation)))]
pub async fn invite_again(
    State(app): State<App>,
    visitor: Visitor,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Reply<Json<Invitation>> {
    let url = app.access.site.url(&headers);
    let by = visitor.who.clone();
    let what = Code::EventInvited.with("name", &name);
    let invitation = app
        .with_access(move |access| access.invite_again(&name, by, &url))
        .await?;
    app.note(&visitor, what);
    Ok(Json(invitation))
}

/// Changes a person's role, from their next request on.
#[utoipa::path(patch, path = "/api/v1/people/{name}", params(("name" = String, Path)), request_body = RoleChange, responses((status = 204)))]
pub async fn set_role(
    State(app): State<App>,
    visitor: Visitor,
    Path(name): Path<String>,
    Body(change): Body<RoleChange>,
) -> Reply<StatusCode> {
    let what = role_given(&name, change.role);
    app.with_access(move |access| access.set_role(&name, change.role))
        .await?;
    app.note(&visitor, what);
    Ok(StatusCode::NO_CONTENT)
}

/// Removes a person, with their token, invitation and sign-ins.
#[utoipa::path(delete, path = "/api/v1/people/{name}", params(("name" = String, Path)), responses((status = 204)))]
pub async fn remove_person(
    State(app): State<App>,
    visitor: Visitor,
    Path(name): Path<String>,
) -> Reply<StatusCode> {
    let what = Code::EventPersonRemoved.with("name", &name);
    app.with_access(move |access| access.remove_person(&name))
        .await?;
    app.note(&visitor, what);
    Ok(StatusCode::NO_CONTENT)
}

/// The browsers that are signed in, the newest first.
#[utoipa::path(get, path = "/api/v1/sign-ins", responses((status = 200, body = Vec<SignInRow>)))]
pub async fn list_sign_ins(State(app): State<App>, visitor: Visitor) -> Json<Vec<SignInRow>> {
    Json(
        app.access
            .all_sign_ins(&visitor, &app.console.hub.settings()),
    )
}

/// Signs one browser out.
#[utoipa::path(delete, path = "/api/v1/sign-ins/{id}", params(("id" = String, Path)), responses((status = 204)))]
pub async fn end_sign_in(
    State(app): State<App>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Reply<StatusCode> {
    let whose = app
        .with_access(move |access| access.end_sign_in(&id))
        .await?;
    app.note(&visitor, Code::EventSignInEnded.with("name", whose.name()));
    Ok(StatusCode::NO_CONTENT)
}

fn role_given(name: &str, role: Role) -> Message {
    let what = match role {
        Role::Admin => Code::EventMadeAdmin,
        Role::Viewer => Code::EventMadeViewer,
    };
    what.with("name", name)
}
