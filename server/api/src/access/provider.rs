//! Reaches the OpenID provider, and finds its endpoints and keys.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use model::{Code, Message};
use net::{Guard, Trust};
use openidconnect::core::CoreProviderMetadata;
use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse, IssuerUrl};
use tokio::sync::Mutex;

/// A provider changes its keys now and then. A stranger must not make us ask for them at will.
const DISCOVERED_FOR: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Provider(Mutex<Option<Discovered>>);

struct Discovered {
    issuer: String,
    at: Instant,
    found: Result<(CoreProviderMetadata, Arc<Http>), Message>,
}

pub struct Http(Guard);

impl Provider {
    pub async fn discover(
        &self,
        issuer: &str,
    ) -> Result<(CoreProviderMetadata, Arc<Http>), Message> {
        let mut last = self.0.lock().await;
        if let Some(last) = last
            .as_ref()
            .filter(|last| last.issuer == issuer && last.at.elapsed() < DISCOVERED_FOR)
        {
            return last.found.clone();
        }
        let found = async {
            if !net::is_secure(issuer) {
                return Err(Code::OidcNotSecure.into());
            }
            let url = IssuerUrl::new(issuer.to_owned()).map_err(failed)?;
            let http = Arc::new(Http(Guard::around(url.url(), Trust::default()).await));
            let metadata = CoreProviderMetadata::discover_async(url, &*http).await;
            Ok((metadata.map_err(failed)?, http))
        };
        let found = found.await;
        *last = Some(Discovered {
            issuer: issuer.to_owned(),
            at: Instant::now(),
            found: found.clone(),
        });
        found
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = Message;
    type Future = BoxFuture<'c, Result<HttpResponse, Message>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move { Ok(self.0.exchange(request).await?.map(Vec::from)) })
    }
}

/// The library's outer errors only name the step that failed.
pub fn failed(error: impl Error + 'static) -> Message {
    let outermost: &(dyn Error + 'static) = &error;
    let chain = std::iter::successors(Some(outermost), |&error| error.source());
    match chain
        .clone()
        .find_map(|cause| cause.downcast_ref::<Message>())
    {
        Some(ours) => Code::OidcFailed.with_message("cause", ours.clone()),
        None => Code::OidcFailed.with(
            "cause",
            chain
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(": "),
        ),
    }
}
