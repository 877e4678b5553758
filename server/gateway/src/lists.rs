//! The four lists, each in one page.

use axum::response::Response;
use bytes::Bytes;
use http::StatusCode;
use hub::Kind;
use hub::protocol::ErrorCode;

use crate::{Gateway, Request, respond};

impl Gateway {
    pub(crate) fn list(&self, request: &Request<'_>, modern: bool) -> Option<Response> {
        let kind = Kind::ALL.into_iter().find(|kind| kind.list_method() == request.method)?;
        if request.params.text("cursor").is_some_and(|cursor| !cursor.is_empty()) {
            return Some(respond::refusal(StatusCode::OK, &request.id, ErrorCode::INVALID_PARAMS, "Unknown cursor."));
        }
        let items = self.hub.catalog(&request.client.scope).json(kind).clone();
        let head = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"{}":"#, request.id, kind.plural());
        let tail = if modern { r#","resultType":"complete","ttlMs":0,"cacheScope":"private"}}"# } else { "}}" };
        Some(respond::pieces([head.into(), items.into_bytes(), Bytes::from_static(tail.as_bytes())]))
    }
}
