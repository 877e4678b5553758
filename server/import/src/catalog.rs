//! Catalogs to browse: the official registry, PyGPT's format, and the bundled one in that format.

use std::sync::PoisonError;

use model::api::{CatalogEntry, CatalogPage};
use model::{Code, Message};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::document::{Document, decode};
use crate::download::shown;
use crate::importer::{blocking, parse_url};
use crate::syntax::Syntax;
use crate::{Found, Importer, registry};

const BUNDLED: &str = include_str!("../catalog.json");
const MOST_REMEMBERED: usize = 20_000;
const MOST_SHOWN: usize = 200;

#[derive(Clone)]
pub struct Offer {
    name: String,
    /// A registry's server, or a PyGPT connector.
    entry: Value,
    source: String,
    /// The one private host that the entry's URLs may name.
    host: Option<String>,
}

impl Importer {
    /// Only the default source falls back to the bundled catalog; a custom one shows its own error.
    pub async fn catalog(
        &self,
        custom: Option<&str>,
        search: &str,
        cursor: Option<&str>,
    ) -> Result<CatalogPage, Message> {
        let url = parse_url(custom.unwrap_or(&self.endpoints.registry))?;
        match self.load(&url, search.trim(), cursor).await {
            Err(why) if custom.is_none() && cursor.is_none() => {
                let bundled = serde_json::from_str(BUNDLED)
                    .map_err(|error| Code::Internal.with("cause", error))?;
                Ok(CatalogPage {
                    fallback: Some(why),
                    ..self.page(&bundled, "the bundled catalog", None, search)?
                })
            }
            loaded => loaded,
        }
    }

    pub(crate) async fn read_offers(&self, ids: &[String]) -> Found {
        let mut found = Found::default();
        for id in ids {
            let offer = self
                .offers
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get(id)
                .cloned();
            match offer {
                Some(offer) => found.add(&offer.name, self.read_offer(&offer).await),
                None => found.add(id, Err(Code::PreviewExpired.into())),
            }
        }
        found
    }

    async fn read_offer(&self, offer: &Offer) -> Result<Found, Message> {
        let (entry, document) = (
            &offer.entry,
            Document {
                source: &offer.source,
                loose: true,
            },
        );
        let filled = |key: &str| entry[key].as_str().filter(|text| !text.trim().is_empty());
        let github = filled("github").map(|given| {
            if given.contains(['.', ':']) && given.matches('/').count() > 1 {
                given.into()
            } else {
                format!("github.com/{given}")
            }
        });
        let found = match (&entry["config"], github.as_deref().or(filled("url"))) {
            (Value::Object(config), _) if !config.is_empty() => {
                let mut config = config.clone();
                // A config that is one bare server takes the connector's name.
                if config.contains_key("command") || config.contains_key("url") {
                    config.entry("name").or_insert(entry["name"].clone());
                }
                document.value(&config.into())
            }
            (_, Some(url)) => {
                self.read_url(&parse_url(url)?, offer.host.as_deref())
                    .await?
            }
            _ => document.value(entry),
        };
        if found.drafts.is_empty() && found.skipped.is_empty() {
            Err(Code::NothingToRun.into())
        } else {
            Ok(found)
        }
    }

    async fn load(
        &self,
        url: &Url,
        search: &str,
        cursor: Option<&str>,
    ) -> Result<CatalogPage, Message> {
        let (mut url, mut filter) = (url.clone(), search);
        if url.path() == "/" {
            url.set_path("/v0.1/servers");
        }
        if url.path().ends_with("/servers") && url.host_str() != Some("github.com") {
            let mut query = url.query_pairs_mut();
            query
                .extend_pairs([("version", "latest"), ("limit", "50")])
                .extend_pairs(cursor.map(|cursor| ("cursor", cursor)));
            // The registry may refuse a shorter search.
            if search.chars().count() >= 3 {
                query.append_pair("search", std::mem::take(&mut filter));
            }
        }
        let (source, (bytes, _)) = (shown(&url), self.fetch(&url, url.host_str()).await?);
        let name = source.clone();
        let root = blocking(move || Syntax::Json.parse(&decode(&name, &bytes)?, &name)).await?;
        self.page(&root, &source, url.host_str(), filter)
    }

    fn page(
        &self,
        root: &Value,
        source: &str,
        host: Option<&str>,
        search: &str,
    ) -> Result<CatalogPage, Message> {
        let rows = [&root["connectors"], &root["servers"], root]
            .into_iter()
            .find_map(Value::as_array);
        let rows = rows
            .ok_or_else(|| Code::NotCatalog.with("path", source))?
            .iter();
        let rows = rows.filter(|row| {
            row["_meta"]["io.modelcontextprotocol.registry/official"]["status"] != "deleted"
        });
        let search = search.trim().to_lowercase();
        let described = rows
            .map(|row| row.get("server").unwrap_or(row))
            .map(|entry| (describe(entry, source), entry));
        let matching = described.filter(|(about, _)| {
            [&about.name, &about.description, &about.publisher]
                .iter()
                .any(|text| text.to_lowercase().contains(&search))
        });

        let mut offers = self.offers.lock().unwrap_or_else(PoisonError::into_inner);
        if offers.len() > MOST_REMEMBERED {
            offers.clear();
        }
        let remember = |(about, entry): (CatalogEntry, &Value)| {
            let offer = Offer {
                name: about.name.clone(),
                entry: entry.clone(),
                source: source.to_owned(),
                host: host.map(str::to_owned),
            };
            offers.insert(about.id.clone(), offer);
            about
        };
        let next_cursor = root["metadata"]["nextCursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty())
            .map(str::to_owned);
        Ok(CatalogPage {
            entries: matching.take(MOST_SHOWN).map(remember).collect(),
            next_cursor,
            fallback: None,
        })
    }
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
    }
}
