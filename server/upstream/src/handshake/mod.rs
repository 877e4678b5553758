//! Finds a server's era, and agrees on a version.

mod read;

use std::time::Duration;

use http::HeaderMap;
use model::{Code, Message};
use net::Fault;
use protocol::{
    Era, ErrorCode, Json, MODERN, Method, Object, RpcError, Version, headers, meta, notification,
    request,
};
use rmcp::model::{InitializeRequestParams, ProtocolVersion, ServerPeerInfo};
use tokio::sync::mpsc;
use tokio::time::timeout;

use self::read::{discover_result, initialize_result};
use crate::inbox::{HandshakeReply, Inbox, RequestError};
use crate::target::ClientInfo;
use crate::wire::{Outgoing, Sending, Wire};

/// Some legacy servers ignore the probe, so after this long it is followed by `initialize`.
pub const PROBE_ALONE: Duration = Duration::from_secs(1);

/// A server that refuses `initialize` has this long to answer the probe after all.
const LONGEST_PROBE: Duration = Duration::from_secs(10);

pub struct Handshake<'a> {
    wire: &'a Wire,
    inbox: &'a Inbox,
    client: &'a ClientInfo,
    replies: mpsc::Receiver<HandshakeReply>,
    /// The requests so far. Each one's id is its position.
    sent: Vec<Sending>,
    /// The server answered the probe late, and by then `initialize` had made it a legacy one.
    pub has_missed_modern: bool,
}

impl<'a> Handshake<'a> {
    pub fn new(wire: &'a Wire, inbox: &'a Inbox, client: &'a ClientInfo) -> Self {
        Self {
            wire,
            inbox,
            client,
            replies: inbox.expect_handshake(),
            sent: Vec::new(),
            has_missed_modern: false,
        }
    }

    /// Tries the era `first`. A server that turns out not to be modern is then asked to initialize.
    /// `probe_alone` is how long the probe is waited for before `initialize` follows it.
    pub async fn run(
        &mut self,
        first: Era,
        probe_alone: Duration,
    ) -> Result<ServerPeerInfo, Message> {
        if first == Era::Modern {
            let Ok(probed) = timeout(probe_alone, self.probe()).await else {
                tracing::debug!("the probe has no answer yet");
                return self.initialize_beside_probe().await;
            };
            if let Some(peer) = probed? {
                return Ok(peer);
            }
        }
        let id = self.send_initialize()?;
        let outcome = self.reply_to(id).await;
        self.finish_initialize(outcome).await
    }

    /// A server that ignores the probe looks like one that is slow to start, so either answer may
    /// come. A process that speaks both eras may read both, and then `initialize` decides.
    async fn initialize_beside_probe(&mut self) -> Result<ServerPeerInfo, Message> {
        let id = self.send_initialize()?;
        let mut probed = None;
        let mut refusal = None;
        let mut patience = Duration::MAX;
        while let Ok(reply) = timeout(patience, self.next_reply()).await {
            let reply = reply?;
            if reply.id != Some(id) && probed.is_none() {
                let result = reply.outcome.unwrap_or(Json::NULL);
                let peer = discover_result(&result).map_err(failed)?;
                if peer.is_some() {
                    patience = match self.wire {
                        Wire::Stdio(_) => PROBE_ALONE,
                        _ => Duration::ZERO,
                    };
                }
                probed = Some(peer);
            } else if reply.outcome.is_ok() {
                self.has_missed_modern = matches!(probed, Some(Some(_)));
                return self.finish_initialize(reply.outcome).await;
            } else {
                refusal = Some(reply.outcome);
                patience = LONGEST_PROBE;
            }
            if probed.is_some() && refusal.is_some() {
                break;
            }
        }
        match (probed.flatten(), refusal) {
            (Some(peer), _) => Ok(peer),
            (None, Some(refusal)) => self.finish_initialize(refusal).await,
            (None, None) => unreachable!("only one of the two limits the wait"),
        }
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
        let id = self.send(&Method::Discover, &params, headers::encoded(mirrored));
        self.reply_to(id.map_err(RequestError::Failed)?).await
    }

    fn send_initialize(&mut self) -> Result<u64, Message> {
        let capabilities = self.client.abilities.capabilities(Era::Legacy);
        let capabilities = serde_json::from_value(capabilities).map_err(failed)?;
        let mut params =
            InitializeRequestParams::new(capabilities, self.client.implementation.clone());
        params.protocol_version = ProtocolVersion::V_2025_11_25;
        let params = Json::of(&params).object().unwrap_or_default();
        let sent = self.send(&Method::Initialize, &params, HeaderMap::new());
        sent.map_err(|fault| fault.reason)
    }

    async fn finish_initialize(
        &self,
        outcome: Result<Json, RequestError>,
    ) -> Result<ServerPeerInfo, Message> {
        let result = match outcome {
            Ok(result) => result,
            Err(RequestError::Refused(error)) => return Err(refused(&error)),
            Err(RequestError::Failed(fault)) => return Err(fault.reason),
        };
        let peer = initialize_result(&result).map_err(failed)?;
        let version = peer.protocol_version.as_str();
        if Version::parse(version).is_none() {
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

    fn send(&mut self, method: &Method, params: &Object, headers: HeaderMap) -> Result<u64, Fault> {
        let id = self.sent.len() as u64;
        tracing::debug!(%method, "handshake");
        let outgoing = Outgoing {
            body: request(&Json::of(&id), method, params),
            id: Some(id),
            headers,
        };
        self.sent.push(self.wire.send(outgoing)?);
        Ok(id)
    }

    async fn reply_to(&mut self, id: u64) -> Result<Json, RequestError> {
        loop {
            let reply = self.next_reply().await;
            let reply = reply.map_err(|cause| RequestError::Failed(Fault::unsent(cause)))?;
            if reply.id.is_none_or(|answered| answered == id) {
                return reply.outcome;
            }
        }
    }

    /// Fails with the reason why the connection has closed.
    async fn next_reply(&mut self) -> Result<HandshakeReply, Message> {
        tokio::select! {
            biased;
            Some(reply) = self.replies.recv() => Ok(reply),
            cause = self.inbox.closed() => Err(cause),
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
