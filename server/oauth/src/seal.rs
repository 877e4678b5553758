//! Signs what the console hands out, so that it need not remember it.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

#[derive(Clone)]
pub struct Seal(Hmac<Sha256>);

impl Seal {
    pub fn new(key: &str) -> Self {
        Self(Hmac::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length"))
    }

    /// Returns `PURPOSE_TEXT.SIGNATURE`. What is signed for one purpose is no good for another.
    pub(crate) fn close(&self, purpose: &str, text: &str) -> String {
        let signed = format!("{purpose}_{text}");
        let signature = self.0.clone().chain_update(&signed).finalize().into_bytes();
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
    }

    pub(crate) fn open<'s>(&self, purpose: &str, sealed: &'s str) -> Option<&'s str> {
        let (signed, signature) = sealed.rsplit_once('.')?;
        let text = signed.strip_prefix(purpose)?.strip_prefix('_')?;
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
        self.0
            .clone()
            .chain_update(signed)
            .verify_slice(&signature)
            .ok()?;
        Some(text)
    }
}
