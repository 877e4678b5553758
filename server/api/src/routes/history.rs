//! Routes for earlier versions, and for the files as text.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use model::api::{FileDiff, FileText, History, Saved};
use model::{Code, File};
use serde::Deserialize;
use utoipa::IntoParams;

use super::app::{App, at_revision};
use super::body::Body;
use super::extract::{Params, WriteParams, Writing};
use crate::Visitor;
use crate::error::{Reply, bad_request};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FileParams {
    /// Absent means `config`.
    file: Option<File>,
}

/// The versions of the files; the first is the present one.
#[utoipa::path(get, path = "/api/v1/history", responses((status = 200, body = History)))]
pub async fn list_versions(State(app): State<App>) -> Reply<Json<History>> {
    Ok(Json(app.console.history().await?))
}

/// What a version changed, masked.
#[utoipa::path(get, path = "/api/v1/history/{id}", params(("id" = u64, Path)), responses((status = 200, body = Vec<FileDiff>)))]
pub async fn get_version(
    State(app): State<App>,
    Path(id): Path<String>,
) -> Reply<Json<Vec<FileDiff>>> {
    let id = id.parse().map_err(bad_request)?;
    Ok(Json(app.console.version_diff(id).await?))
}

/// Goes back to a version's `[mcp]` and settings. Keys and the rest of MaiBot's file stay as they are, but for what
/// it takes to make a broken or lost file whole.
#[utoipa::path(post, path = "/api/v1/history/{id}/restore", params(("id" = u64, Path), WriteParams), responses((status = 200, body = Saved)))]
pub async fn restore_version(
    State(app): State<App>,
    Path(id): Path<String>,
    Writing(write): Writing,
) -> Reply<Json<Saved>> {
    let id = id.parse().map_err(bad_request)?;
    Ok(Json(app.console.restore(id, write).await?))
}

/// `[mcp]` or the settings as text, masked. A file that cannot be understood comes whole. The ETag is the revision.
#[utoipa::path(get, path = "/api/v1/toml", params(FileParams), responses((status = 200, body = FileText)))]
pub async fn get_text(
    State(app): State<App>,
    Params(params): Params<FileParams>,
) -> Reply<impl IntoResponse> {
    let file = params.file.unwrap_or(File::Config);
    Ok(at_revision(app.console.text(file).await?))
}

/// That text with nothing masked. The ETag is the revision, and `If-Match` is honoured.
#[utoipa::path(post, path = "/api/v1/toml/reveal", params(FileParams), responses((status = 200, body = FileText)))]
pub async fn reveal_text(
    State(app): State<App>,
    visitor: Visitor,
    Params(params): Params<FileParams>,
    Writing(write): Writing,
) -> Reply<impl IntoResponse> {
    let file = params.file.unwrap_or(File::Config);
    let text = app.console.revealed_text(file, write.revision).await?;
    app.note(&visitor, Code::EventRevealed);
    Ok(at_revision(text))
}

/// Replaces that text. A mask stands for its stored value. A problem's line is counted in the text that was sent.
#[utoipa::path(put, path = "/api/v1/toml", params(FileParams, WriteParams), request_body = FileText, responses((status = 200, body = Saved)))]
pub async fn put_text(
    State(app): State<App>,
    Params(params): Params<FileParams>,
    Writing(write): Writing,
    Body(body): Body<FileText>,
) -> Reply<Json<Saved>> {
    let file = params.file.unwrap_or(File::Config);
    Ok(Json(app.console.save_text(file, body, write).await?))
}

/// Reads the files now, and not at the next look, which is within a second.
#[utoipa::path(post, path = "/api/v1/reload", responses((status = 204)))]
pub async fn reload(State(app): State<App>) -> Reply<http::StatusCode> {
    app.console.read_files_now().await?;
    Ok(http::StatusCode::NO_CONTENT)
}
