//! Hands each call to the hub, once it is certain which service its name means.

use std::sync::Arc;

use hub::{Caller, Exchange};
use model::{Message, ToolNames};
use protocol::{Kind, Method, Object};

use crate::client::Client;
use crate::discovery::{Query, unwrap_call};
use crate::respond::own_error;
use crate::search_tools::{CALL, Search};
use crate::session::Session;
use crate::state::Gateway;

impl Gateway {
    pub(crate) async fn call(
        self: &Arc<Self>,
        client: &Client,
        session: Option<&Arc<Session>>,
        method: Method,
        mut params: Object,
        caller: Caller,
    ) -> Exchange {
        let settings = self.hub.settings();
        let refuse = |name: &str, reason: Message| {
            let result = own_error(&reason).result;
            self.hub.refuse(name, &caller, reason, result)
        };
        let Some(kind) = Kind::named_by(&method) else {
            let catalog = self.hub.catalog(&client.scope, &caller);
            return self.hub.call(&catalog, method, params, caller);
        };
        let mut name = params.text(kind.key()).unwrap_or_default();

        if kind == Kind::Tool
            && let Some(discovery) = client.discovery(&settings)
        {
            if let Some(search) = Search::enabled(discovery).find(|search| search.name() == name) {
                let query = Query {
                    search,
                    params,
                    limit: discovery.max_search_results,
                };
                return Box::pin(self.start_search(client, session, query, &caller)).await;
            }
            if name == CALL {
                match unwrap_call(&mut params) {
                    Ok(inner) => name = inner,
                    Err(reason) => return refuse(CALL, reason),
                }
            }
        }

        let catalog = self
            .hub
            .catalog_for_name(&client.scope, &caller, kind, &name)
            .await;
        if kind == Kind::Tool && settings.gateway.tool_names == ToolNames::Auto {
            let session = session.map(Arc::as_ref);
            let checked = self.with_shown(client, session, |shown| shown.check(&catalog, &name));
            if let Err(moved) = checked {
                return refuse(&name, moved);
            }
        }
        self.hub.call(&catalog, method, params, caller)
    }
}
