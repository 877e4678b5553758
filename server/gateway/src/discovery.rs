//! Answers the search tools.

use std::sync::Arc;

use hub::{Caller, Catalog, Entry, Exchange, OwnResult};
use model::{Code, Message};
use protocol::{Era, Json, Kind, Method, Object};
use serde_json::json;

use crate::client::Client;
use crate::respond::{own_error, tool_text};
use crate::search_tools::{Search, by_service};
use crate::session::Session;
use crate::state::Gateway;

/// A search that finds nothing names this many services, and this many tools of each.
const MOST_SERVICES_SHOWN: usize = 50;
const MOST_EXAMPLES: usize = 5;

const MISS_HINT: &str = "Nothing matched. Search again in the language of these tools' names, \
    which is usually English, or for the name of one of these services.";

pub struct Query {
    pub search: Search,
    pub params: Object,
    pub limit: usize,
}

impl Gateway {
    pub(crate) async fn start_search(
        self: &Arc<Self>,
        client: &Client,
        session: Option<&Arc<Session>>,
        query: Query,
        caller: &Caller,
    ) -> Exchange {
        self.hub.until_listed(&client.scope, Kind::Tool).await;
        let catalog = self.hub.catalog(&client.scope, caller);
        let name = query.search.name();
        let params = query.params.clone();
        let gateway = self.clone();
        let searched = catalog.clone();
        let client = client.clone();
        let session = session.cloned();
        let era = caller.era();
        let answer = async move {
            let positions = match gateway.search(&searched, query).await {
                Ok(positions) => positions,
                Err(reason) => return own_error(&reason),
            };
            let all = searched.entries(Kind::Tool);
            let found: Vec<_> = positions.into_iter().map(|at| &all[at]).collect();
            gateway.with_shown(&client, session.as_deref(), |shown| {
                found.iter().for_each(|tool| shown.note(tool));
            });
            OwnResult {
                notification: session.and_then(|session| remember(&session, &found)),
                result: bundle(&searched, &found, era),
            }
        };
        self.hub.call_own(name, &params, caller, answer)
    }

    /// Returns positions among the catalog's tools, the best first.
    async fn search(&self, catalog: &Arc<Catalog>, query: Query) -> Result<Vec<usize>, Message> {
        let argument = query.search.argument();
        let arguments = query.params.object("arguments").unwrap_or_default();
        let text = arguments.text(argument).unwrap_or_default();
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

/// Turns the params of `tool_call` into those of the call that it stands for, and returns that
/// tool's name.
pub fn unwrap_call(params: &mut Object) -> Result<String, Message> {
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
    Ok(name)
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

fn bundle(catalog: &Catalog, found: &[&Entry], era: Era) -> Json {
    let definitions: Vec<_> = found.iter().map(|entry| entry.definition(era)).collect();
    let mut bundle = Object::default();
    bundle.set("type", Json::of("tool_reference_bundle"));
    bundle.set("tools", Json::array(&definitions));
    if found.is_empty() {
        bundle.set("hint", Json::of(MISS_HINT));
        bundle.set("services", overview(catalog));
    }
    tool_text(&bundle.to_json().to_string(), false)
}

fn overview(catalog: &Catalog) -> Json {
    let describe = |tools: Vec<&Entry>| {
        let examples = tools.iter().take(MOST_EXAMPLES).map(|tool| &tool.name);
        let examples: Vec<_> = examples.collect();
        json!({"name": tools[0].service.name, "tool_count": tools.len(), "examples": examples})
    };
    let services = by_service(catalog).take(MOST_SERVICES_SHOWN);
    Json::of(&services.map(describe).collect::<Vec<_>>())
}
