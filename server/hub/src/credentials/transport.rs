//! Carries rmcp's OAuth requests as the service's own are carried: with its proxy rules and its
//! certificates, and no further into the admin's network than the service is.

use bytes::Bytes;
use http::StatusCode;
use model::Message;
use net::{Guard, Trust};
use parking_lot::Mutex;
use rmcp::transport::auth::{OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest};
use serde::de::DeserializeOwned;
use url::Url;

/// What the admin has set for the service.
#[derive(Clone, Default)]
pub struct Route {
    pub trust: Trust,
    pub accepted_urls: Vec<String>,
}

pub struct Transport {
    guard: Guard,
    /// rmcp's errors leave out what the server said, and why a request failed.
    last: Mutex<Option<Result<(StatusCode, Bytes), Message>>>,
}

impl Transport {
    pub async fn new(resource: &Url, route: &Route) -> Self {
        let mut guard = Guard::around(resource, route.trust.clone()).await;
        let accepted = route.accepted_urls.iter().flat_map(|url| Url::parse(url));
        guard
            .named_hosts
            .extend(accepted.filter_map(|url| url.host_str().map(str::to_owned)));
        Self {
            guard,
            last: Mutex::default(),
        }
    }

    pub fn last_answer<T: DeserializeOwned>(&self) -> Option<(StatusCode, T)> {
        let (status, body) = self.last.lock().clone()?.ok()?;
        Some((status, serde_json::from_slice(&body).ok()?))
    }

    pub fn last_failure(&self) -> Option<Message> {
        self.last.lock().clone()?.err()
    }

    async fn send(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> Result<http::Response<Bytes>, Message> {
        let answer = self.guard.exchange(request).await?;
        Ok(answer.map(|body| with_lifetime_as_number(&body).unwrap_or(body)))
    }
}

/// Some providers give a token's lifetime as text.
fn with_lifetime_as_number(body: &[u8]) -> Option<Bytes> {
    let mut fields: serde_json::Map<_, _> = serde_json::from_slice(body).ok()?;
    let lifetime = fields.get_mut("expires_in")?;
    *lifetime = lifetime.as_str()?.parse::<u64>().ok()?.into();
    Some(serde_json::to_vec(&fields).ok()?.into())
}

impl OAuthHttpClient for Transport {
    /// No redirect is followed here. rmcp follows those of discovery itself, inside one origin.
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let answer = self.send(request.request).await;
            let summary = answer
                .as_ref()
                .map(|one| (one.status(), one.body().clone()));
            *self.last.lock() = Some(summary.map_err(Message::clone));
            Ok(answer?.map(Vec::from))
        })
    }
}
