//! From a launch to an open link with its lists, trying what else might work before giving up.

use std::sync::Arc;
use std::time::Duration;

use model::{Code, Message, Transport};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::handshake::{Opening, handshake};
use crate::inbox::Inbox;
use crate::launch::{Launch, Remote, Target};
use crate::link::Link;
use crate::lists::Lists;
use crate::log::Log;
use crate::oauth::Grant;
use crate::protocol::Incoming;
use crate::wire::Wire;
use crate::{Service, Shared};

/// Failures that the wrong era or the wrong HTTP transport would cause.
const ANOTHER_WAY_MAY_WORK: [Code; 8] = [
    Code::Exited,
    Code::ClosedOutput,
    Code::HandshakeFailed,
    Code::NotMcp,
    Code::HttpStatus,
    Code::StreamEnded,
    Code::ConnectionLost,
    Code::SessionLost,
];

pub struct Connected {
    pub link: Arc<Link>,
    pub lists: Lists,
    /// What the service sends that belongs to no call.
    pub unclaimed: mpsc::Receiver<Incoming>,
}

pub struct Connector {
    pub launch: Arc<Launch>,
    log: Arc<Log>,
    shared: Arc<Shared>,
    grant: Arc<Grant>,
    /// The wire of the latest attempt, so that it can be closed even if the attempt is abandoned.
    wire: Mutex<Option<Arc<Wire>>>,
    /// What worked last time is tried first.
    worked: Mutex<Option<(Transport, bool)>>,
}

impl Connector {
    pub fn new(launch: Arc<Launch>, service: &Service) -> Self {
        let (log, shared) = (service.log.clone(), service.shared.clone());
        Self {
            launch,
            log,
            shared,
            grant: service.grant.clone(),
            wire: Mutex::default(),
            worked: Mutex::default(),
        }
    }

    /// `answer` takes the requests that a service makes before its lists are read.
    pub async fn connect(
        &self,
        limit: Duration,
        answer: &(dyn Fn(&Arc<Link>, Incoming) + Sync),
    ) -> Result<Connected, Message> {
        let first_line = self.log.last_number();
        let connected = timeout(limit, self.try_each_way(limit, answer))
            .await
            .unwrap_or_else(|_| {
                Err(Code::StartupTimeout
                    .with("seconds", limit.as_secs_f64())
                    .with("stderr", self.log.last_words(first_line)))
            });
        connected.map_err(|cause| self.log.cleaned(cause))
    }

    pub async fn close(&self) {
        let wire = self.wire.lock().clone();
        if let Some(wire) = wire {
            wire.close().await;
        }
        *self.wire.lock() = None;
    }

    async fn try_each_way(
        &self,
        limit: Duration,
        answer: &(dyn Fn(&Arc<Link>, Incoming) + Sync),
    ) -> Result<Connected, Message> {
        let mut secrets = Vec::new();
        let target = self.launch.resolve(&mut secrets);
        self.log.add_secrets(&secrets);
        let mut target = target?;
        if let Target::Remote(remote) = &mut target {
            if (self.shared.options.is_own_url)(remote.url.as_str()) {
                return Err(Code::UrlIsConsole.into());
            }
            remote.grant = (!remote.headers.contains_key(http::header::AUTHORIZATION))
                .then(|| self.grant.clone());
        }
        self.grant.bind(
            if let Target::Remote(remote @ Remote { grant: Some(_), .. }) = &target {
                Some(&remote.url)
            } else {
                None
            },
        );

        let mut failures = Vec::new();
        for (transport, probe) in self.ways() {
            let limit = if let Target::Remote(remote) = &target {
                limit.min(remote.timeout)
            } else {
                limit
            };
            let opening = if probe {
                Opening::Probe(limit / 2)
            } else {
                Opening::Legacy
            };
            self.close().await;
            let cause = match self
                .attempt(&target, transport, opening, limit, answer)
                .await
            {
                Ok(connected) => {
                    *self.worked.lock() = Some((transport, connected.link.modern));
                    return Ok(connected);
                }
                Err(cause) => cause,
            };
            let another_may_work = ANOTHER_WAY_MAY_WORK.contains(&cause.code);
            failures.push(cause);
            if !another_may_work {
                break;
            }
        }
        *self.worked.lock() = None;
        Err(most_telling(failures, &target))
    }

    /// Each transport to try, and whether to probe for the modern era: the probe kills some legacy servers.
    fn ways(&self) -> Vec<(Transport, bool)> {
        use Transport::{Sse, Stdio, StreamableHttp};
        let mut ways = match self.launch.transport() {
            Stdio => vec![(Stdio, true), (Stdio, false)],
            StreamableHttp => vec![
                (StreamableHttp, true),
                (StreamableHttp, false),
                (Sse, false),
            ],
            Sse => vec![(Sse, false), (StreamableHttp, true)],
        };
        ways.sort_by_key(|way| Some(*way) != *self.worked.lock());
        ways
    }

    async fn attempt(
        &self,
        target: &Target,
        transport: Transport,
        opening: Opening,
        limit: Duration,
        answer: &(dyn Fn(&Arc<Link>, Incoming) + Sync),
    ) -> Result<Connected, Message> {
        let (inbox, mut unclaimed) = Inbox::new(self.log.clone());
        let wire = Arc::new(
            Wire::open(
                target,
                transport,
                inbox.clone(),
                self.shared.options.reaper.clone(),
            )
            .await?,
        );
        *self.wire.lock() = Some(wire.clone());
        let handshake = handshake(&wire, &inbox, &self.launch, opening);
        let peer = match target {
            Target::Command(_) => handshake.await?,
            Target::Remote(_) => timeout(limit, handshake)
                .await
                .map_err(|_| Code::CallTimeout.with("seconds", limit.as_secs_f64()))??,
        };
        let link = Arc::new(Link::new(wire, inbox, peer, transport, &self.launch));
        let lists = {
            let mut lists = std::pin::pin!(Lists::fetch(&link, limit / 2));
            loop {
                tokio::select! {
                    lists = &mut lists => break lists?,
                    Some(message) = unclaimed.recv() => answer(&link, message),
                }
            }
        };
        Ok(Connected {
            link,
            lists,
            unclaimed,
        })
    }
}

/// Of the failures of each way that was tried, the one that says what to change.
fn most_telling(mut failures: Vec<Message>, target: &Target) -> Message {
    // A way that got as far as the credentials was the right one. Otherwise the configured way counts.
    let denied = failures
        .iter()
        .position(|failure| matches!(failure.code, Code::HttpDenied | Code::SignInNeeded));
    let failure = failures.swap_remove(denied.unwrap_or(0));
    match target {
        // There never was a connection to lose: whatever listens there does not speak HTTP.
        Target::Remote(remote) if failure.code == Code::ConnectionLost => Message {
            code: Code::Unreachable,
            ..failure
        }
        .with("host", net::host_and_port(&remote.url)),
        _ => failure,
    }
}
