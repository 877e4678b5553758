//! A remote service's URL and credentials: what both HTTP transports send each request through.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use model::{Code, Message};
use reqwest::{Client, Response};
use url::Url;

use crate::launch::Remote;
use crate::log::Log;
use net::Fault;
use net::{Events, read_body};
use net::{client_for, content_type, failure, status_failure};

pub const EVENT_STREAM: &str = "text/event-stream";

pub struct Endpoint {
    pub remote: Remote,
    client: Client,
}

impl Endpoint {
    pub fn new(remote: &Remote) -> Result<Self, Message> {
        Ok(Self { client: client_for(&remote.url, remote.timeout)?, remote: remote.clone() })
    }

    pub async fn post(&self, url: &Url, mut headers: HeaderMap, body: bytes::Bytes) -> Result<Response, Fault> {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.send(Method::POST, url, headers, Some(body)).await
    }

    pub async fn listen(&self, mut headers: HeaderMap) -> Result<Response, Fault> {
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        self.send(Method::GET, &self.remote.url, headers, None).await
    }

    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<bytes::Bytes>,
    ) -> Result<Response, Fault> {
        let mut request =
            self.client.request(method, url.clone()).headers(self.remote.headers.clone()).headers(headers);
        if let Some(body) = body {
            request = request.body(body);
        }
        request.send().await.map_err(|error| failure(url, &error))
    }
}

pub async fn events(response: Response, log: &Log) -> Result<Events, Message> {
    match content_type(&response) {
        _ if !response.status().is_success() => Err(refusal(response, log).await),
        found if found == EVENT_STREAM => Ok(Events::new(response)),
        found => Err(Code::NotMcp.with("found", found)),
    }
}

pub async fn refusal(response: Response, log: &Log) -> Message {
    let status = response.status();
    let body = read_body(response).await.unwrap_or_default();
    status_failure(status, &log.excerpt(&String::from_utf8_lossy(&body), 300))
}
