//! From a source to what it holds.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use model::api::{Failure, Source};
use model::{Code, File, Message, Problem};
use url::Url;

use crate::catalog::Offer;
use crate::download::{download, shown};
use crate::{Found, archive, folder, github};

/// Where GitHub and the registry are, without a final slash.
pub struct Endpoints {
    pub github_api: String,
    pub github_raw: String,
    pub registry: String,
}

pub struct Importer {
    pub(crate) endpoints: Endpoints,
    /// The catalog entries that have been shown, by id.
    pub(crate) offers: Mutex<HashMap<String, Offer>>,
    downloaded: AtomicU64,
}

impl Endpoints {
    /// Each can be pointed at a mirror.
    pub fn from_environment() -> Self {
        let url = |variable, default: &str| {
            std::env::var(variable)
                .as_deref()
                .unwrap_or(default)
                .trim_end_matches('/')
                .to_owned()
        };
        Self {
            github_api: url("MCP_CONSOLE_GITHUB_API", "https://api.github.com"),
            github_raw: url(
                "MCP_CONSOLE_GITHUB_RAW",
                "https://raw.githubusercontent.com",
            ),
            registry: url(
                "MCP_CONSOLE_REGISTRY",
                "https://registry.modelcontextprotocol.io",
            ),
        }
    }
}

impl Importer {
    pub fn new(endpoints: Endpoints) -> Self {
        Self {
            endpoints,
            offers: Mutex::default(),
            downloaded: AtomicU64::new(0),
        }
    }

    /// Of the latest download.
    pub fn bytes_downloaded(&self) -> u64 {
        self.downloaded.load(Relaxed)
    }

    /// A source without one usable service is refused, with the reason for each entry that was skipped.
    pub async fn read(&self, source: Source) -> Result<Found, Failure> {
        self.downloaded.store(0, Relaxed);
        let (name, found) = match source {
            Source::Text(text) => (
                "the text".into(),
                blocking(move || crate::read("pasted text", text.as_bytes())).await,
            ),
            Source::File { name, base64 } => {
                let bytes = BASE64_STANDARD
                    .decode(base64)
                    .map_err(|error| Code::BadRequest.with("cause", error));
                (
                    name.clone(),
                    blocking(move || archive::read_any(&name, &bytes?, "")).await,
                )
            }
            Source::Path(path) => (
                path.clone(),
                blocking(move || folder::path(path.as_ref())).await,
            ),
            Source::Machine => (
                "the usual places".into(),
                blocking(|| Ok(folder::machine())).await,
            ),
            Source::Catalog(ids) => (
                "the chosen entries".into(),
                Ok(self.read_offers(&ids).await),
            ),
            Source::Url(url) => {
                let url = parse_url(&url).map_err(|reason| Failure::new(422, reason))?;
                (shown(&url), self.read_url(&url, url.host_str()).await)
            }
        };
        let found = found.map_err(|reason| Failure::new(422, reason))?;
        if found.drafts.len() > model::MOST_SERVICES {
            return Err(Failure::new(
                422,
                Code::TooMany.with("most", model::MOST_SERVICES),
            ));
        }
        if found.drafts.is_empty() {
            let reasons = found
                .skipped
                .into_iter()
                .filter_map(|skipped| Some(Problem::new(File::Config, skipped.name, skipped.why?)));
            return Err(
                Failure::new(422, Code::NoServices.with("path", name)).with(reasons.collect())
            );
        }
        Ok(found)
    }

    pub(crate) async fn read_url(
        &self,
        url: &Url,
        trusted: Option<&str>,
    ) -> Result<Found, Message> {
        let (source, (bytes, inside)) = (shown(url), self.fetch(url, trusted).await?);
        blocking(move || archive::read_any(&source, &bytes, &inside)).await
    }

    /// The content, and the folder to look in if it is an archive.
    pub(crate) async fn fetch(
        &self,
        url: &Url,
        trusted: Option<&str>,
    ) -> Result<(Vec<u8>, String), Message> {
        let mut last = Code::UrlInvalid.into();
        for (candidate, inside) in github::candidates(url, &self.endpoints) {
            let ours = candidate.host_str().filter(|_| candidate != *url);
            let trusted: Vec<_> = trusted.into_iter().chain(ours).map(str::to_owned).collect();
            match download(&candidate, &trusted, &self.downloaded).await {
                Ok(bytes) => return Ok((bytes, inside)),
                Err(reason)
                    if reason
                        .params
                        .get("status")
                        .is_some_and(|status| status == "404") =>
                {
                    last = reason
                }
                Err(reason) => return Err(reason),
            }
        }
        Err(last)
    }
}

pub fn parse_url(text: &str) -> Result<Url, Message> {
    let text = text.trim();
    Url::parse(&if text.starts_with("github.com/") {
        format!("https://{text}")
    } else {
        text.into()
    })
    .map_err(|_| Code::UrlInvalid.into())
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Message> + Send + 'static,
) -> Result<T, Message> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Code::Internal.with("cause", error))?
}
