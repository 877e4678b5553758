//! What a service announces by itself, and the resources that some client wants to hear about.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::Code;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::link::{Call, Link, Origin};
use crate::protocol::{Incoming, Json, Object};
use crate::service::Service;
use crate::wire::Wire;

const PATIENCE: Duration = Duration::from_secs(5);

/// A notification that belongs to no call.
pub struct Announcement {
    pub service: Arc<str>,
    pub method: String,
    pub params: Object,
}

#[derive(Default)]
pub(crate) struct Subscriptions {
    /// How many clients want each URI.
    wanted: Mutex<BTreeMap<String, usize>>,
    changed: Notify,
    /// What the service has been told.
    told: watch::Sender<BTreeSet<String>>,
}

/// One client's interest. The service is unsubscribed when the last one is dropped.
pub struct Subscription {
    service: Arc<Service>,
    uri: String,
    _need: crate::demand::Need,
}

impl Subscription {
    pub fn new(service: &Arc<Service>, uri: &str) -> Self {
        *service
            .subscriptions
            .wanted
            .lock()
            .entry(uri.to_owned())
            .or_default() += 1;
        service.subscriptions.changed.notify_one();
        Self {
            service: service.clone(),
            uri: uri.to_owned(),
            _need: service.need(),
        }
    }

    /// Waits, for a while, until the service knows. One that is down is told when it is back.
    pub async fn established(&self) {
        let mut told = self.service.subscriptions.told.subscribe();
        let _ = timeout(PATIENCE, told.wait_for(|told| told.contains(&self.uri))).await;
    }

    /// An update may be about a part of the resource.
    pub fn covers(&self, announcement: &Announcement) -> bool {
        let rest = announcement
            .params
            .text("uri")
            .and_then(|uri| uri.strip_prefix(&self.uri).map(str::to_owned));
        let inside = |rest: String| {
            rest.is_empty() || rest.starts_with(['/', '#', '?']) || self.uri.ends_with('/')
        };
        announcement.service == self.service.name && rest.is_some_and(inside)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut wanted = self.service.subscriptions.wanted.lock();
        match wanted.get_mut(&self.uri) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(wanted.remove(&self.uri)),
        }
        self.service.subscriptions.changed.notify_one();
    }
}

impl Subscriptions {
    fn uris(&self) -> BTreeSet<String> {
        self.wanted.lock().keys().cloned().collect()
    }
}

/// Keeps the service announcing list changes and the wanted resources.
pub(crate) async fn listen(service: &Service, link: &Arc<Link>) -> Infallible {
    service.subscriptions.told.send_replace(BTreeSet::new());
    match (&*link.wire, link.modern) {
        (_, true) => listen_modern(&service.subscriptions, link).await,
        (Wire::Streamable(http), _) => {
            tokio::join!(http.clone().listen(), subscribe_legacy(service, link)).1
        }
        _ => subscribe_legacy(service, link).await,
    }
}

async fn subscribe_legacy(service: &Service, link: &Arc<Link>) -> Infallible {
    let own = &service.subscriptions;
    loop {
        let (told, wanted) = (own.told.borrow().clone(), own.uris());
        for uri in told.symmetric_difference(&wanted) {
            let method = if wanted.contains(uri) {
                "resources/subscribe"
            } else {
                "resources/unsubscribe"
            };
            if let Ok(Err(error)) = link
                .ask(
                    method,
                    &Object::default().with("uri", Json::of(uri)),
                    PATIENCE,
                )
                .await
            {
                service.log.note(
                    Code::LogRequestFailed
                        .with("request", format!("{method} {uri}"))
                        .with("cause", error),
                );
            }
        }
        own.told.send_replace(wanted);
        own.changed.notified().await;
    }
}

async fn listen_modern(own: &Subscriptions, link: &Arc<Link>) -> Infallible {
    // The old stream stays open until the new one is acknowledged, so that nothing falls between them.
    let mut _previous: Option<Call> = None;
    loop {
        let uris = own.uris();
        let wanted = json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true, "resourceSubscriptions": uris});
        let params = Object::default().with("notifications", Json::of(&wanted));
        let Ok(mut call) = link.start("subscriptions/listen", &params, Origin::default()) else {
            sleep(PATIENCE).await;
            continue;
        };
        let first = timeout(PATIENCE, call.next()).await;
        _previous = None;
        own.told.send_replace(uris.clone());
        let changed = async {
            while own.uris() == uris {
                own.changed.notified().await;
            }
        };
        let ended = async {
            match first {
                Ok(Ok(Incoming::Reply { .. })) => return std::future::pending().await,
                Ok(Err(_)) => sleep(6 * PATIENCE).await,
                _ => drop(call.outcome().await),
            }
            sleep(Duration::from_secs(1)).await;
            link.inbox.lists_changed.notify_one();
        };
        tokio::select! {
            () = changed => {}
            () = ended => {}
        }
        _previous = Some(call);
    }
}
