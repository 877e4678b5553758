//! One JSON-RPC request, and who sent it.

use budget::Account;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue};
use model::Code;
use protocol::{ErrorCode, Incoming, Json, LEGACY, Method, Object, RpcError, headers, meta};

use crate::client::Client;

/// This is the limit for a message that is neither a call nor an answer, such as `initialize`.
const MOST_PLAIN_MIB: usize = 1;
const MOST_ID_BYTES: usize = 1 << 10;

pub struct Request<'h> {
    pub client: Client,
    pub account: &'h Account,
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

pub fn read_message(text: &Bytes) -> Result<Incoming, RpcError> {
    let message = Incoming::parse(text)?;
    let invalid = |reason: String| Err(RpcError::new(ErrorCode::INVALID_REQUEST, &reason));
    let may_be_large = match &message {
        Incoming::Request { id, .. } if id.as_bytes().len() > MOST_ID_BYTES => {
            return invalid(format!("An id is limited to {MOST_ID_BYTES} bytes."));
        }
        Incoming::Request { method, .. } => method.is_relayed(),
        Incoming::Notification { .. } => false,
        Incoming::Reply { .. } => true,
    };
    if !may_be_large && text.len() > MOST_PLAIN_MIB << 20 {
        return invalid(
            Code::MessageTooLarge
                .with("most", MOST_PLAIN_MIB)
                .to_string(),
        );
    }
    Ok(message)
}
