//! From a URL, which may be that of a GitHub page, to its content.

use std::sync::atomic::AtomicU64;

use model::{Code, Message};
use net::shown;
use url::Url;

use crate::blocking::blocking;
use crate::download::download;
use crate::{Endpoints, Found, archive, github};

pub struct Fetcher {
    pub endpoints: Endpoints,
    /// How many bytes of the latest download have arrived.
    pub downloaded: AtomicU64,
}

pub struct Content {
    pub bytes: Vec<u8>,
    /// The folder to look in, if the content is an archive.
    pub folder: String,
}

impl Fetcher {
    /// `trusted` is the one host that may have a private address.
    pub async fn read(&self, url: &Url, trusted: Option<&str>) -> Result<Found, Message> {
        let source = shown(url);
        let content = self.fetch(url, trusted).await?;
        blocking(move || archive::read_any(&source, &content.bytes, &content.folder)).await
    }

    pub async fn fetch(&self, url: &Url, trusted: Option<&str>) -> Result<Content, Message> {
        let mut last_failure = Code::UrlInvalid.into();
        for (candidate, folder) in github::candidates(url, &self.endpoints) {
            let endpoint = candidate.host_str().filter(|_| candidate != *url);
            let trusted: Vec<_> = trusted
                .into_iter()
                .chain(endpoint)
                .map(str::to_owned)
                .collect();
            match download(&candidate, &trusted, &self.downloaded).await {
                Ok(bytes) => return Ok(Content { bytes, folder }),
                // GitHub says the same of a private repository.
                Err(reason) if is_not_found(&reason) && candidate != *url => {
                    last_failure = Code::GithubNotFound.with("path", shown(url));
                }
                Err(reason) => return Err(reason),
            }
        }
        Err(last_failure)
    }
}

pub fn parse_url(text: &str) -> Result<Url, Message> {
    let text = text.trim();
    let scheme = if text.starts_with("github.com/") {
        "https://"
    } else {
        ""
    };
    Url::parse(&format!("{scheme}{text}")).map_err(|error| {
        tracing::debug!("cannot parse a URL: {error}");
        Code::UrlInvalid.into()
    })
}

fn is_not_found(reason: &Message) -> bool {
    reason
        .params
        .get("status")
        .is_some_and(|status| status == "404")
}
