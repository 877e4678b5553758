//! A message on its way to a server.

use bytes::Bytes;
use http::HeaderMap;

pub struct Outgoing {
    pub body: Bytes,
    /// A request has an id, under which its failure is reported to the inbox.
    pub id: Option<u64>,
    /// Only streamable HTTP sends these.
    pub headers: HeaderMap,
}

impl From<Bytes> for Outgoing {
    fn from(body: Bytes) -> Self {
        Self {
            body,
            id: None,
            headers: HeaderMap::new(),
        }
    }
}
