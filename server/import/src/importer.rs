//! From a source to what it holds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use model::api::{CatalogPage, Source};
use model::{Code, Message};
use net::shown;

use crate::blocking::blocking;
use crate::catalog::Catalog;
use crate::fetcher::{Fetcher, parse_url};
use crate::{Endpoints, Error, Found, archive, document, folder, install_link};

pub struct Importer {
    fetcher: Fetcher,
    catalog: Catalog,
}

impl Importer {
    pub fn new(endpoints: Endpoints) -> Self {
        Self {
            fetcher: Fetcher {
                endpoints,
                downloaded: AtomicU64::new(0),
            },
            catalog: Catalog::default(),
        }
    }

    /// How far the latest download has come.
    pub fn bytes_downloaded(&self) -> u64 {
        self.fetcher.downloaded.load(Relaxed)
    }

    /// A source without one usable service is refused, with the reason for each entry that was skipped.
    pub async fn read(&self, source: Source) -> Result<Found, Error> {
        self.fetcher.downloaded.store(0, Relaxed);
        let source = match source {
            Source::Url(link) if install_link::read(&link).is_some() => Source::Text(link),
            other => other,
        };
        let name = name_of(&source).map_err(Error::Unreadable)?;
        let found = self.find(source).await.map_err(Error::Unreadable)?;
        if found.drafts.len() > model::MOST_SERVICES {
            return Err(Error::TooManyServices);
        }
        if found.drafts.is_empty() {
            return Err(Error::NoServices {
                source: name,
                skipped: found.skipped,
            });
        }
        Ok(found)
    }

    /// One page of the catalog at `custom`, or else of the registry.
    pub async fn catalog(
        &self,
        custom: Option<&str>,
        search: &str,
        cursor: Option<&str>,
    ) -> Result<CatalogPage, Message> {
        self.catalog
            .browse(&self.fetcher, custom, search, cursor)
            .await
    }

    async fn find(&self, source: Source) -> Result<Found, Message> {
        match source {
            Source::Text(text) => {
                blocking(move || document::read("pasted text", text.as_bytes())).await
            }
            Source::File { name, base64 } => blocking(move || read_upload(&name, &base64)).await,
            Source::Path(path) => blocking(move || folder::path(&path)).await,
            Source::Machine => blocking(|| Ok(folder::machine())).await,
            Source::Catalog(ids) => Ok(self.catalog.read_offers(&self.fetcher, &ids).await),
            Source::Url(url) => {
                let url = parse_url(&url)?;
                self.fetcher.read(&url, url.host_str()).await
            }
        }
    }
}

/// What a message calls the source.
fn name_of(source: &Source) -> Result<String, Message> {
    Ok(match source {
        Source::Text(_) => "the text".into(),
        Source::File { name, .. } | Source::Path(name) => name.clone(),
        Source::Machine => "the usual places".into(),
        Source::Catalog(_) => "the chosen entries".into(),
        Source::Url(url) => shown(&parse_url(url)?),
    })
}

fn read_upload(name: &str, base64: &str) -> Result<Found, Message> {
    let bytes = BASE64_STANDARD
        .decode(base64)
        .map_err(|error| Code::BadRequest.with("cause", error))?;
    archive::read_any(name, &bytes, "")
}
