//! A session's id holds all that the session needs, so any console with the same admin token can
//! revive it. The official clients never initialize again when their session is gone.
//!
//! An id is `RANDOM.VERSION.ABILITIES.SIGNATURE`. Ids that were given out must stay valid in later
//! releases, and so must the bits of [`Abilities`].

use hmac::{Hmac, KeyInit, Mac};
use model::Secret;
use protocol::{Abilities, Version};
use sha2::Sha256;

use crate::client::Client;

pub struct SessionIds(Hmac<Sha256>);

/// What a client said of itself in `initialize`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Greeting {
    pub version: Version,
    pub abilities: Abilities,
}

impl SessionIds {
    pub fn new(admin_token: &Secret) -> Self {
        let with_key = |key| Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
        let deriving: Hmac<Sha256> = with_key(admin_token.expose().as_bytes());
        let key = deriving
            .chain_update("agent sessions")
            .finalize()
            .into_bytes();
        Self(with_key(&key))
    }

    pub fn make(&self, client: &Client, greeting: Greeting) -> String {
        let version = greeting.version.as_str();
        let abilities = greeting.abilities.bits();
        let body = format!("{}.{version}.{abilities}", hub::random_token());
        let signature = self.signing(client, &body).finalize().into_bytes();
        format!("{body}.{}", hex::encode(signature))
    }

    /// Returns `None` unless the id was made for this very key and URL.
    pub fn read(&self, client: &Client, id: &str) -> Option<Greeting> {
        let (body, signature) = id.rsplit_once('.')?;
        let is_lower_case = !signature.bytes().any(|byte| byte.is_ascii_uppercase());
        let signature = hex::decode(signature).ok().filter(|_| is_lower_case)?;
        self.signing(client, body).verify_slice(&signature).ok()?;
        let mut parts = body.split('.').skip(1);
        Some(Greeting {
            version: Version::parse(parts.next()?)?,
            abilities: Abilities::from_bits_truncate(parts.next()?.parse().ok()?),
        })
    }

    fn signing(&self, client: &Client, body: &str) -> Hmac<Sha256> {
        let signed = format!("{}\n{body}", client.name());
        self.0.clone().chain_update(signed)
    }
}

/// Returns the part that no other id has.
pub fn random_part(id: &str) -> &str {
    id.split_once('.').map_or(id, |(random, _)| random)
}
