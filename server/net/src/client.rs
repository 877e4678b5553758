//! HTTP clients, and their failures in words that a person can act on.

use std::collections::HashMap;
use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use model::{Code, Message};
use parking_lot::Mutex;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Response, StatusCode};
use url::{Host, Url};

use crate::Fault;

/// Building a client loads the system's certificates, so services with the same needs share one.
static CLIENTS: LazyLock<Mutex<HashMap<(Duration, bool), Client>>> = LazyLock::new(Mutex::default);

/// A client that follows redirects only inside one origin, so that credentials never leave it.
pub fn client_for(url: &Url, connect_timeout: Duration) -> Result<Client, Message> {
    let key = (connect_timeout, is_loopback(url));
    let mut clients = CLIENTS.lock();
    if let Some(client) = clients.get(&key) {
        return Ok(client.clone());
    }
    let same_origin = Policy::custom(|attempt| {
        let stays = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        if stays && keeps_body && attempt.previous().len() < 5 { attempt.follow() } else { attempt.stop() }
    });
    let builder = builder_for(url).connect_timeout(connect_timeout).redirect(same_origin);
    // Shorter than Node's and uvicorn's five seconds: a call sent as they hang up could not be repeated.
    let client =
        builder.pool_idle_timeout(Duration::from_secs(4)).build().map_err(|error| failure(url, &error).reason)?;
    Ok(clients.entry(key).or_insert(client).clone())
}

pub fn builder_for(url: &Url) -> ClientBuilder {
    let builder = Client::builder().user_agent(concat!("mcp-console/", env!("CARGO_PKG_VERSION"))).referer(false);
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

/// What a URL that a service supplies must be: https, or http on this machine.
pub fn is_secure(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn failure(url: &Url, error: &reqwest::Error) -> Fault {
    // reqwest's own text holds the whole URL; the innermost error is the one that says what happened.
    let chain: Vec<&(dyn Error + 'static)> = std::iter::successors(error.source(), |&error| error.source()).collect();
    let cause = chain.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string);
    let host = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    if !error.is_connect() && !error.is_builder() {
        return Fault::unknown(Code::ConnectionLost.with("cause", cause));
    }
    let code = if chain.into_iter().any(is_tls) { Code::TlsFailed } else { Code::Unreachable };
    Fault::unsent(code.with("host", host).with("cause", cause))
}

/// `io::Error::source` skips the error that it wraps, so that one is asked for.
fn is_tls(error: &(dyn Error + 'static)) -> bool {
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    error.is::<rustls::Error>() || wrapped.is_some_and(|inner| is_tls(inner))
}

pub fn status_failure(status: StatusCode, body: &str) -> Message {
    let denied = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    let body = if body.trim_start().starts_with('<') { "" } else { body.trim() };
    (if denied { Code::HttpDenied } else { Code::HttpStatus }).with("status", status).with("body", body)
}

pub fn content_type(response: &Response) -> String {
    let header = response.headers().get(http::header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    header.and_then(|value| value.split(';').next()).unwrap_or("no content type").trim().to_ascii_lowercase()
}
