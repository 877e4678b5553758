//! Requests to a URL that someone else has named, which must not lead into the admin's network.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use model::{Code, Message};
use reqwest::redirect::Policy;
use reqwest::{Request, Response};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use url::Url;

use crate::address::{Reach, shown};
use crate::body::read_body;
use crate::client::{builder_for, failure};
use crate::trust::Trust;

const CONNECT_WITHIN: Duration = Duration::from_secs(8);
const SILENT_FOR: Duration = Duration::from_secs(20);

const ANSWER_WITHIN: Duration = Duration::from_secs(30);
const MOST_SMALL_MIB: usize = 1;

/// No public name ends like this.
const LOCAL_ENDINGS: [&str; 4] = [".local", ".localhost", ".internal", ".lan"];

pub struct Guard {
    /// The admin has named these, so they may have any address.
    pub named_hosts: Vec<String>,
    pub reach: Reach,
    pub trust: Trust,
}

impl Guard {
    pub fn public(named_hosts: Vec<String>) -> Self {
        Self {
            named_hosts,
            reach: Reach::Public,
            trust: Trust::default(),
        }
    }

    /// Lets URLs lead as far in as this one, which the admin has named, is itself.
    pub async fn around(url: &Url, trust: Trust) -> Self {
        let host = url.host_str().unwrap_or_default();
        let addresses = look_up(host).await.unwrap_or_default();
        let reach = addresses.first().and_then(|first| Reach::of(first.ip()));
        Self {
            named_hosts: vec![host.to_owned()],
            reach: reach.unwrap_or(Reach::Public),
            trust,
        }
    }

    /// Follows no redirect, since each URL needs its own check.
    pub async fn send(&self, request: Request) -> Result<Response, Message> {
        let url = request.url().clone();
        let refused = || Code::AddressRefused.with("path", shown(&url));
        let host = url
            .host_str()
            .filter(|_| matches!(url.scheme(), "http" | "https"));
        let host = host.ok_or_else(refused)?;
        let mut checked = None;
        if !self.named_hosts.iter().any(|named| named == host) {
            let addresses = look_up(host).await;
            if !self.allows(host, &addresses) {
                return Err(refused());
            }
            checked = Some(addresses);
        }

        let (own_url, trust) = (url.clone(), self.trust.clone());
        let builder = spawn_blocking(move || builder_for(&own_url, &trust)).await;
        let mut builder = builder
            .map_err(|error| Code::Internal.with("cause", error))??
            .redirect(Policy::none())
            .connect_timeout(CONNECT_WITHIN)
            .read_timeout(SILENT_FOR);
        if let Some(addresses) = &checked {
            // Only what was checked is used, whatever DNS says next. With none, only a proxy gets there.
            builder = builder.resolve_to_addrs(host, addresses.as_deref().unwrap_or_default());
        }
        let sent = async { builder.build()?.execute(request).await };
        sent.await.map_err(|error| match checked {
            Some(Err(unknown)) if error.is_connect() => Code::Unreachable
                .with("host", host)
                .with_io_error("cause", &unknown),
            _ => failure(&url, &error).reason,
        })
    }

    /// Like `send`, for a small answer that is read whole.
    pub async fn exchange(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> Result<http::Response<Bytes>, Message> {
        let mut request = Request::try_from(request).map_err(|_| Code::UrlInvalid)?;
        *request.timeout_mut() = Some(ANSWER_WITHIN);
        let response = self.send(request).await?;
        let mut answer = http::Response::new(Bytes::new());
        *answer.status_mut() = response.status();
        *answer.headers_mut() = response.headers().clone();
        *answer.body_mut() = read_body(response, &Default::default()).await?;
        if answer.body().len() > MOST_SMALL_MIB << 20 {
            return Err(Code::MessageTooLarge.with("most", MOST_SMALL_MIB));
        }
        Ok(answer)
    }

    fn allows(&self, host: &str, addresses: &io::Result<Vec<SocketAddr>>) -> bool {
        let is_in_reach =
            |address: &SocketAddr| Reach::of(address.ip()).is_some_and(|reach| reach <= self.reach);
        let host = host.trim_end_matches('.');
        match addresses {
            Ok(addresses) => addresses.iter().all(is_in_reach),
            Err(_) if self.reach > Reach::Public => true,
            Err(_) => {
                host.contains('.') && !LOCAL_ENDINGS.iter().any(|ending| host.ends_with(ending))
            }
        }
    }
}

async fn look_up(host: &str) -> io::Result<Vec<SocketAddr>> {
    let looking = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0));
    Ok(timeout(CONNECT_WITHIN, looking).await??.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_a_proxy_knows_passes_unless_it_is_a_local_one() {
        let guard = Guard::public(Vec::new());
        let allows = |host| guard.allows(host, &Err(io::ErrorKind::NotFound.into()));
        assert!(allows("files.example"));
        assert!(
            !["router", "printer.local", "cloud.internal."]
                .into_iter()
                .any(allows)
        );
    }
}
