//! The four lists, each in one page.

use axum::response::Response;
use bytes::Bytes;
use http::StatusCode;
use hub::Kind;
use hub::protocol::ErrorCode;

use crate::session::Session;
use crate::{Gateway, Request, discovery_list, respond};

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
        if request
            .params
            .text("cursor")
            .is_some_and(|cursor| !cursor.is_empty())
        {
            return Some(respond::refusal(
                StatusCode::OK,
                &request.id,
                ErrorCode::INVALID_PARAMS,
                "Unknown cursor.",
            ));
        }
        let (catalog, settings) = (self.hub.catalog(&request.client.scope), self.hub.settings());
        let items = match request
            .client
            .discovery(&settings)
            .filter(|_| kind == Kind::Tool)
        {
            Some(discovery) => discovery_list(
                &catalog,
                discovery,
                &session.map(Session::found).unwrap_or_default(),
            ),
            None => catalog.json(kind).clone(),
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
