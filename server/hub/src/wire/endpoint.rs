//! A remote service's URL and credentials: what both HTTP transports send each request through.

use futures::TryFutureExt;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use model::{Code, Message, Secret};
use reqwest::{Client, Response};
use url::Url;

use crate::launch::Remote;
use crate::log::Log;
use net::Fault;
use net::{Events, read_body};
use net::{client_for, content_type, failure, not_mcp, status_failure};

pub const EVENT_STREAM: &str = "text/event-stream";

pub struct Endpoint {
    pub remote: Remote,
    client: Client,
}

impl Endpoint {
    pub fn new(remote: &Remote) -> Result<Self, Message> {
        Ok(Self {
            client: client_for(&remote.url, remote.timeout)?,
            remote: remote.clone(),
        })
    }

    pub async fn post(
        &self,
        url: &Url,
        mut headers: HeaderMap,
        body: bytes::Bytes,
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
        body: Option<bytes::Bytes>,
    ) -> Result<Response, Fault> {
        let attempt = |token: Option<&Secret>| {
            let request = self
                .client
                .request(method.clone(), url.clone())
                .headers(self.remote.headers.clone())
                .headers(headers.clone());
            let request = token.into_iter().fold(request, |request, token| {
                request.bearer_auth(token.expose())
            });
            body.iter()
                .fold(request, |request, body| request.body(body.clone()))
                .send()
                .map_err(|error| failure(url, &error))
        };
        let Some(grant) = &self.remote.grant else {
            return attempt(None).await;
        };
        let token = grant.token(None).await.map_err(Fault::unsent)?;
        let mut response = attempt(token.as_ref()).await?;
        // A refused request did not run, so it may go again with a fresh token.
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(refused) = token
            && let Some(fresh) = grant.token(Some(refused)).await.map_err(Fault::unsent)?
        {
            response = attempt(Some(&fresh)).await?;
        }
        // An optional stream that is refused is no reason to ask for a sign-in.
        let is_optional =
            method != Method::POST && headers.contains_key(crate::protocol::headers::VERSION);
        if !is_optional && grant.takes_challenge(&response).await {
            Err(Fault::unsent(Code::SignInNeeded))
        } else {
            Ok(response)
        }
    }
}

pub async fn events(response: Response, log: &Log) -> Result<Events, Message> {
    match content_type(&response) {
        _ if !response.status().is_success() => Err(refusal(response, log).await),
        found if found == EVENT_STREAM => Ok(Events::new(response)),
        found => Err(not_mcp(&found)),
    }
}

pub async fn refusal(response: Response, log: &Log) -> Message {
    let status = response.status();
    let body = read_body(response).await.unwrap_or_default();
    status_failure(status, &log.excerpt(&String::from_utf8_lossy(&body), 300))
}
