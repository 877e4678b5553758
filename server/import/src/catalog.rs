//! Catalogs to browse: the official registry, PyGPT's format, and the bundled one in that format.

use std::collections::HashMap;
use std::sync::Arc;

use model::api::CatalogPage;
use model::{Code, Message};
use net::shown;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use crate::Found;
use crate::blocking::blocking;
use crate::catalog_rows::{Row, Rows, mentions, page_url};
use crate::document::{Document, decode};
use crate::fetcher::{Fetcher, parse_url};
use crate::registry_copy::{PATIENCE, RegistryCopy};
use crate::syntax::Syntax;

const BUNDLED: &str = include_str!("../catalog.json");
const MOST_REMEMBERED: usize = 20_000;
const MOST_SHOWN: usize = 200;
const REGISTRY_PAGE: usize = 50;

#[derive(Default)]
pub struct Catalog {
    /// The entries that have been shown, by id.
    offers: Mutex<HashMap<String, Offer>>,
    copy: Mutex<Option<Arc<RegistryCopy>>>,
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
        let source = "mcp-console";
        let mut page = self.page(matching(Rows::of(&bundled, source)?, search), source, None);
        match loaded {
            Ok(mut registry) => {
                page.entries.append(&mut registry.entries);
                Ok(CatalogPage {
                    entries: page.entries,
                    ..registry
                })
            }
            Err(why) => Ok(CatalogPage {
                fallback: Some(why),
                ..page
            }),
        }
    }

    pub async fn read_offers(&self, fetcher: &Fetcher, ids: &[String]) -> Found {
        let mut found = Found::default();
        for id in ids {
            let offer = self.offers.lock().get(id).cloned();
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
        if url.path() == "/" {
            url.set_path("/v0.1/servers");
        }
        if !url.path().ends_with("/servers") || url.host_str() == Some("github.com") {
            return self.load_page(fetcher, &url, shown(&url), search).await;
        }
        if !search.is_empty() {
            return self.search_registry(&url, search).await;
        }
        let page = page_url(&url, REGISTRY_PAGE, ("cursor", cursor));
        let loading = self.load_page(fetcher, &page, shown(&url), search);
        if cursor.is_some() {
            return loading.await;
        }
        // A slow registry must not keep the bundled entries from being shown.
        match timeout(PATIENCE, loading).await {
            Ok(loaded) => loaded,
            Err(_) => self.search_registry(&url, search).await,
        }
    }

    async fn load_page(
        &self,
        fetcher: &Fetcher,
        url: &Url,
        source: String,
        search: &str,
    ) -> Result<CatalogPage, Message> {
        let bytes = fetcher.fetch(url, url.host_str()).await?.bytes;
        let name = source.clone();
        let read = move || Rows::of(&Syntax::Json.parse(&decode(&name, &bytes)?, &name)?, &name);
        Ok(self.page(
            matching(blocking(read).await?, search),
            &source,
            url.host_str(),
        ))
    }

    async fn search_registry(&self, url: &Url, search: &str) -> Result<CatalogPage, Message> {
        let copy = {
            let mut kept = self.copy.lock();
            kept.take_if(|copy| !copy.is_good_for(url));
            kept.get_or_insert_with(|| RegistryCopy::start(url.clone()))
                .clone()
        };
        let found = copy.search(search, MOST_SHOWN).await?;
        if let Some(failure) = found.failure.clone().filter(|_| found.rows.is_empty()) {
            return Err(failure);
        }
        let rows = Rows {
            rows: found.rows,
            next_cursor: None,
        };
        Ok(CatalogPage {
            loading: found.loading,
            fallback: found.failure,
            ..self.page(rows, &shown(url), url.host_str())
        })
    }

    /// Remembers the entries, so that they can be imported by id.
    fn page(&self, rows: Rows, source: &str, host: Option<&str>) -> CatalogPage {
        let mut offers = self.offers.lock();
        if offers.len() > MOST_REMEMBERED {
            offers.clear();
        }
        let mut entries = Vec::new();
        for Row { about, json } in rows.rows.into_iter().take(MOST_SHOWN) {
            let offer = Offer {
                name: about.name.clone(),
                entry: serde_json::from_str(&json).unwrap_or_default(),
                source: source.to_owned(),
                host: host.map(str::to_owned),
            };
            offers.insert(about.id.clone(), offer);
            entries.push(about);
        }
        CatalogPage {
            entries,
            next_cursor: rows.next_cursor,
            ..CatalogPage::default()
        }
    }
}

fn matching(mut rows: Rows, search: &str) -> Rows {
    let search = search.trim().to_lowercase();
    rows.rows.retain(|row| mentions(&row.about, &search));
    rows
}

impl Offer {
    async fn read(&self, fetcher: &Fetcher) -> Result<Found, Message> {
        let mut found = match (self.config(), self.url()) {
            (Some(config), _) => self.read_value(config).await?,
            (None, Some(url)) => {
                fetcher
                    .read(&parse_url(&url)?, self.host.as_deref())
                    .await?
            }
            (None, None) => self.read_value(self.entry.clone()).await?,
        };
        if found.is_empty() {
            return Err(Code::NothingToRun.into());
        }
        for draft in &mut found.drafts {
            draft.settings.sandbox = serde_json::from_value(self.entry["sandbox"].clone()).ok();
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
