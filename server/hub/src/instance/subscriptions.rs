//! Keeps a service announcing changes to its lists, and to the resources that some client wants.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::Code;
use parking_lot::Mutex;
use protocol::{Era, Incoming, Json, Method, Object};
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use upstream::{Call, Link, LogSink, Origin, RequestError};

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Subscriptions {
    /// This counts the clients that want each URI.
    wanted: Mutex<BTreeMap<String, usize>>,
    changed: Notify,
    /// The service has been told of these.
    told: watch::Sender<BTreeSet<String>>,
}

impl Subscriptions {
    pub fn add(&self, uri: &str) {
        *self.wanted.lock().entry(uri.to_owned()).or_default() += 1;
        self.changed.notify_one();
    }

    pub fn remove(&self, uri: &str) {
        let mut wanted = self.wanted.lock();
        match wanted.get_mut(uri) {
            Some(count @ 2..) => *count -= 1,
            _ => {
                wanted.remove(uri);
            }
        }
        self.changed.notify_one();
    }

    /// Waits, for a while, until the service knows of this URI.
    pub async fn until_told(&self, uri: &str) {
        let mut told = self.told.subscribe();
        let _ = timeout(PATIENCE, told.wait_for(|told| told.contains(uri))).await;
    }

    pub(super) async fn follow(&self, link: &Arc<Link>, log: &dyn LogSink) -> Infallible {
        self.told.send_replace(BTreeSet::new());
        match link.era {
            Era::Modern => self.follow_modern(link).await,
            Era::Legacy => tokio::join!(link.follow_stream(), self.follow_legacy(link, log)).1,
        }
    }

    fn uris(&self) -> BTreeSet<String> {
        self.wanted.lock().keys().cloned().collect()
    }

    async fn follow_legacy(&self, link: &Arc<Link>, log: &dyn LogSink) -> Infallible {
        loop {
            let told = self.told.borrow().clone();
            let wanted = self.uris();
            for uri in told.symmetric_difference(&wanted) {
                let method = if wanted.contains(uri) {
                    Method::Subscribe
                } else {
                    Method::Unsubscribe
                };
                let params = Object::default().with("uri", Json::of(uri));
                if let Err(RequestError::Refused(error)) =
                    link.ask(&method, &params, PATIENCE).await
                {
                    let note = Code::LogRequestFailed.with("request", format!("{method} {uri}"));
                    log.note(note.with("cause", error));
                }
            }
            self.told.send_replace(wanted);
            self.changed.notified().await;
        }
    }

    async fn follow_modern(&self, link: &Arc<Link>) -> Infallible {
        // The old stream stays open until the new one is acknowledged, so that nothing is missed.
        let mut previous: Option<Call> = None;
        loop {
            let uris = self.uris();
            let wanted = json!({
                "toolsListChanged": true,
                "promptsListChanged": true,
                "resourcesListChanged": true,
                "resourceSubscriptions": uris,
            });
            let params = Object::default().with("notifications", Json::of(&wanted));
            let Ok(mut call) = link
                .start(&Method::Listen, &params, Origin::default())
                .await
            else {
                sleep(PATIENCE).await;
                continue;
            };
            let first = timeout(PATIENCE, call.next()).await;
            drop(previous.take());
            self.told.send_replace(uris.clone());
            let changed = async {
                while self.uris() == uris {
                    self.changed.notified().await;
                }
            };
            let ended = async {
                match first {
                    // A service that replies at once has no such stream.
                    Ok(Ok(Incoming::Reply { .. })) => return std::future::pending().await,
                    Ok(Err(_)) => sleep(6 * PATIENCE).await,
                    _ => {
                        let _ = call.result().await;
                    }
                }
                sleep(Duration::from_secs(1)).await;
                link.lists_may_have_changed();
            };
            tokio::select! {
                () = changed => {}
                () = ended => {}
            }
            previous = Some(call);
        }
    }
}
