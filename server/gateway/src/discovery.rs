//! With discovery on, an agent is shown tools for finding and calling tools, instead of all of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use hub::protocol::{Json, Object};
use hub::{Caller, Catalog, Entry, Exchange, Kind, Step};
use model::{Code, Discovery, Message};
use serde_json::json;

use crate::listen::LIST_CHANGED;
use crate::respond::tool_text;
use crate::session::Session;
use crate::{Client, Gateway};

const BY_KEYWORDS: &str = "tool_search_tool_bm25";
const BY_PATTERN: &str = "tool_search_tool_regex";
const CALL: &str = "tool_call";

/// The names of the tools that a legacy client has found.
pub type Found = BTreeSet<Arc<str>>;

/// The array of definitions that a client is shown.
pub fn discovery_list(catalog: &Catalog, discovery: &Discovery, found: &Found) -> Json {
    let text = |description| json!({"type": "string", "description": description});
    let search = |name, how: &str, argument: &str, about| {
        let description = format!(
            "Finds tools that are not listed here, {how}, and returns their definitions. Run one with {CALL}."
        );
        let schema = json!({"type": "object", "properties": {argument: text(about)}, "required": [argument]});
        Json::of(
            &json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": true}}),
        )
    };
    let arguments = json!({"type": "object", "description": "As the tool's inputSchema describes them.", "additionalProperties": true});
    let schema = json!({"type": "object", "properties": {"name": text("The tool's name."), "arguments": arguments}, "required": ["name"]});
    let own = [
        discovery.use_bm25.then(|| {
            search(
                BY_KEYWORDS,
                "by keywords",
                "query",
                "What you want to do, in plain words.",
            )
        }),
        discovery.use_regex.then(|| {
            search(
                BY_PATTERN,
                "by a regular expression",
                "pattern",
                "Matched against names and descriptions, ignoring case.",
            )
        }),
        Some(Json::of(
            &json!({"name": CALL, "description": "Runs a tool that a search has found.", "inputSchema": schema}),
        )),
    ];
    let shown = |entry: &&Entry| {
        (entry.always_listed || found.contains(&entry.name))
            && ![BY_KEYWORDS, BY_PATTERN, CALL].contains(&&*entry.name)
    };
    Json::array(
        &own.into_iter()
            .flatten()
            .chain(
                catalog
                    .listed(Kind::Tool)
                    .filter(shown)
                    .map(Entry::definition),
            )
            .collect::<Vec<_>>(),
    )
}

impl Gateway {
    /// Every call goes on to the hub's, but for the searches.
    pub(crate) async fn call(
        &self,
        client: &Client,
        session: Option<&Session>,
        method: &'static str,
        mut params: Object,
        caller: Caller,
    ) -> Exchange {
        let (catalog, settings) = (self.hub.catalog(&client.scope), self.hub.settings());
        if let Some(discovery) = client
            .discovery(&settings)
            .filter(|_| method == "tools/call")
        {
            let (name, arguments) = (params.text("name").unwrap_or_default(), || {
                params.object("arguments").unwrap_or_default()
            });
            if name == BY_KEYWORDS && discovery.use_bm25
                || name == BY_PATTERN && discovery.use_regex
            {
                let found = Box::pin(self.search(
                    &catalog,
                    name == BY_PATTERN,
                    &arguments(),
                    discovery.max_search_results,
                ))
                .await;
                return found.map_or_else(
                    |reason| refusal(&reason),
                    |entries| bundle(&entries, session),
                );
            }
            if name == CALL {
                let inner = arguments();
                let Some(name) = inner.text("name") else {
                    return refusal(&Code::ArgumentRequired.with("name", "name"));
                };
                // Models often send the arguments as JSON inside a string.
                let quoted = inner
                    .text("arguments")
                    .and_then(|text| Json::from_text(&text));
                let given = quoted.or(inner.get("arguments").cloned());
                params.set("name", Json::of(&name));
                params.set(
                    "arguments",
                    given
                        .filter(|given| *given != Json::NULL)
                        .unwrap_or(Json::EMPTY_OBJECT),
                );
            }
        }
        self.hub.call(&catalog, method, params, caller)
    }

    async fn search(
        &self,
        catalog: &Arc<Catalog>,
        by_pattern: bool,
        arguments: &Object,
        limit: usize,
    ) -> Result<Vec<Entry>, Message> {
        let argument = if by_pattern { "pattern" } else { "query" };
        let text = arguments
            .text(argument)
            .filter(|text| !text.trim().is_empty())
            .ok_or_else(|| Code::ArgumentRequired.with("name", argument))?;
        let (index, shared) = (self.finder.index(catalog).await, catalog.clone());
        let listed = move |position: usize| shared.entries(Kind::Tool)[position].is_listed();
        let positions = if by_pattern {
            let matched =
                tokio::task::spawn_blocking(move || index.matching(&text, limit, listed)).await;
            matched
                .map_err(|error| error.to_string())
                .flatten()
                .map_err(|cause| Code::PatternInvalid.with("cause", cause))?
        } else {
            index.search(&text, limit, listed)
        };
        Ok(positions
            .into_iter()
            .map(|position| catalog.entries(Kind::Tool)[position].clone())
            .collect())
    }
}

fn bundle(entries: &[Entry], session: Option<&Session>) -> Exchange {
    let tools = Json::array(&entries.iter().map(Entry::definition).collect::<Vec<_>>());
    let text = Object::default()
        .with("type", Json::of("tool_reference_bundle"))
        .with("tools", tools)
        .to_json()
        .to_string();
    let mut steps = vec![Step::Done(Ok(tool_text(&text, false)))];
    if let Some(session) = session {
        let mut state = session.state.lock();
        let known = state.found.len();
        state
            .found
            .extend(entries.iter().map(|entry| entry.name.clone()));
        // On its GET stream if it has one, else ahead of this result.
        match (
            state.found.len() > known,
            Arc::strong_count(&session.found_more) > 1,
        ) {
            (true, true) => session.found_more.notify_one(),
            (true, false) => steps.insert(
                0,
                Step::Notify {
                    method: LIST_CHANGED[0].into(),
                    params: Object::default(),
                },
            ),
            (false, _) => {}
        }
    }
    Exchange::of(steps)
}

fn refusal(reason: &Message) -> Exchange {
    Exchange::done(Ok(tool_text(&reason.to_string(), true)))
}
