//! The four lists, each in one page.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use http::StatusCode;
use hub::Caller;
use protocol::{Era, ErrorCode, Kind};

use crate::request::Request;
use crate::respond;
use crate::search_tools::discovery_list;
use crate::session::Session;
use crate::state::Gateway;

impl Gateway {
    /// Returns `None` if the request is not for a list. A modern client has no session.
    pub(crate) async fn list(
        self: &Arc<Self>,
        request: &Request<'_>,
        caller: &Caller,
        session: Option<&Session>,
    ) -> Option<Response> {
        let client = &request.client;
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
        self.hub.until_listed(&client.scope, kind).await;
        let catalog = self.hub.catalog(&client.scope, caller);
        let settings = self.hub.settings();
        let discovery = client.discovery(&settings).filter(|_| kind == Kind::Tool);
        let items = match discovery {
            Some(discovery) => {
                self.index_ahead(&catalog);
                let found = session.map(Session::found).unwrap_or_default();
                // The client still knows the other tools from its searches alone.
                let tools = catalog.listed(Kind::Tool);
                let listed = tools.filter(|tool| tool.always_listed || found.contains(&tool.name));
                self.with_shown(client, session, |shown| {
                    listed.for_each(|tool| shown.note(tool))
                });
                discovery_list(&catalog, discovery, &found, caller.era())
            }
            None => catalog.json(kind, caller.era()).clone(),
        };
        if kind == Kind::Tool && discovery.is_none() {
            if let Some(session) = session {
                session.state.lock().shown.note_list(&catalog);
            }
            if self.shown.note_list(client, &catalog) {
                self.unsaved.notify_one();
            }
        } else if kind == Kind::Resource {
            self.hub.note_resources_listed(&catalog, &client.principal);
        }
        let head = format!(
            r#"{{"jsonrpc":"2.0","id":{},"result":{{"{}":"#,
            request.id,
            kind.plural()
        );
        let tail = if caller.era() == Era::Modern {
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
