//! Hands each call to the hub, and answers the search tools on its behalf.

use std::sync::Arc;

use hub::{Caller, Catalog, Entry, Exchange, OwnResult};
use model::{Code, Message};
use protocol::{Json, Kind, Method, Object};

use crate::client::Client;
use crate::respond::tool_text;
use crate::search_tools::{CALL, Search};
use crate::session::Session;
use crate::state::Gateway;

struct Query {
    search: Search,
    arguments: Object,
    limit: usize,
}

impl Gateway {
    pub(crate) fn call(
        self: &Arc<Self>,
        client: &Client,
        session: Option<&Arc<Session>>,
        method: Method,
        mut params: Object,
        caller: Caller,
    ) -> Exchange {
        let catalog = self.hub.catalog(&client.scope);
        let settings = self.hub.settings();
        if method == Method::CallTool
            && let Some(discovery) = client.discovery(&settings)
        {
            let name = params.text("name").unwrap_or_default();
            let principal = &caller.principal;
            if let Some(search) = Search::enabled(discovery).find(|search| search.name() == name) {
                let query = Query {
                    search,
                    arguments: params.object("arguments").unwrap_or_default(),
                    limit: discovery.max_search_results,
                };
                let answer = self
                    .clone()
                    .answer_search(catalog.clone(), query, session.cloned());
                return self
                    .hub
                    .call_own(&catalog, &name, &params, principal, answer);
            }
            if name == CALL
                && let Err(reason) = unwrap_call(&mut params)
            {
                let answer = std::future::ready(tool_error(&reason));
                return self
                    .hub
                    .call_own(&catalog, &name, &params, principal, answer);
            }
        }
        self.hub.call(&catalog, method, params, caller)
    }

    async fn answer_search(
        self: Arc<Self>,
        catalog: Arc<Catalog>,
        query: Query,
        session: Option<Arc<Session>>,
    ) -> OwnResult {
        let positions = match self.search(&catalog, query).await {
            Ok(positions) => positions,
            Err(reason) => return tool_error(&reason),
        };
        let all = catalog.entries(Kind::Tool);
        let found: Vec<_> = positions.into_iter().map(|at| &all[at]).collect();
        OwnResult {
            notification: session.and_then(|session| remember(&session, &found)),
            result: bundle(&found),
        }
    }

    /// Returns positions among the catalog's tools, the best first.
    async fn search(&self, catalog: &Arc<Catalog>, query: Query) -> Result<Vec<usize>, Message> {
        let argument = query.search.argument();
        let text = query.arguments.text(argument).unwrap_or_default();
        if text.trim().is_empty() {
            return Err(Code::ArgumentRequired.with("name", argument));
        }
        let index = self.finder.index(catalog).await;
        let catalog = catalog.clone();
        let is_listed = move |position: usize| catalog.entries(Kind::Tool)[position].is_listed();
        match query.search {
            Search::ByKeywords => Ok(index.search(&text, query.limit, is_listed)),
            Search::ByPattern => {
                let matching = move || index.matching(&text, query.limit, is_listed);
                let matched = tokio::task::spawn_blocking(matching).await;
                let matched = matched.map_err(|error| Code::Internal.with("cause", error))?;
                matched.map_err(|cause| Code::PatternInvalid.with("cause", cause))
            }
        }
    }
}

/// Turns the params of `tool_call` into those of the call that it stands for.
fn unwrap_call(params: &mut Object) -> Result<(), Message> {
    let inner = params.object("arguments").unwrap_or_default();
    let Some(name) = inner.text("name") else {
        return Err(Code::ArgumentRequired.with("name", "name"));
    };
    // Models often send the arguments as JSON inside a string.
    let quoted = inner
        .text("arguments")
        .and_then(|text| Json::from_text(&text));
    let given = quoted.or(inner.get("arguments").cloned());
    let given = given.filter(|given| *given != Json::NULL);
    params.set("name", Json::of(&name));
    params.set("arguments", given.unwrap_or(Json::EMPTY_OBJECT));
    Ok(())
}

/// Adds the tools to the session's list. The client hears of that on its GET stream if it has one;
/// otherwise this returns the notification to send ahead of the result.
fn remember(session: &Session, found: &[&Entry]) -> Option<Method> {
    let mut state = session.state.lock();
    let known = state.found.len();
    state
        .found
        .extend(found.iter().map(|entry| entry.name.clone()));
    if state.found.len() == known {
        return None;
    }
    let has_stream = Arc::strong_count(&session.found_more) > 1;
    if has_stream {
        session.found_more.notify_one();
        return None;
    }
    Some(Method::ToolsChanged)
}

fn bundle(found: &[&Entry]) -> Json {
    let definitions: Vec<_> = found.iter().map(|entry| entry.definition()).collect();
    let mut bundle = Object::default();
    bundle.set("type", Json::of("tool_reference_bundle"));
    bundle.set("tools", Json::array(&definitions));
    tool_text(&bundle.to_json().to_string(), false)
}

fn tool_error(reason: &Message) -> OwnResult {
    OwnResult {
        notification: None,
        result: tool_text(&reason.to_string(), true),
    }
}
