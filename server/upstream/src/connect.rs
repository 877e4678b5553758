//! From a target to an open link with its lists, trying what else might work before giving up.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use budget::{Account, Held, Resource};
use model::{Code, Message, Transport};
use parking_lot::Mutex;
use process::Reaper;
use protocol::{Era, Incoming};
use tokio::sync::mpsc;

use crate::deadline::within;
use crate::handshake::{Handshake, PROBE_ALONE};
use crate::inbox::Inbox;
use crate::link::Link;
use crate::lists::{List, first_lists};
use crate::log::LogSink;
use crate::target::{ClientInfo, Target};
use crate::wire::Wire;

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
    /// These are in the order of `Kind::ALL`. Any but the tools may be missing as yet.
    pub lists: [Option<List>; 4],
    /// What the service sends that belongs to no call.
    pub unclaimed: mpsc::Receiver<Incoming>,
}

/// Takes what a server sends before its lists are read, such as a request for the roots.
pub type OnUnclaimed<'a> = &'a (dyn Fn(&Arc<Link>, Incoming) + Sync);

pub struct Connector {
    transport: Transport,
    client: ClientInfo,
    log: Arc<dyn LogSink>,
    account: Account,
    reaper: Option<Reaper>,
    /// The latest attempt's wire is kept, so that it can be closed even if the attempt is
    /// abandoned.
    wire: Mutex<Option<Arc<Wire>>>,
    /// What worked last time is tried first.
    worked: Mutex<Option<Way>>,
    is_modern_only: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Way {
    transport: Transport,
    /// The era to try first. The probe for the modern era kills some legacy servers.
    era: Era,
}

impl Connector {
    /// `transport` is the configured one, which is tried first.
    pub fn new(
        transport: Transport,
        client: ClientInfo,
        log: Arc<dyn LogSink>,
        account: Account,
        reaper: Option<Reaper>,
    ) -> Self {
        Self {
            transport,
            client,
            log,
            account,
            reaper,
            wire: Mutex::default(),
            worked: Mutex::default(),
            is_modern_only: AtomicBool::new(false),
        }
    }

    /// Makes the next attempt start with the era that the server had when it last connected.
    pub fn expect(&self, era: Era) {
        let transport = self.transport;
        *self.worked.lock() = Some(Way { transport, era });
    }

    /// Whether the server refused the legacy era, when that was tried first.
    pub fn is_modern_only(&self) -> bool {
        self.is_modern_only.load(Relaxed)
    }

    /// The steps share out `limit`, but it is the caller who enforces it.
    pub async fn connect(
        &self,
        target: &Target,
        limit: Duration,
        on_unclaimed: OnUnclaimed<'_>,
    ) -> Result<Connected, Message> {
        let limit = match target {
            Target::Remote(remote) => limit.min(remote.timeout),
            Target::Command(_) => limit,
        };
        let mut failures = Vec::new();
        for way in self.ways() {
            self.close().await;
            tracing::debug!(?way, "connecting");
            let cause = match self.attempt(target, way, limit, on_unclaimed).await {
                Ok(connected) => {
                    let era = connected.link.era;
                    tracing::debug!(?era, "connected");
                    *self.worked.lock() = Some(Way { era, ..way });
                    if !failures.is_empty() {
                        self.is_modern_only.store(era == Era::Modern, Relaxed);
                    }
                    return Ok(connected);
                }
                Err(cause) => cause,
            };
            tracing::debug!(?way, cause = ?cause.code, "could not connect");
            let another_may_work = ANOTHER_WAY_MAY_WORK.contains(&cause.code);
            failures.push(cause);
            if !another_may_work {
                break;
            }
        }
        *self.worked.lock() = None;
        Err(most_telling(failures, target))
    }

    pub async fn close(&self) {
        let wire = self.wire.lock().clone();
        if let Some(wire) = wire {
            wire.close().await;
        }
        *self.wire.lock() = None;
    }

    fn ways(&self) -> Vec<Way> {
        use Era::{Legacy, Modern};
        use Transport::{Sse, Stdio, StreamableHttp};
        let way = |transport, era| Way { transport, era };
        let mut ways = match self.transport {
            Stdio => vec![way(Stdio, Modern), way(Stdio, Legacy)],
            StreamableHttp => vec![
                way(StreamableHttp, Modern),
                way(StreamableHttp, Legacy),
                way(Sse, Legacy),
            ],
            Sse => vec![way(Sse, Legacy), way(StreamableHttp, Modern)],
        };
        let worked = *self.worked.lock();
        ways.sort_by_key(|way| Some(*way) != worked);
        ways
    }

    fn descriptors_for(&self, target: &Target) -> Result<Held, Message> {
        match target {
            // A process takes three pipes, and a handle by which its end is noticed.
            Target::Command(_) => self.account.take(Resource::Pipes, 4),
            // This is for the stream of notifications. Each message takes a socket besides.
            Target::Remote(_) => self.account.take(Resource::ServiceSockets, 1),
        }
    }

    async fn attempt(
        &self,
        target: &Target,
        way: Way,
        limit: Duration,
        on_unclaimed: OnUnclaimed<'_>,
    ) -> Result<Connected, Message> {
        let is_known = *self.worked.lock() == Some(way);
        let mut probe_alone = if is_known { limit / 2 } else { PROBE_ALONE };
        let (link, mut unclaimed) = loop {
            let descriptors = self.descriptors_for(target)?;
            let (inbox, unclaimed) =
                Inbox::new(self.log.clone(), self.account.clone(), descriptors);
            let wire =
                Wire::open(target, way.transport, inbox.clone(), self.reaper.clone()).await?;
            let wire = Arc::new(wire);
            *self.wire.lock() = Some(wire.clone());

            let mut handshake = Handshake::new(&wire, &inbox, &self.client);
            let running = handshake.run(way.era, probe_alone);
            let silent = |_| Code::CallTimeout.with("seconds", limit.as_secs_f64());
            let peer = match target {
                Target::Command(_) => running.await?,
                Target::Remote(_) => within(limit, running).await.map_err(silent)??,
            };
            if !handshake.has_missed_modern || probe_alone != PROBE_ALONE {
                let link = Link::new(wire, inbox, peer, way.transport, &self.client);
                break (Arc::new(link), unclaimed);
            }
            tracing::debug!("it speaks both eras, and is started again for the modern one");
            probe_alone = limit / 2;
            self.close().await;
        };
        let mut fetching = pin!(first_lists(&link, limit / 2));
        let lists = loop {
            tokio::select! {
                lists = &mut fetching => break lists?,
                Some(message) = unclaimed.recv() => on_unclaimed(&link, message),
            }
        };
        Ok(Connected {
            link: link.clone(),
            lists,
            unclaimed,
        })
    }
}

/// Picks, from the failures of the ways that were tried, the one that says what to change.
fn most_telling(mut failures: Vec<Message>, target: &Target) -> Message {
    // A way that got as far as the credentials was the right one. Otherwise the configured way
    // counts.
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
