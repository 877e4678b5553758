//! The four lists, each in one page.

use axum::response::Response;
use bytes::Bytes;
use http::StatusCode;
use protocol::{ErrorCode, Kind};

use crate::request::Request;
use crate::respond;
use crate::search_tools::discovery_list;
use crate::session::Session;
use crate::state::Gateway;

impl Gateway {
    /// A modern client has no session.
    pub(crate) fn list(
        &self,
        request: &Request<'_>,
        session: Option<&Session>,
    ) -> Option<Response> {
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| kind.list_method() == request.method)?;
        let cursor = request.params.text("cursor").unwrap_or_default();
        if !cursor.is_empty() {
            return Some(respond::refusal(
                StatusCode::OK,
                &request.id,
                ErrorCode::INVALID_PARAMS,
                "Unknown cursor.",
            ));
        }
        let catalog = self.hub.catalog(&request.client.scope);
        let settings = self.hub.settings();
        let items = match request.client.discovery(&settings) {
            Some(discovery) if kind == Kind::Tool => {
                let found = session.map(Session::found).unwrap_or_default();
                discovery_list(&catalog, discovery, &found)
            }
            _ => catalog.json(kind).clone(),
        };
        let head = format!(
            r#"{{"jsonrpc":"2.0","id":{},"result":{{"{}":"#,
            request.id,
            kind.plural()
        );
        let tail = if session.is_none() {
            r#","resultType":"complete","ttlMs":0,"cacheScope":"private"}}"#
        } else {
            "}}"
        };
        Some(respond::pieces([
            head.into(),
            items.into_bytes(),
            Bytes::from_static(tail.as_bytes()),
        ]))
    }
}
