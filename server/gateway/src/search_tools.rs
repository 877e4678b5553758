//! With discovery on, an agent is shown tools for finding and calling tools, instead of all of
//! them.

use std::collections::BTreeSet;
use std::sync::Arc;

use hub::Catalog;
use model::Discovery;
use protocol::{Json, Kind};
use serde_json::json;

/// The names of the tools that a legacy client has found.
pub type Found = BTreeSet<Arc<str>>;

pub const CALL: &str = "tool_call";

#[derive(Clone, Copy)]
pub enum Search {
    ByKeywords,
    ByPattern,
}

/// Returns the array of definitions that a client is shown.
pub fn discovery_list(catalog: &Catalog, discovery: &Discovery, found: &Found) -> Json {
    let mut tools: Vec<_> = Search::enabled(discovery).map(Search::definition).collect();
    tools.push(call_definition());
    let own_names = [Search::ByKeywords.name(), Search::ByPattern.name(), CALL];
    for entry in catalog.listed(Kind::Tool) {
        let is_wanted = entry.always_listed || found.contains(&entry.name);
        if is_wanted && !own_names.contains(&&*entry.name) {
            tools.push(entry.definition());
        }
    }
    Json::array(&tools)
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

    fn definition(self) -> Json {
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
             Run one with {CALL}."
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
    }))
}
