//! What a catalog says of each of its entries.

use model::api::CatalogEntry;
use model::{Code, Message};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::registry;

#[derive(Clone)]
pub struct Row {
    pub about: CatalogEntry,
    /// A registry's server, or a PyGPT connector. As text it takes a tenth of the room.
    pub json: String,
}

pub struct Rows {
    pub rows: Vec<Row>,
    pub next_cursor: Option<String>,
}

impl Rows {
    pub fn of(root: &Value, source: &str) -> Result<Self, Message> {
        let places = [&root["connectors"], &root["servers"], root];
        let Some(listed) = places.into_iter().find_map(Value::as_array) else {
            return Err(Code::NotCatalog.with("path", source));
        };
        let row = |listed: &Value| {
            let entry = listed.get("server").unwrap_or(listed);
            Row {
                about: describe(entry, source),
                json: entry.to_string(),
            }
        };
        let next_cursor = root["metadata"]["nextCursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty());
        Ok(Self {
            rows: listed
                .iter()
                .filter(|listed| !is_deleted(listed))
                .map(row)
                .collect(),
            next_cursor: next_cursor.map(str::to_owned),
        })
    }
}

/// Returns the URL for one page of a registry.
pub fn page_url(registry: &Url, limit: usize, parameter: (&str, Option<&str>)) -> Url {
    let mut url = registry.clone();
    let (name, value) = parameter;
    url.query_pairs_mut()
        .extend_pairs([("version", "latest"), ("limit", &limit.to_string())])
        .extend_pairs(value.map(|value| (name, value)));
    url
}

fn is_deleted(row: &Value) -> bool {
    row["_meta"]["io.modelcontextprotocol.registry/official"]["status"] == "deleted"
}

/// `search` is in lower case.
pub fn mentions(entry: &CatalogEntry, search: &str) -> bool {
    let texts = [&entry.name, &entry.description, &entry.publisher];
    texts
        .into_iter()
        .chain(&entry.chinese_name)
        .chain(&entry.chinese_description)
        .any(|text| text.to_lowercase().contains(search))
}

fn describe(entry: &Value, source: &str) -> CatalogEntry {
    let text = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| entry[key].as_str().filter(|text| !text.is_empty()))
    };
    let name = text(&["name"]).unwrap_or_default();
    CatalogEntry {
        id: hex::encode(&Sha256::digest(format!("{source}{entry}"))[..8]),
        name: text(&["display_name", "title"])
            .unwrap_or(registry::short_name(name))
            .to_owned(),
        description: text(&["description"]).unwrap_or_default().to_owned(),
        publisher: text(&["publisher"])
            .or(name.split_once('/').map(|(publisher, _)| publisher))
            .unwrap_or_default()
            .to_owned(),
        chinese_name: text(&["chinese_name"]).map(str::to_owned),
        chinese_description: text(&["chinese_description"]).map(str::to_owned),
    }
}
