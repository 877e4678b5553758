//! A remote service's URL and credentials: what both HTTP transports send each request through.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use model::{Code, Message, Secret};
use net::{Events, Fault, client_for, content_type, failure, not_mcp, read_body, status_failure};
use protocol::headers;
use reqwest::{Client, Response};
use url::Url;

use crate::inbox::Inbox;
use crate::target::{Challenge, Remote, TokenSource};

pub const EVENT_STREAM: &str = "text/event-stream";

/// The HTTP client for one MCP endpoint.
pub struct Endpoint {
    pub remote: Remote,
    client: Client,
    was_redirected: AtomicBool,
}

impl Endpoint {
    pub fn new(remote: &Remote) -> Result<Self, Message> {
        Ok(Self {
            client: client_for(&remote.url, remote.timeout, &remote.trust)?,
            remote: remote.clone(),
            was_redirected: AtomicBool::new(false),
        })
    }

    pub fn was_redirected(&self) -> bool {
        self.was_redirected.load(Relaxed)
    }

    pub async fn post(
        &self,
        url: &Url,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response, Fault> {
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.send(Method::POST, url, headers, Some(body)).await
    }

    pub async fn listen(&self, mut headers: HeaderMap) -> Result<Response, Fault> {
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        self.send(Method::GET, &self.remote.url, headers, None)
            .await
    }

    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Fault> {
        let attempt = async |token: Option<&Secret>| {
            let mut request = self.client.request(method.clone(), url.clone());
            request = request.headers(self.remote.headers.clone());
            request = request.headers(headers.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token.expose());
            }
            if let Some(body) = &body {
                request = request.body(body.clone());
            }
            let response = request.send().await.map_err(|error| failure(url, &error))?;
            tracing::debug!(%method, status = response.status().as_u16(), "HTTP response");
            if response.url().path() != url.path() {
                self.was_redirected.store(true, Relaxed);
            }
            Ok::<_, Fault>(response)
        };
        let Some(tokens) = &self.remote.tokens else {
            return attempt(None).await;
        };
        let mut token = fetch_token(tokens, None).await?;
        let mut response = attempt(token.as_ref()).await?;
        // A refused request did not run, so it may go again with a fresh token.
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(refused) = token.clone()
            && let Some(fresh) = fetch_token(tokens, Some(refused)).await?
        {
            response = attempt(Some(&fresh)).await?;
            token = Some(fresh);
        }
        // An optional stream that is refused is no reason to ask for a sign-in.
        let is_optional = method != Method::POST && headers.contains_key(headers::VERSION);
        if !is_optional && let Some(challenge) = challenge_in(&response, token) {
            let is_explicit = challenge.header.is_some();
            tokens.challenged(challenge);
            if is_explicit {
                return Err(Fault::unsent(Code::SignInNeeded));
            }
        } else if method == Method::POST && response.status().is_success() {
            tokens.note_success();
        }
        Ok(response)
    }
}

pub async fn events(response: Response, inbox: &Inbox) -> Result<Events, Message> {
    match content_type(&response) {
        _ if !response.status().is_success() => Err(refusal(response, inbox).await),
        found if found == EVENT_STREAM => Ok(Events::new(response, &inbox.account)),
        found => Err(not_mcp(&found)),
    }
}

pub async fn refusal(response: Response, inbox: &Inbox) -> Message {
    let status = response.status();
    let body = read_body(response, &inbox.account)
        .await
        .unwrap_or_default();
    status_failure(
        status,
        &inbox.log.excerpt(&String::from_utf8_lossy(&body), 300),
    )
}

async fn fetch_token(
    tokens: &Arc<dyn TokenSource>,
    refused: Option<Secret>,
) -> Result<Option<Secret>, Fault> {
    let Some(pending) = tokens.clone().token(refused) else {
        return Ok(None);
    };
    match pending.await {
        Ok(token) => token.map_err(Fault::unsent),
        Err(error) => Err(Fault::unsent(Code::SignInFailed.with("cause", error))),
    }
}

/// Finds a request for a sign-in, whether for a first token or for more scopes.
fn challenge_in(response: &Response, token: Option<Secret>) -> Option<Challenge> {
    let wants_more_scopes = match response.status() {
        StatusCode::UNAUTHORIZED => false,
        StatusCode::FORBIDDEN => true,
        _ => return None,
    };
    let sign = if wants_more_scopes {
        "insufficient_scope"
    } else {
        "bearer"
    };
    let headers = response.headers().get_all(WWW_AUTHENTICATE);
    let mut texts = headers.iter().filter_map(|header| header.to_str().ok());
    let header = texts.find(|text| text.to_ascii_lowercase().contains(sign));
    let is_bare = !wants_more_scopes && headers.iter().next().is_none();
    (header.is_some() || is_bare).then(|| Challenge {
        header: header.map(str::to_owned),
        token,
        wants_more_scopes,
    })
}
