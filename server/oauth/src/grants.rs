//! What admins have consented to, and the codes and tokens that stand for it.
//!
//! Each of those is a grant's id and a number, signed. An access token's number is its expiry. A code's
//! is 0, and each refresh token's is one more than the last, so only that count is stored.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use config::{DataFolder, Kept};
use indexmap::IndexMap;
use model::api::OauthState;
use model::{Message, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use crate::client::Clients;
use crate::refusal::Refusal;
use crate::request::{Request, endpoint_of};
use crate::seal::Seal;

const CODE: &str = "code";
const ACCESS: &str = "mcpo";
const REFRESH: &str = "mcpr";

const CODE_MS: u64 = 5 * 60_000;
const USUAL_ACCESS_SECONDS: usize = 15 * 60;

/// A client that sends several requests at once refreshes once for each. That is no theft.
const RACE_MS: u64 = 10_000;

pub struct Grants {
    seal: Seal,
    stored: Kept<IndexMap<String, Grant>>,
}

#[derive(Serialize, Deserialize)]
struct Grant {
    key_sha256: String,
    client_id: String,
    endpoint: String,
    redirect_uri: String,
    challenge: String,
    /// The number of the code or refresh token that is good now.
    turn: u64,
    turn_began: u64,
    /// Its key stays, and is shown as having no client.
    is_ended: bool,
}

/// The body of a request to the token endpoint.
#[derive(Default)]
pub struct TokenRequest(IndexMap<String, String>);

impl TokenRequest {
    pub fn read(form: &[u8], authorization: Option<&str>) -> Self {
        let mut fields: IndexMap<_, _> = form_urlencoded::parse(form).into_owned().collect();
        let basic = authorization
            .and_then(|value| BASE64_STANDARD.decode(value.strip_prefix("Basic ")?).ok());
        let basic = String::from_utf8(basic.unwrap_or_default()).unwrap_or_default();
        // Both halves are themselves encoded as in a form.
        if let Some((id, secret)) = basic.rsplit_once(':') {
            let pair = format!("client_id={id}&client_secret={secret}");
            fields.extend(form_urlencoded::parse(pair.as_bytes()).into_owned());
        }
        Self(fields)
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

impl Grants {
    pub fn open(seal: Seal, data: DataFolder) -> Self {
        Self {
            seal,
            stored: Kept::open(data, "grants.json"),
        }
    }

    /// Takes in what another console that shares the data folder has stored. It blocks.
    pub fn refresh(&self) {
        self.stored.refresh();
    }

    /// Returns where the browser goes with the code. It blocks.
    pub fn grant(
        &self,
        request: &Request,
        key_sha256: &str,
        settings: &Settings,
        now: u64,
    ) -> Result<String, Message> {
        let id = &key_sha256[..16];
        let grant = Grant {
            key_sha256: key_sha256.to_owned(),
            client_id: request.client_id.clone(),
            endpoint: request.endpoint.clone(),
            redirect_uri: request.redirect_uri.clone(),
            challenge: request.challenge.clone(),
            turn: 0,
            turn_began: now,
            is_ended: false,
        };
        self.stored.update(|all| {
            all.retain(|_, other| other.key_name(settings).is_some());
            all.insert(id.to_owned(), grant);
        })?;
        Ok(request.answer("code", &self.token(CODE, id, 0)))
    }

    /// Returns the hash of the key that an access token stands for at this path.
    pub fn key_of(&self, token: &str, path: &str, now: impl FnOnce() -> u64) -> Option<String> {
        let (id, expiry) = self.read_token(ACCESS, token)?;
        let all = self.stored.get();
        let grant = all.get(id).filter(|grant| !grant.is_ended)?;
        let below = path.strip_prefix(&grant.endpoint)?;
        let is_covered = below.is_empty() || below.starts_with('/');
        (is_covered && now() < expiry).then(|| grant.key_sha256.clone())
    }

    /// Trades a code or a refresh token for new tokens. It blocks.
    pub fn exchange(
        &self,
        request: &TokenRequest,
        base: &str,
        settings: &Settings,
        now: u64,
    ) -> Result<Value, Refusal> {
        let (purpose, given) = match request.get("grant_type") {
            "authorization_code" => (CODE, request.get("code")),
            "refresh_token" => (REFRESH, request.get("refresh_token")),
            _ => {
                return Err(Refusal::new(
                    "unsupported_grant_type",
                    "Use authorization_code or refresh_token.",
                ));
            }
        };
        Clients(self.seal.clone())
            .authenticate(request.get("client_id"), request.get("client_secret"))?;
        let (id, turn) = self
            .read_token(purpose, given)
            .ok_or_else(|| invalid("It was not issued here."))?;
        let take_turn = |all: &mut IndexMap<String, Grant>| {
            let grant = all
                .get_mut(id)
                .filter(|grant| !grant.is_ended)
                .ok_or_else(|| invalid("It has been revoked."))?;
            let key = grant
                .key_name(settings)
                .ok_or_else(|| invalid("Its key has been revoked."))?;
            if settings.keys[key].expires_at.is_some_and(|at| at <= now) {
                return Err(invalid("Its key has expired."));
            }
            grant.check(request, turn, base, now)?;
            if grant.take_turn(turn, now) {
                return Ok(grant.turn);
            }
            // One of the two who had it is a thief, and nothing tells which.
            grant.is_ended = true;
            let mut refusal =
                invalid("It has been used before, so all tokens of this grant are revoked.");
            refusal.stolen_from = Some(key.to_owned());
            Err(refusal)
        };
        let next = self
            .stored
            .update(take_turn)
            .map_err(Refusal::of_storage)??;

        let seconds = settings
            .gateway
            .access_token_seconds
            .unwrap_or(USUAL_ACCESS_SECONDS) as u64;
        // A client counts from when the answer arrives, and some do not refresh after a 401.
        let expiry = now + seconds * 1000 + (seconds * 20).max(500);
        Ok(json!({
            "token_type": "Bearer",
            "access_token": self.token(ACCESS, id, expiry),
            "expires_in": seconds,
            "refresh_token": self.token(REFRESH, id, next),
        }))
    }

    /// Ends the grant that a token belongs to. An unknown token is no error (RFC 7009). It blocks.
    pub fn revoke(&self, request: &TokenRequest) -> Result<Value, Refusal> {
        let token = request.get("token");
        if let Some((id, _)) = self
            .read_token(REFRESH, token)
            .or(self.read_token(ACCESS, token))
        {
            let end = |all: &mut IndexMap<String, Grant>| {
                all.get_mut(id).map(|grant| grant.is_ended = true)
            };
            self.stored.update(end).map_err(Refusal::of_storage)?;
        }
        Ok(json!({}))
    }

    /// `fingerprint` is the start of a key's hash.
    pub fn state_of(&self, fingerprint: &str) -> OauthState {
        let all = self.stored.get();
        match all
            .values()
            .find(|grant| !fingerprint.is_empty() && grant.key_sha256.starts_with(fingerprint))
        {
            Some(grant) if grant.is_ended => OauthState::Ended,
            Some(_) => OauthState::Granted,
            None => OauthState::None,
        }
    }

    fn token(&self, purpose: &str, id: &str, number: u64) -> String {
        self.seal.close(purpose, &format!("{id}.{number}"))
    }

    fn read_token<'t>(&self, purpose: &str, token: &'t str) -> Option<(&'t str, u64)> {
        let (id, number) = self.seal.open(purpose, token)?.split_once('.')?;
        Some((id, number.parse().ok()?))
    }
}

impl Grant {
    fn key_name<'s>(&self, settings: &'s Settings) -> Option<&'s str> {
        let (name, _) = settings
            .keys
            .iter()
            .find(|(_, key)| key.sha256 == self.key_sha256)?;
        Some(name)
    }

    fn check(
        &self,
        request: &TokenRequest,
        turn: u64,
        base: &str,
        now: u64,
    ) -> Result<(), Refusal> {
        if request.get("client_id") != self.client_id {
            return Err(invalid("It was issued to another client."));
        }
        let resource = request.get("resource");
        if !resource.is_empty() && endpoint_of(resource, base).as_ref() != Ok(&self.endpoint) {
            return Err(Refusal::new(
                "invalid_target",
                "It was issued for another resource.",
            ));
        }
        if turn > 0 {
            return Ok(());
        }
        if BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(request.get("code_verifier")))
            != self.challenge
        {
            return Err(invalid("The code_verifier is wrong."));
        }
        if !["", &self.redirect_uri].contains(&request.get("redirect_uri")) {
            return Err(invalid(
                "The redirect_uri is not the one that was authorised.",
            ));
        }
        if self.turn == 0 && now > self.turn_began + CODE_MS {
            return Err(invalid("The code has expired."));
        }
        Ok(())
    }

    /// Returns false if that turn is over.
    fn take_turn(&mut self, turn: u64, now: u64) -> bool {
        if turn == self.turn {
            self.turn += 1;
            self.turn_began = now;
            return true;
        }
        turn > 0 && turn + 1 == self.turn && now < self.turn_began + RACE_MS
    }
}

fn invalid(description: &str) -> Refusal {
    Refusal::new("invalid_grant", description)
}

#[cfg(test)]
mod tests {
    use model::ClientKey;

    use super::*;

    const CLIENT: &str = "https://client.example/about";

    #[test]
    fn codes_and_tokens_run_out_and_a_late_second_use_ends_them_all() {
        let folder = tempfile::TempDir::new().unwrap();
        let grants = Grants::open(Seal::new("key"), DataFolder::open(folder.path()).unwrap());
        let mut settings = Settings::default();
        settings.keys.insert(
            "k".into(),
            ClientKey {
                sha256: "hash".into(),
                ..ClientKey::default()
            },
        );
        let grant = Grant {
            key_sha256: "hash".into(),
            client_id: CLIENT.into(),
            endpoint: "/mcp".into(),
            redirect_uri: String::new(),
            challenge: BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest("v")),
            turn: 0,
            turn_began: 0,
            is_ended: false,
        };
        grants
            .stored
            .update(|all| all.insert("g".into(), grant))
            .unwrap();
        let exchange = |form: String, now| {
            let request = TokenRequest::read(format!("client_id={CLIENT}&{form}").as_bytes(), None);
            grants.exchange(&request, "", &settings, now)
        };
        let code = format!(
            "grant_type=authorization_code&code_verifier=v&code={}",
            grants.token(CODE, "g", 0)
        );
        assert_eq!(
            exchange(code.clone(), CODE_MS + 1).unwrap_err().error,
            "invalid_grant"
        );
        let first = exchange(code, 1).unwrap();
        let opens = |tokens: &Value, now| {
            grants
                .key_of(tokens["access_token"].as_str().unwrap(), "/mcp", || now)
                .is_some()
        };
        assert!(opens(&first, 900_000) && !opens(&first, 960_000));

        let refresh = format!(
            "grant_type=refresh_token&refresh_token={}",
            first["refresh_token"].as_str().unwrap()
        );
        let second = exchange(refresh.clone(), 2).unwrap();
        assert_ne!(second["refresh_token"], first["refresh_token"]);
        assert_eq!(
            exchange(refresh.clone(), 3).unwrap()["refresh_token"],
            second["refresh_token"]
        );
        assert_eq!(
            exchange(refresh, 2 + RACE_MS)
                .unwrap_err()
                .stolen_from
                .unwrap(),
            "k"
        );
        assert!(!opens(&second, 3 + RACE_MS));
    }
}
