//! Finds a server's era, and agrees on a version.

mod read;

use std::time::Duration;

use http::HeaderMap;
use model::{Code, Message};
use net::Fault;
use protocol::{
    Era, ErrorCode, Json, LEGACY, MODERN, Method, Object, RpcError, headers, meta, notification,
    request,
};
use rmcp::model::{InitializeRequestParams, ProtocolVersion, ServerPeerInfo};
use tokio::sync::mpsc;
use tokio::time::timeout;

use self::read::{discover_result, initialize_result};
use crate::inbox::{HandshakeReply, Inbox, RequestError};
use crate::target::ClientInfo;
use crate::wire::{Outgoing, Wire};

/// A server that leaves the probe unanswered for this long is of the legacy era.
const LONGEST_PROBE: Duration = Duration::from_secs(10);

pub struct Handshake<'a> {
    wire: &'a Wire,
    inbox: &'a Inbox,
    client: &'a ClientInfo,
    replies: mpsc::Receiver<HandshakeReply>,
    next_id: u64,
}

impl<'a> Handshake<'a> {
    pub fn new(wire: &'a Wire, inbox: &'a Inbox, client: &'a ClientInfo) -> Self {
        Self {
            wire,
            inbox,
            client,
            replies: inbox.expect_handshake(),
            next_id: 0,
        }
    }

    /// Tries the era `first`. A server that turns out not to be modern is then asked to initialize.
    pub async fn run(mut self, first: Era, patience: Duration) -> Result<ServerPeerInfo, Message> {
        if first == Era::Modern {
            match timeout(patience.min(LONGEST_PROBE), self.probe()).await {
                Ok(probed) => {
                    if let Some(peer) = probed? {
                        return Ok(peer);
                    }
                }
                Err(_) => tracing::debug!("the probe got no answer"),
            }
        }
        self.initialize().await
    }

    /// Returns `None` for a legacy server.
    async fn probe(&mut self) -> Result<Option<ServerPeerInfo>, Message> {
        let mut answer = self.discover().await;
        // A server that refuses the version, and yet lists it as supported, is asked once more.
        if let Err(RequestError::Refused(error)) = &answer
            && error.code() == Some(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION)
            && supports_modern(error)
        {
            answer = self.discover().await;
        }
        match answer {
            Ok(result) => discover_result(&result).map_err(failed),
            Err(RequestError::Refused(error)) if is_modern_refusal(&error) => Err(refused(&error)),
            Err(RequestError::Refused(_)) => Ok(None),
            Err(RequestError::Failed(fault)) if fault.reason.code == Code::HttpStatus => Ok(None),
            Err(RequestError::Failed(fault)) => Err(fault.reason),
        }
    }

    async fn discover(&mut self) -> Result<Json, RequestError> {
        let capabilities = self.client.abilities.capabilities(Era::Modern);
        let mut own = Object::default();
        own.set(meta::VERSION, Json::of(MODERN));
        own.set(meta::CLIENT, Json::of(&self.client.implementation));
        own.set(meta::CAPABILITIES, Json::of(&capabilities));
        let params = Object::default().with("_meta", own.to_json());
        let mut mirrored = headers::mirrored(&Method::Discover, &params, &[]);
        mirrored.push((headers::VERSION, MODERN.to_owned()));
        self.ask(Method::Discover, &params, headers::encoded(mirrored))
            .await
    }

    async fn initialize(&mut self) -> Result<ServerPeerInfo, Message> {
        let capabilities = self.client.abilities.capabilities(Era::Legacy);
        let capabilities = serde_json::from_value(capabilities).map_err(failed)?;
        let mut params =
            InitializeRequestParams::new(capabilities, self.client.implementation.clone());
        params.protocol_version = ProtocolVersion::V_2025_11_25;
        let params = Json::of(&params).object().unwrap_or_default();

        let result = match self
            .ask(Method::Initialize, &params, HeaderMap::new())
            .await
        {
            Ok(result) => result,
            Err(RequestError::Refused(error)) => return Err(refused(&error)),
            Err(RequestError::Failed(fault)) => return Err(fault.reason),
        };
        let peer = initialize_result(&result).map_err(failed)?;
        let version = peer.protocol_version.as_str();
        if version != MODERN && !LEGACY.contains(&version) {
            return Err(failed(format!("unsupported protocol version {version}")));
        }
        if let Wire::Streamable(http) = self.wire {
            http.agree_on(version);
        }

        // This must arrive before the first request does.
        let initialized = notification(&Method::Initialized, &Object::default());
        if let Ok(Some(sending)) = self.wire.send(initialized.into()) {
            sending.await.map_err(failed)?;
        }
        Ok(peer)
    }

    async fn ask(
        &mut self,
        method: Method,
        params: &Object,
        headers: HeaderMap,
    ) -> Result<Json, RequestError> {
        let id = self.next_id;
        self.next_id += 1;
        tracing::debug!(%method, "handshake");
        let outgoing = Outgoing {
            body: request(&Json::of(&id), &method, params),
            id: Some(id),
            headers,
        };
        let _sending = self.wire.send(outgoing).map_err(RequestError::Failed)?;
        loop {
            let reply = tokio::select! {
                biased;
                Some(reply) = self.replies.recv() => reply,
                cause = self.inbox.closed() => {
                    return Err(RequestError::Failed(Fault::unsent(cause)));
                }
            };
            // A late answer to the probe is passed over.
            if reply.id.is_none_or(|answered| answered == id) {
                return reply.outcome;
            }
        }
    }
}

fn supports_modern(error: &RpcError) -> bool {
    let data = error.json().object().and_then(|error| error.object("data"));
    let supported = data.and_then(|data| data.parse::<Vec<ProtocolVersion>>("supported"));
    supported.is_some_and(|supported| supported.contains(&ProtocolVersion::V_2026_07_28))
}

/// Only a modern server sends these, so `initialize` would not help.
fn is_modern_refusal(error: &RpcError) -> bool {
    matches!(
        error.code(),
        Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY | ErrorCode::HEADER_MISMATCH)
    )
}

fn refused(error: &RpcError) -> Message {
    failed(error.message().unwrap_or_else(|| error.to_string()))
}

fn failed(cause: impl ToString) -> Message {
    Code::HandshakeFailed.with("cause", cause)
}
