//! Lets rmcp find a service's era and agree on a version, over our own wire.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use model::{Code, Message};
use parking_lot::Mutex;
use rmcp::RoleClient;
use rmcp::model::{
    ClientConfig, ClientJsonRpcMessage, ErrorCode, ProtocolVersion, ServerJsonRpcMessage,
    ServerPeerInfo,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, serve_client_with_lifecycle};
use rmcp::transport::Transport;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::inbox::Inbox;
use crate::launch::Launch;
use crate::protocol::{Incoming, Json, LEGACY, MODERN, headers, meta, reply, rpc_error};
use crate::wire::{Outgoing, Sending, Wire};
use net::Fault;

const PROBE: &str = "server/discover";

#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    /// Try the modern era, and take silence for this long to mean legacy.
    Probe(Duration),
    Legacy,
}

pub async fn handshake(
    wire: &Arc<Wire>,
    inbox: &Arc<Inbox>,
    launch: &Launch,
    opening: Opening,
) -> Result<ServerPeerInfo, Message> {
    let version = |name| {
        serde_json::from_value::<ProtocolVersion>(json!(name)).expect("any text is a version")
    };
    let info = json!({
        "protocolVersion": LEGACY[0],
        "capabilities": launch.abilities.capabilities(false),
        "clientInfo": {"name": launch.client_name, "version": launch.client_version},
    });
    let info: ClientConfig =
        serde_json::from_value(info).expect("this is the shape of an initialize request");
    let lifecycle = match opening {
        Opening::Legacy => ClientLifecycleMode::Initialize,
        Opening::Probe(_) => ClientLifecycleMode::Auto {
            preferred_versions: vec![version(MODERN)],
            legacy_version: Some(version(LEGACY[0])),
        },
    };
    let failure = Arc::new(Mutex::new(None));
    let (wire, replies) = (wire.clone(), inbox.expect_handshake());
    let adapter = Adapter {
        wire,
        inbox: inbox.clone(),
        replies,
        opening,
        asked: None,
        failure: failure.clone(),
    };

    // The running service is dropped: from here on, messages are relayed undecoded.
    match serve_client_with_lifecycle(info, adapter, lifecycle).await {
        Ok(running) => running
            .peer_info()
            .map(|info| (*info).clone())
            .ok_or_else(|| Code::StreamEnded.into()),
        Err(error) => Err(failure
            .lock()
            .take()
            .unwrap_or_else(|| Code::HandshakeFailed.with("cause", cause(&error)))),
    }
}

fn cause(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => cause(fallback),
        ClientInitializeError::JsonRpcError(error) => error.message.to_string(),
        other => other.to_string(),
    }
}

struct Adapter {
    wire: Arc<Wire>,
    inbox: Arc<Inbox>,
    replies: mpsc::Receiver<Result<Bytes, Fault>>,
    opening: Opening,
    asked: Option<Asked>,
    /// Why the wire failed, which rmcp would only call "closed".
    failure: Arc<Mutex<Option<Message>>>,
}

struct Asked {
    id: Json,
    is_probe: bool,
    _sending: Sending,
}

impl Adapter {
    fn start(&mut self, body: Bytes) -> Sending {
        let mut outgoing = Outgoing::from(body);
        let Ok(Incoming::Request { id, method, params }) = Incoming::parse(&outgoing.body) else {
            return self.wire.send(outgoing).ok().flatten();
        };
        outgoing.id = id.parse();
        if let Some(version) = params
            .object("_meta")
            .and_then(|found| found.text(meta::VERSION))
        {
            let mirrored = headers::mirrored(&method, &params, &[]);
            outgoing.headers =
                headers::encoded([mirrored, vec![(headers::VERSION, version)]].concat());
        }
        self.asked = Some(Asked {
            id,
            is_probe: method == PROBE,
            _sending: self.wire.send(outgoing).ok().flatten(),
        });
        None
    }

    async fn reply(&mut self) -> Result<Bytes, Message> {
        let Some(Asked { id, is_probe, .. }) = &self.asked else {
            return Err(self.inbox.closed().await);
        };
        let is_legacy = || {
            reply(
                id,
                &Err(rpc_error(
                    ErrorCode::METHOD_NOT_FOUND,
                    "no answer to the probe",
                )),
            )
        };
        let patience = if let (Opening::Probe(patience), true) = (self.opening, is_probe) {
            patience
        } else {
            Duration::MAX
        };
        loop {
            let text = tokio::select! {
                biased;
                Some(event) = self.replies.recv() => match event {
                    Ok(text) => text,
                    Err(fault) if *is_probe && fault.reason.code == Code::HttpStatus => return Ok(is_legacy()),
                    Err(fault) => return Err(fault.reason),
                },
                cause = self.inbox.closed() => return Err(cause),
                () = sleep(patience) => return Ok(is_legacy()),
            };
            // A late answer to the probe is passed over.
            if let Ok(Incoming::Reply {
                id: answered,
                outcome,
            }) = Incoming::parse(&text)
                && (answered == *id || answered == Json::NULL)
            {
                let result = outcome
                    .as_ref()
                    .ok()
                    .and_then(Json::object)
                    .unwrap_or_default();
                if let (Wire::Streamable(http), Some(version)) =
                    (&*self.wire, result.text("protocolVersion"))
                {
                    http.agree_on(&version);
                }
                // Some legacy servers answer any unknown method with an empty result.
                let is_hollow =
                    *is_probe && outcome.is_ok() && result.get("supportedVersions").is_none();
                return Ok(if is_hollow {
                    is_legacy()
                } else {
                    reply(id, &outcome)
                });
            }
        }
    }
}

impl Transport<RoleClient> for Adapter {
    type Error = std::io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let sending = serde_json::to_vec(&message).map(|body| self.start(body.into()));
        async move {
            // `notifications/initialized` must arrive before the first request does.
            if let Some(sending) = sending? {
                sending.await?;
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let decoded = self.reply().await.and_then(|text| {
            serde_json::from_slice(&text)
                .map_err(|error| Code::HandshakeFailed.with("cause", error))
        });
        self.asked = None;
        decoded
            .map_err(|cause| *self.failure.lock() = Some(cause))
            .ok()
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
