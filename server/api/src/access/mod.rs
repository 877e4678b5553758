//! Who is the admin: the token, the sign-in link, and the session cookie.

mod compare;
mod connection;
mod links;
mod sessions;
mod site;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use budget::Account;
use config::DataFolder;
pub use connection::Connection;
use cookie::{Cookie, SameSite};
use http::HeaderMap;
use http::header::{AUTHORIZATION, COOKIE};
use hub::Principal;
use model::api::Failure;
use model::{Code, Message, Secret, Settings};
pub use site::Site;

use self::compare::equal;
use self::links::Links;
use self::sessions::{SESSION_SECONDS, Sessions};
use crate::error::internal;

/// The link is printed, so it ends up in logs. It stops working this long after it was first opened.
const LINK_GRACE: Duration = Duration::from_secs(10 * 60);

/// Wrong tokens are not counted, since a limit on them would let anyone lock the admin out. The
/// token's length alone must make guessing hopeless.
const SHORTEST_TOKEN: usize = 20;

pub struct Access {
    pub site: Site,
    /// The pages and the API have their own, so that agents with the admin token cannot crowd them out.
    pub(crate) account: Account,
    token: Secret,
    link_code: String,
    link_opened: OnceLock<Instant>,
    links: Links,
    sessions: Arc<Sessions>,
}

impl Access {
    pub const TOKEN_FILE: &str = "admin-token";

    /// Without a given token, one is generated and kept.
    pub fn new(site: Site, given: Option<String>, data: &DataFolder) -> Result<Self, Message> {
        let failed = |error| config::unwritable(&data.path(Self::TOKEN_FILE), &error);
        let (token, source) = match given {
            Some(token) => (token, "MCP_CONSOLE_TOKEN".to_owned()),
            None => (
                data.read_or_create(Self::TOKEN_FILE, hub::random_token)
                    .map_err(failed)?,
                data.path(Self::TOKEN_FILE).display().to_string(),
            ),
        };
        Self::check_usable(&token, &source)?;
        let token = Secret::from(token);
        let sessions = Sessions::open(token.clone(), data.clone())
            .map_err(|error| config::unwritable(&data.path(""), &error))?;
        Ok(Self {
            site,
            account: Account::default(),
            sessions: Arc::new(sessions),
            token,
            link_code: hub::random_token(),
            link_opened: OnceLock::new(),
            links: Links::default(),
        })
    }

    /// `source` names the variable or file that gave the token.
    pub fn check_usable(token: &str, source: &str) -> Result<(), Message> {
        if token.chars().count() < SHORTEST_TOKEN {
            let too_short = Code::TokenTooShort.with("source", source);
            return Err(too_short.with("least", SHORTEST_TOKEN));
        }
        // Browsers cannot send other characters in a header.
        if !token.is_ascii() {
            return Err(Code::TokenNotAscii.with("source", source));
        }
        Ok(())
    }

    pub fn admin_token(&self) -> &Secret {
        &self.token
    }

    /// The code is in the fragment, which browsers send to no server or proxy.
    pub fn sign_in_link(&self) -> String {
        let url = self.site.url(&HeaderMap::new());
        format!("{url}/login#{}", self.link_code)
    }

    /// A link that works once, for the address that this request used.
    pub fn one_time_link(&self, headers: &HeaderMap) -> String {
        let code = self.links.issue(Instant::now());
        format!("{}/login#{code}", self.site.url(headers))
    }

    pub fn require_admin(&self, headers: &HeaderMap) -> Result<(), Failure> {
        match bearer(headers) {
            Some(token) => self.check_token(token),
            None if !self.sign_ins(headers).is_empty() => Ok(()),
            None => Err(Failure::new(401, Code::SignInRequired)),
        }
    }

    /// Who is calling `/mcp`. A cookie does not count there.
    pub fn identify(&self, headers: &HeaderMap, settings: &Settings) -> Result<Principal, Failure> {
        let unknown = || Failure::new(401, Code::KeyRequired);
        let Some(token) = bearer(headers) else {
            // A proxy on this machine would make the whole network look like loopback.
            let proxied = ["forwarded", "x-forwarded-for", "x-real-ip"]
                .iter()
                .any(|name| headers.contains_key(*name));
            if proxied || !self.site.is_private() {
                return Err(unknown());
            }
            return Ok(Principal::Anonymous);
        };
        if let Some(key) = gateway::principal_of_key(token, settings) {
            if key.is_expired(settings) {
                return Err(Failure::new(401, Code::KeyExpired));
            }
            return Ok(key);
        }
        self.check_token(token).map_err(|_| unknown())?;
        Ok(Principal::Admin)
    }

    fn check_token(&self, token: &str) -> Result<(), Failure> {
        if !equal(token, self.token.expose()) {
            return Err(Failure::new(401, Code::WrongToken));
        }
        Ok(())
    }

    /// Returns the cookie to set.
    pub fn sign_in(&self, token: &str) -> Result<String, Failure> {
        let by_link = equal(token, &self.link_code)
            && self.link_opened.get_or_init(Instant::now).elapsed() < LINK_GRACE;
        if !by_link && !self.links.redeem(token, Instant::now()) {
            self.check_token(token.trim())?;
        }
        Ok(self.cookie(&self.sessions.begin(), SESSION_SECONDS))
    }

    /// Ends the request's sign-in for good. Returns the cookie that clears it from the browser.
    pub async fn sign_out(&self, headers: &HeaderMap) -> Result<String, Failure> {
        let ids = self.sign_ins(headers);
        if !ids.is_empty() {
            let sessions = self.sessions.clone();
            let ended = tokio::task::spawn_blocking(move || sessions.end(ids))
                .await
                .map_err(internal)?;
            ended.map_err(|reason| Failure::new(500, reason))?;
        }
        Ok(self.cookie("", 0))
    }

    /// The ids of the sign-ins that a request's cookies prove. A browser may hold several under one name.
    fn sign_ins(&self, headers: &HeaderMap) -> Vec<String> {
        let name = self.cookie_name();
        let lines = headers
            .get_all(COOKIE)
            .iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()));
        let cookies = lines
            .flat_map(Cookie::split_parse)
            .flatten()
            .filter(|cookie| cookie.name() == name);
        cookies
            .filter_map(|cookie| self.sessions.verify(cookie.value()).map(str::to_owned))
            .collect()
    }

    fn cookie(&self, value: &str, seconds: u64) -> String {
        Cookie::build((self.cookie_name(), value))
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.site.is_secure())
            .path(format!("{}/", self.site.base()))
            .max_age(cookie::time::Duration::seconds(seconds as i64))
            .to_string()
    }

    /// Browsers share cookies between ports, and two consoles on one host would sign each other out.
    fn cookie_name(&self) -> String {
        let public_url = self.site.public_url.as_ref();
        let public_port = public_url.and_then(url::Url::port_or_known_default);
        let port = public_port.unwrap_or(self.site.listen.port());
        format!("mcp_console_{port}")
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
