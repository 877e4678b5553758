//! Tells who is asking, from a token, a key or a cookie.

use std::sync::OnceLock;
use std::time::Instant;

use budget::Account;
use config::DataFolder;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use hub::Principal;
use model::api::{Failure, Person, Role};
use model::{Code, Message, Secret, Settings, now_ms};
use oauth::{Clients, Grants, Seal};
use parking_lot::Mutex;

use super::compare::equal;
use super::links::Links;
use super::provider::Provider;
use super::sessions::Sessions;
use super::site::Site;
use super::team::{Listed, Who};

/// Wrong tokens are not counted, since a limit on them would let anyone lock the admin out. The
/// token's length alone must make guessing hopeless.
const SHORTEST_TOKEN: usize = 20;

pub struct Access {
    pub site: Site,
    /// The pages and the API have their own, so that agents with the admin token cannot crowd them out.
    admins: Account,
    viewers: Account,
    token: Secret,
    pub(super) link_code: String,
    pub(super) link_opened: OnceLock<Instant>,
    pub(super) links: Links,
    pub(super) sessions: Sessions,
    pub(super) provider: Provider,
    pub(crate) clients: Clients,
    pub(crate) grants: Grants,
    pub(super) last_refusal: Mutex<Option<Instant>>,
}

/// Someone who may use the pages and the API.
#[derive(Clone)]
pub struct Visitor {
    pub person: Person,
    pub who: Who,
    /// The id of their sign-in, if they came with a cookie.
    pub sign_in: Option<String>,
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
        // It has a key of its own, so that clients stay connected when the admin token changes.
        let seal = data.read_or_create("oauth-key", hub::random_token);
        let seal =
            Seal::new(&seal.map_err(|error| config::unwritable(&data.path("oauth-key"), &error))?);
        Ok(Self {
            clients: Clients(seal.clone()),
            grants: Grants::open(seal, data.clone()),
            site,
            admins: Account::default(),
            viewers: Account::default(),
            sessions,
            provider: Provider::default(),
            last_refusal: Mutex::default(),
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

    pub(crate) fn account_of(&self, role: Role) -> &Account {
        match role {
            Role::Admin => &self.admins,
            Role::Viewer => &self.viewers,
        }
    }

    pub fn admin_token(&self) -> &Secret {
        &self.token
    }

    pub(crate) fn visitor(
        &self,
        headers: &HeaderMap,
        settings: &Settings,
    ) -> Result<Visitor, Failure> {
        let team = self.sessions.team.get();
        let visitor = |sign_in, who| {
            let person = team.person(&who, settings)?;
            Some(Visitor {
                person,
                who,
                sign_in,
            })
        };
        let (visitor, refusal) = match bearer(headers) {
            Some(token) => (
                self.owner_of(token).and_then(|who| visitor(None, who)),
                Code::WrongToken,
            ),
            None => {
                let mut sign_ins = self.sign_ins(headers).into_iter();
                (
                    sign_ins.find_map(|(id, who)| visitor(Some(id), who)),
                    Code::SignInRequired,
                )
            }
        };
        visitor.ok_or_else(|| Failure::new(401, refusal))
    }

    /// Takes in what another console that shares the data folder has stored. It blocks.
    /// Someone who has been taken off the provider's list must sign in anew if they are put back.
    pub(crate) fn refresh(&self, settings: &Settings) {
        self.sessions.refresh();
        let team = self.sessions.team.get();
        let is_gone = |listed: &Listed| {
            matches!(listed.who, Who::Provided { .. })
                && team.person(&listed.who, settings).is_none()
        };
        if team.sign_ins.values().any(is_gone) {
            let _ = self
                .sessions
                .team
                .update(|team| team.sign_ins.retain(|_, listed| !is_gone(listed)));
        }
        self.grants.refresh();
    }

    /// Who is calling `/mcp` or `/metrics`. A cookie does not count there.
    pub fn identify(
        &self,
        path: &str,
        headers: &HeaderMap,
        settings: &Settings,
    ) -> Result<Principal, Failure> {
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
        let granted = self.grants.key_of(token, path, now_ms);
        let hash =
            granted.or_else(|| (!settings.keys.is_empty()).then(|| gateway::hash_key(token)));
        if let Some(key) = hash.and_then(|hash| Principal::of_hash(&hash, settings)) {
            if key.is_expired(settings) {
                return Err(Failure::new(401, Code::KeyExpired));
            }
            return Ok(key);
        }
        if !equal(token, self.token.expose()) {
            return Err(unknown());
        }
        Ok(Principal::Admin)
    }

    pub(super) fn owner_of(&self, token: &str) -> Option<Who> {
        if equal(token, self.token.expose()) {
            return Some(Who::AdminToken);
        }
        self.sessions.team.get().owner_of(token)
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers
        .get(AUTHORIZATION)?
        .as_bytes()
        .split_first_chunk::<7>()?;
    let token = str::from_utf8(token.trim_ascii()).ok()?;
    scheme.eq_ignore_ascii_case(b"bearer ").then_some(token)
}
