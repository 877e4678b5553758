//! What the routes share.

use std::sync::Arc;

use axum::Json;
use axum::response::IntoResponse;
use http::header::ETAG;
use serde::Serialize;

use crate::{Access, AtRevision, Console};

#[derive(Clone)]
pub struct App {
    pub console: Arc<Console>,
    pub access: Arc<Access>,
    pub gateway: Arc<gateway::Gateway>,
}

pub fn at_revision(read: AtRevision<impl Serialize>) -> impl IntoResponse {
    let etag = format!("\"{}\"", read.revision);
    ([(ETAG, etag)], Json(read.body))
}
