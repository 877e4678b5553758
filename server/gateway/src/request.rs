//! One JSON-RPC request, and who sent it.

use http::{HeaderMap, HeaderValue};
use protocol::{Json, LEGACY, Method, Object, headers, meta};

use crate::client::Client;

pub struct Request<'h> {
    pub client: Client,
    pub headers: &'h HeaderMap,
    pub id: Json,
    pub method: Method,
    pub params: Object,
}

impl Request<'_> {
    /// Returns the `_meta` of a modern request, which names a version there, or names one that has
    /// no handshake in its header.
    pub fn modern_meta(&self) -> Option<Object> {
        let own = self.params.object("_meta").unwrap_or_default();
        let is_modern = |version: &HeaderValue| LEGACY.iter().all(|legacy| version != legacy);
        let sent = self.headers.get(headers::VERSION);
        let by_header = self.method != Method::Initialize && sent.is_some_and(is_modern);
        (by_header || own.get(meta::VERSION).is_some()).then_some(own)
    }
}
