//! Talks to a running console, for the commands that need its connections.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use api::{Access, Site};
use bytes::Bytes;
use clap::Args;
use config::DataFolder;
use model::api::Failure;
use reqwest::{Method, Url};
use serde::de::DeserializeOwned;

use crate::cli::{Files, TOKEN_VARIABLE};

const ADDRESS_FILE: &str = "address";

#[derive(Args)]
pub struct Target {
    #[command(flatten)]
    pub files: Files,
    /// The console's URL [default: where the one for this config last listened]
    #[arg(long)]
    pub url: Option<Url>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// The context of an error that means no console could be asked.
#[derive(Debug)]
pub struct NoConsole;

impl std::fmt::Display for NoConsole {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("no console answers; start one, or give --url")
    }
}

pub struct Remote {
    url: Url,
    token: String,
}

/// Lets commands that are given only the config find this console.
pub fn leave_address(data: &DataFolder, site: &Site) {
    let without_proxy = Site {
        public_url: None,
        ..site.clone()
    };
    let direct = without_proxy.url(&http::HeaderMap::new());
    if let Err(error) = std::fs::write(data.path(ADDRESS_FILE), direct) {
        tracing::warn!("commands will need --url, since the address cannot be stored: {error}");
    }
}

pub fn encode(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

impl Target {
    pub fn remote(&self) -> Result<Remote> {
        let stored_url = || self.stored(ADDRESS_FILE)?.parse().ok();
        let url = self.url.clone().or_else(stored_url).context(NoConsole)?;
        let token = std::env::var(TOKEN_VARIABLE)
            .ok()
            .filter(|token| !token.is_empty())
            .or_else(|| self.stored(Access::TOKEN_FILE))
            .with_context(|| format!("set {TOKEN_VARIABLE} to the admin token"))?;
        Ok(Remote { url, token })
    }

    /// The trimmed text of a file in the data folder, if it can be read.
    fn stored(&self, name: &str) -> Option<String> {
        let data = self.files.data_folder().ok()?;
        let bytes = data.read(name).ok().flatten()?;
        let text = String::from_utf8(bytes).ok()?;
        Some(text.trim().to_owned())
    }
}

impl Remote {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let body = self.send(Method::GET, path, String::new()).await?;
        Ok(serde_json::from_slice(&body)?)
    }

    pub async fn send(&self, method: Method, path: &str, body: String) -> Result<Bytes> {
        let base = self.url.as_str().trim_end_matches('/');
        let url = format!("{}/api/v1{path}", base.trim_end_matches("/mcp"));
        let request = net::client_for(&self.url, Duration::from_secs(10))?
            .request(method, url)
            .bearer_auth(self.token.trim());
        let response = request
            .body(body)
            .send()
            .await
            .map_err(|error| net::failure(&self.url, &error).reason)
            .context(NoConsole)?;
        let status = response.status();
        let host = self.url.host_str();
        tracing::debug!(
            host,
            port = self.url.port(),
            status = status.as_u16(),
            "the console answered"
        );
        let body = net::read_body(response).await?;
        if status.is_success() {
            return Ok(body);
        }
        match serde_json::from_slice::<Failure>(&body) {
            Ok(failure) => Err(failure.into()),
            Err(_) => Err(anyhow!("the console answered HTTP {status}")),
        }
    }
}
