//! Routes for import, the catalog and export.

use axum::Json;
use axum::extract::{Path, State};
use model::api::{
    CatalogPage, Confirmation, Export, ExportRequest, Preview, Progress, Saved, Source,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::App;
use super::body::Body;
use super::extract::{Params, WriteParams, Writing};
use crate::Visitor;
use crate::error::Reply;

/// Reads a source and says what it holds. Nothing is saved or run.
#[utoipa::path(post, path = "/api/v1/imports", request_body = Source, responses((status = 200, body = Preview)))]
pub async fn preview_import(
    State(app): State<App>,
    Body(source): Body<Source>,
) -> Reply<Json<Preview>> {
    Ok(Json(app.console.preview_import(source, false).await?))
}

/// Adds the chosen services of a preview, disabled.
#[utoipa::path(post, path = "/api/v1/imports/{id}", params(("id" = String, Path), WriteParams), request_body = Confirmation, responses((status = 200, body = Saved)))]
pub async fn confirm_import(
    State(app): State<App>,
    Path(id): Path<String>,
    Writing(write): Writing,
    Body(chosen): Body<Confirmation>,
) -> Reply<Json<Saved>> {
    let saved = app
        .console
        .confirm_import(&id, chosen.services, write)
        .await?;
    Ok(Json(saved))
}

/// How far the latest download has come.
#[utoipa::path(get, path = "/api/v1/download", responses((status = 200, body = Progress)))]
pub async fn get_progress(State(app): State<App>) -> Json<Progress> {
    Json(Progress {
        bytes: app.console.importer.bytes_downloaded(),
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CatalogQuery {
    search: Option<String>,
    cursor: Option<String>,
}

/// One page of the catalog.
#[utoipa::path(get, path = "/api/v1/catalog", params(CatalogQuery), responses((status = 200, body = CatalogPage)))]
pub async fn search_catalog(
    State(app): State<App>,
    Params(query): Params<CatalogQuery>,
) -> Reply<Json<CatalogPage>> {
    let search = query.search.unwrap_or_default();
    let cursor = query.cursor.as_deref();
    Ok(Json(app.console.catalog(&search, cursor).await?))
}

/// Services in another client's format.
#[utoipa::path(post, path = "/api/v1/export", request_body = ExportRequest, responses((status = 200, body = Export)))]
pub async fn export_services(
    State(app): State<App>,
    visitor: Visitor,
    Body(request): Body<ExportRequest>,
) -> Reply<Json<Export>> {
    let export = app.console.export(&request)?;
    if request.secrets {
        app.note(&visitor, model::Code::EventRevealed);
    }
    Ok(Json(export))
}
