//! Talks to a running console, for the commands that need its connections.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use api::Access;
use bytes::Bytes;
use clap::Args;
use model::api::Failure;
use reqwest::{Method, Url};
use serde::de::DeserializeOwned;

use crate::cli::{Files, TOKEN_VARIABLE, given_token};
use crate::running;
use crate::words::t;

#[derive(Args)]
pub struct Target {
    #[command(flatten)]
    pub files: Files,
    /// The console's URL [default: where the one for this config listens]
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
        out.write_str(&t!(
            "no console answers; start one, or give --url",
            "控制台没有响应；请先启动它，或指定 --url"
        ))
    }
}

pub struct Remote {
    url: Url,
    token: String,
    /// The data folder of a console that runs on this machine, if the URL is known to be its.
    pub data: Option<PathBuf>,
}

pub fn encode(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

impl Target {
    pub fn of(files: &Files) -> Self {
        Self {
            files: files.clone(),
            url: None,
            json: false,
        }
    }

    pub fn remote(&self) -> Result<Remote> {
        let files = match &self.url {
            Some(url) => self.files_for(url),
            None => self.files.located()?.clone(),
        };
        let data = files.data_path().ok();
        let own_url = data.as_deref().and_then(running::address);
        let url = self.url.clone().or(own_url.clone()).context(NoConsole)?;
        let stored_token = || {
            let text = std::fs::read_to_string(data.as_ref()?.join(Access::TOKEN_FILE)).ok()?;
            Some(text.trim().to_owned())
        };
        let token = given_token().or_else(stored_token).with_context(|| {
            t!(
                "set {TOKEN_VARIABLE} to the admin token",
                "请把 {TOKEN_VARIABLE} 设为管理员令牌"
            )
        })?;
        let data = data.filter(|_| own_url.as_ref() == Some(&url));
        Ok(Remote { url, token, data })
    }

    /// A console that was only found lends its token to no URL but its own.
    fn files_for(&self, url: &Url) -> Files {
        let mut consoles = running::consoles().into_iter();
        match consoles.find(|console| console.url == base(url)) {
            Some(console) if self.files.data_dir.is_none() => Files::of(console),
            _ => self.files.without_search(),
        }
    }
}

/// People also give the endpoint's URL for the console's.
fn base(url: &Url) -> &str {
    url.as_str().trim_end_matches('/').trim_end_matches("/mcp")
}

impl Remote {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let body = self.send(Method::GET, path, String::new()).await?;
        Ok(serde_json::from_slice(&body)?)
    }

    pub async fn send(&self, method: Method, path: &str, body: String) -> Result<Bytes> {
        if let Some(data) = &self.data {
            // `logs -f` may outlast the console, and whoever has its port then must not get the token.
            let is_still_there = running::address(data).as_ref() == Some(&self.url);
            ensure!(is_still_there, NoConsole);
        }
        let url = format!("{}/api/v1{path}", base(&self.url));
        let request = net::client_for(&self.url, Duration::from_secs(10), &net::Trust::default())?
            .request(method, url)
            .bearer_auth(&self.token);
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
        let body = net::read_body(response, &budget::Account::default()).await?;
        if status.is_success() {
            return Ok(body);
        }
        match serde_json::from_slice::<Failure>(&body) {
            Ok(failure) => Err(failure.into()),
            Err(_) => Err(anyhow!(t!(
                "the console answered HTTP {status}",
                "控制台返回了 HTTP {status}"
            ))),
        }
    }
}
