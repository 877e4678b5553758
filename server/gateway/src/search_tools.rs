//! With discovery on, an agent is shown tools for finding and calling tools, instead of all of
//! them.

use std::collections::BTreeSet;
use std::sync::Arc;

use hub::{Catalog, Entry};
use model::{Discovery, printable};
use protocol::{Era, Json, Kind};
use serde_json::{Value, json};

/// The names of the tools that a legacy client has found.
pub type Found = BTreeSet<Arc<str>>;

pub const CALL: &str = "tool_call";

/// A search tool's description spends at most this much on the names of services.
const MOST_NAMES_BYTES: usize = 1000;

#[derive(Clone, Copy)]
pub enum Search {
    ByKeywords,
    ByPattern,
}

/// Returns the array of definitions that a client is shown.
pub fn discovery_list(catalog: &Catalog, discovery: &Discovery, found: &Found, era: Era) -> Json {
    let services = service_names(catalog);
    let searches = Search::enabled(discovery).map(|search| search.definition(&services));
    let mut tools: Vec<_> = searches.collect();
    tools.push(call_definition());
    tools.extend(catalog.added_tool());
    let own_names = [Search::ByKeywords.name(), Search::ByPattern.name(), CALL];
    for entry in catalog.listed(Kind::Tool) {
        let is_wanted = entry.always_listed || found.contains(&entry.name);
        if is_wanted && !own_names.contains(&&*entry.name) {
            tools.push(entry.definition(era));
        }
    }
    Json::array(&tools)
}

/// Yields the listed tools of each service that has any.
pub fn by_service(catalog: &Catalog) -> impl Iterator<Item = Vec<&Entry>> {
    let entries = catalog.entries(Kind::Tool);
    let of_services = entries.chunk_by(|a, b| Arc::ptr_eq(&a.service, &b.service));
    of_services
        .map(|tools| tools.iter().filter(|tool| tool.is_listed()).collect())
        .filter(|listed: &Vec<_>| !listed.is_empty())
}

/// Returns a sentence that tells a model what there is to find.
fn service_names(catalog: &Catalog) -> String {
    let mut names = Vec::new();
    let mut size = 0;
    let mut left_out = 0;
    for tools in by_service(catalog) {
        let name = printable(&tools[0].service.name);
        if size + name.len() <= MOST_NAMES_BYTES {
            size += name.len() + ", ".len();
            names.push(name);
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        names.push(format!("and {left_out} more"));
    }
    if names.is_empty() {
        return "No service has tools at present.".to_owned();
    }
    format!("It searches these services: {}.", names.join(", "))
}

impl Search {
    pub fn enabled(discovery: &Discovery) -> impl Iterator<Item = Self> + use<> {
        let by_keywords = discovery.use_bm25.then_some(Self::ByKeywords);
        let by_pattern = discovery.use_regex.then_some(Self::ByPattern);
        by_keywords.into_iter().chain(by_pattern)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ByKeywords => "tool_search_tool_bm25",
            Self::ByPattern => "tool_search_tool_regex",
        }
    }

    pub fn argument(self) -> &'static str {
        match self {
            Self::ByKeywords => "query",
            Self::ByPattern => "pattern",
        }
    }

    fn definition(self, services: &str) -> Json {
        let how = match self {
            Self::ByKeywords => "by keywords",
            Self::ByPattern => "by a regular expression",
        };
        let about = match self {
            Self::ByKeywords => "What you want to do, in plain words.",
            Self::ByPattern => "Matched against names and descriptions, ignoring case.",
        };
        let description = format!(
            "Finds tools that are not listed here, {how}, and returns their definitions. \
             Run one with {CALL}. {services}"
        );
        Json::of(&json!({
            "name": self.name(),
            "description": description,
            "inputSchema": {
                "type": "object",
                "properties": {self.argument(): {"type": "string", "description": about}},
                "required": [self.argument()],
            },
            "annotations": {"readOnlyHint": true},
            "_meta": always_visible(),
        }))
    }
}

fn call_definition() -> Json {
    Json::of(&json!({
        "name": CALL,
        "description": "Runs a tool that a search has found.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "name": {"type": "string", "description": "The tool's name."},
                "arguments": {
                    "type": "object",
                    "description": "As the tool's inputSchema describes them.",
                    "additionalProperties": true,
                },
            },
            "required": ["name"],
        },
        "_meta": always_visible(),
    }))
}

/// Without this mark, MaiBot hides a tool behind a search of its own.
fn always_visible() -> Value {
    json!({"visibility": "visible"})
}
