//! Catalogs to browse: the official registry, PyGPT's format, and the bundled one in that format.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use model::api::{CatalogEntry, CatalogPage};
use model::{Code, Message};
use net::shown;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::blocking::blocking;
use crate::document::{Document, decode};
use crate::fetcher::{Fetcher, parse_url};
use crate::syntax::Syntax;
use crate::{Found, registry};

const BUNDLED: &str = include_str!("../catalog.json");
const MOST_REMEMBERED: usize = 20_000;
const MOST_SHOWN: usize = 200;

#[derive(Default)]
pub struct Catalog {
    /// The entries that have been shown, by id.
    offers: Mutex<HashMap<String, Offer>>,
}

#[derive(Clone)]
struct Offer {
    name: String,
    /// A registry's server, or a PyGPT connector.
    entry: Value,
    source: String,
    /// The one private host that the entry's URLs may name.
    host: Option<String>,
}

impl Catalog {
    /// The registry's first page starts with the bundled entries, which stand alone if it fails.
    /// A custom source shows only its own entries, or its own error.
    pub async fn browse(
        &self,
        fetcher: &Fetcher,
        custom: Option<&str>,
        search: &str,
        cursor: Option<&str>,
    ) -> Result<CatalogPage, Message> {
        let url = parse_url(custom.unwrap_or(&fetcher.endpoints.registry))?;
        let loaded = self.load(fetcher, url, search.trim(), cursor).await;
        if custom.is_some() || cursor.is_some() {
            return loaded;
        }
        let bundled =
            serde_json::from_str(BUNDLED).map_err(|error| Code::Internal.with("cause", error))?;
        let mut page = self.page(&bundled, "the bundled catalog", None, search)?;
        match loaded {
            Ok(registry) => {
                page.entries.extend(registry.entries);
                page.next_cursor = registry.next_cursor;
            }
            Err(why) => page.fallback = Some(why),
        }
        Ok(page)
    }

    pub async fn read_offers(&self, fetcher: &Fetcher, ids: &[String]) -> Found {
        let mut found = Found::default();
        for id in ids {
            let offer = self.offers().get(id).cloned();
            match offer {
                Some(offer) => found.add(&offer.name, offer.read(fetcher).await),
                None => found.add(id, Err(Code::PreviewExpired.into())),
            }
        }
        found
    }

    async fn load(
        &self,
        fetcher: &Fetcher,
        mut url: Url,
        search: &str,
        cursor: Option<&str>,
    ) -> Result<CatalogPage, Message> {
        let mut local_search = search;
        if url.path() == "/" {
            url.set_path("/v0.1/servers");
        }
        if url.path().ends_with("/servers") && url.host_str() != Some("github.com") {
            let mut query = url.query_pairs_mut();
            query.extend_pairs([("version", "latest"), ("limit", "50")]);
            if let Some(cursor) = cursor {
                query.append_pair("cursor", cursor);
            }
            // The registry may refuse a shorter search.
            if search.chars().count() >= 3 {
                query.append_pair("search", search);
                local_search = "";
            }
        }
        let bytes = fetcher.fetch(&url, url.host_str()).await?.bytes;
        let source = shown(&url);
        let name = source.clone();
        let root = blocking(move || Syntax::Json.parse(&decode(&name, &bytes)?, &name)).await?;
        self.page(&root, &source, url.host_str(), local_search)
    }

    /// Lists the entries that match, and remembers them so that they can be imported by id.
    fn page(
        &self,
        root: &Value,
        source: &str,
        host: Option<&str>,
        search: &str,
    ) -> Result<CatalogPage, Message> {
        let places = [&root["connectors"], &root["servers"], root];
        let Some(rows) = places.into_iter().find_map(Value::as_array) else {
            return Err(Code::NotCatalog.with("path", source));
        };
        let search = search.trim().to_lowercase();
        let mut offers = self.offers();
        if offers.len() > MOST_REMEMBERED {
            offers.clear();
        }
        let mut entries = Vec::new();
        for row in rows.iter().filter(|row| !is_deleted(row)) {
            let entry = row.get("server").unwrap_or(row);
            let about = describe(entry, source);
            if !mentions(&about, &search) {
                continue;
            }
            let offer = Offer {
                name: about.name.clone(),
                entry: entry.clone(),
                source: source.to_owned(),
                host: host.map(str::to_owned),
            };
            offers.insert(about.id.clone(), offer);
            entries.push(about);
            if entries.len() == MOST_SHOWN {
                break;
            }
        }
        let next_cursor = root["metadata"]["nextCursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty())
            .map(str::to_owned);
        Ok(CatalogPage {
            entries,
            next_cursor,
            fallback: None,
        })
    }

    fn offers(&self) -> MutexGuard<'_, HashMap<String, Offer>> {
        self.offers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Offer {
    async fn read(&self, fetcher: &Fetcher) -> Result<Found, Message> {
        let found = match (self.config(), self.url()) {
            (Some(config), _) => self.read_value(config).await?,
            (None, Some(url)) => {
                fetcher
                    .read(&parse_url(&url)?, self.host.as_deref())
                    .await?
            }
            (None, None) => self.read_value(self.entry.clone()).await?,
        };
        if found.drafts.is_empty() && found.skipped.is_empty() {
            return Err(Code::NothingToRun.into());
        }
        Ok(found)
    }

    async fn read_value(&self, value: Value) -> Result<Found, Message> {
        let source = self.source.clone();
        blocking(move || Ok(Document::loose(&source).value(&value))).await
    }

    /// The configuration that a connector carries in itself.
    fn config(&self) -> Option<Value> {
        let mut config = self.entry["config"].as_object()?.clone();
        // A config that is one bare server takes the connector's name.
        if config.contains_key("command") || config.contains_key("url") {
            config.entry("name").or_insert(self.entry["name"].clone());
        }
        (!config.is_empty()).then(|| config.into())
    }

    /// Where a connector's configuration is. Its `github` is either an address or `owner/repository`.
    fn url(&self) -> Option<String> {
        let filled = |key: &str| {
            self.entry[key]
                .as_str()
                .filter(|text| !text.trim().is_empty())
        };
        let Some(github) = filled("github") else {
            return filled("url").map(str::to_owned);
        };
        if github.contains(['.', ':']) && github.matches('/').count() > 1 {
            Some(github.to_owned())
        } else {
            Some(format!("github.com/{github}"))
        }
    }
}

fn is_deleted(row: &Value) -> bool {
    row["_meta"]["io.modelcontextprotocol.registry/official"]["status"] == "deleted"
}

/// `search` is in lower case.
fn mentions(entry: &CatalogEntry, search: &str) -> bool {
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
