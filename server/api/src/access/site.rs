//! The addresses under which the console may be reached.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use http::HeaderMap;
use http::header::{HOST, ORIGIN};
use model::api::Failure;
use model::{Code, Config, Routing};
use parking_lot::RwLock;
use url::Url;

#[derive(Clone, Debug)]
pub struct Site {
    pub listen: SocketAddr,
    /// Set behind a proxy, which strips this URL's path from each request.
    pub public_url: Option<Url>,
    pub trusted_hosts: Vec<String>,
    /// A routed MaiBot reaches the console under this name, which is not one of its own.
    pub routed_host: Arc<RwLock<Option<String>>>,
}

impl Site {
    /// What every link starts with: empty, or such as `/hub`.
    pub fn base(&self) -> &str {
        self.public_url
            .as_ref()
            .map_or("", |url| url.path().trim_end_matches('/'))
    }

    /// The console's URL without a final slash: the public one, else the one that this request used.
    pub fn url(&self, headers: &HeaderMap) -> String {
        if let Some(url) = &self.public_url {
            return url.as_str().trim_end_matches('/').to_owned();
        }
        match host_header(headers) {
            Some(host) => format!("http://{host}"),
            None if self.listen.ip().is_unspecified() => {
                format!("http://127.0.0.1:{}", self.listen.port())
            }
            None => format!("http://{}", self.listen),
        }
    }

    /// Returns `url`, if OAuth is offered there. Over plain HTTP its codes could be read on the way.
    pub fn issuer(&self, headers: &HeaderMap) -> Result<String, Failure> {
        let url = Some(self.url(headers)).filter(|url| net::is_secure(url));
        url.ok_or_else(|| Failure::new(404, Code::OauthOff))
    }

    pub fn is_secure(&self) -> bool {
        self.public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https")
    }

    /// Where a program on this machine reaches the console, without any proxy.
    pub fn direct_url(&self) -> String {
        let without_proxy = Self {
            public_url: None,
            ..self.clone()
        };
        without_proxy.url(&HeaderMap::new())
    }

    /// Whether only this machine's users can reach the console.
    pub fn is_private(&self) -> bool {
        self.listen.ip().is_loopback()
            && self.public_url.is_none()
            && self.trusted_hosts.is_empty()
            && self.routed_host.read().is_none()
    }

    pub fn trust_routed_host(&self, config: &Config) {
        let entry = config.routing.as_ref().and_then(Routing::entry);
        let url = entry.and_then(|(_, entry)| Url::parse(entry.url.expose()).ok());
        let host = url.and_then(|url| url.host_str().map(str::to_owned));
        *self.routed_host.write() = host.filter(|host| !self.is_own_address(host));
    }

    /// A foreign Host is DNS rebinding, and a foreign Origin is another site's page.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let host = host_header(headers).unwrap_or_default();
        let name = match host.rsplit_once(':') {
            Some((name, port)) if port.parse::<u16>().is_ok() => name,
            _ => host,
        };
        if !self.trusts(name) {
            return Err(Failure::new(403, Code::HostRefused.with("host", name)));
        }
        let Some(origin) = headers.get(ORIGIN) else {
            return Ok(());
        };
        let origin = origin.to_str().unwrap_or_default();
        let same = origin
            .split_once("://")
            .is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host));
        let public = || {
            self.public_url
                .as_ref()
                .is_some_and(|url| url.origin().ascii_serialization() == origin)
        };
        if same || public() {
            Ok(())
        } else {
            Err(Failure::new(403, Code::OriginRefused))
        }
    }

    pub fn is_own_endpoint(&self, url: &str) -> bool {
        let Ok(url) = Url::parse(url) else {
            return false;
        };
        let direct = url.port_or_known_default() == Some(self.listen.port())
            && url.host_str().is_some_and(|name| self.is_own_address(name))
            && url.path().starts_with("/mcp");
        let proxied = |public: &Url| {
            public.origin() == url.origin()
                && url.path().starts_with(&format!("{}/mcp", self.base()))
        };
        direct || self.public_url.as_ref().is_some_and(proxied)
    }

    fn trusts(&self, name: &str) -> bool {
        let public_host = self.public_url.as_ref().and_then(Url::host_str);
        let routed_host = self.routed_host.read();
        let mut trusted = self
            .trusted_hosts
            .iter()
            .map(String::as_str)
            .chain(public_host)
            .chain(routed_host.as_deref());
        self.is_own_address(name) || trusted.any(|host| host.eq_ignore_ascii_case(name))
    }

    fn is_own_address(&self, name: &str) -> bool {
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => {
                let is_listened_on = address == self.listen.ip() && !address.is_unspecified();
                address.is_loopback() || is_listened_on
            }
            Err(_) => name.eq_ignore_ascii_case("localhost"),
        }
    }
}

fn host_header(headers: &HeaderMap) -> Option<&str> {
    headers.get(HOST)?.to_str().ok()
}
