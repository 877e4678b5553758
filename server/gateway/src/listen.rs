//! The long-lived stream of changes: the legacy GET, and the modern `subscriptions/listen`.
//!
//! Each stream pulls what is new when it can send, so a client that stalls holds nothing back and
//! queues nothing.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use futures::{Stream, StreamExt};
use hub::{Announcement, CallError, Caller, Heard, Step, Subscription};
use model::Code;
use protocol::{Json, Kind, Method, Object};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::client::Client;
use crate::search_tools::{Found, discovery_list};
use crate::session::Fingerprints;
use crate::state::Gateway;

/// Services connect in bursts; one notification does for them all.
const GATHER: Duration = Duration::from_millis(25);

/// These are in the order of [`Fingerprints`].
pub const LIST_CHANGED: [Method; 3] = [
    Method::ToolsChanged,
    Method::PromptsChanged,
    Method::ResourcesChanged,
];

pub trait Listener: Send + 'static {
    /// Returns the tools that it found by search.
    fn found(&self) -> Found {
        Found::default()
    }

    /// Returns what is notified when it finds more.
    fn found_more(&self) -> Option<Arc<Notify>> {
        None
    }

    /// Records the lists as they are, and returns them as they were last reported.
    fn swap_seen(&mut self, now: Fingerprints) -> Fingerprints;

    fn wants(&self, announcement: &Announcement) -> bool;

    fn subscribed_uris(&self, is_meant: fn(&Subscription) -> bool) -> Vec<String>;

    /// Puts this in the place of its subscription to the same URI.
    fn replace(&mut self, subscription: Subscription);
}

impl Gateway {
    /// Returns a value that changes whenever this client's lists do.
    pub fn offer_of(&self, client: &Client) -> Fingerprints {
        let caller = Caller::new(client.principal.clone());
        self.fingerprints(client, &caller, &Found::default())
    }

    pub(crate) fn fingerprints(
        &self,
        client: &Client,
        caller: &Caller,
        found: &Found,
    ) -> Fingerprints {
        let catalog = self.hub.catalog(&client.scope, caller);
        let [mut tools, prompts, resources, templates] =
            Kind::ALL.map(|kind| catalog.fingerprint(kind));
        if let Some(discovery) = client.discovery(&self.hub.settings()) {
            tools = BuildHasherDefault::<DefaultHasher>::default().hash_one(discovery_list(
                &catalog,
                discovery,
                found,
                caller.era(),
            ));
        }
        [tools, prompts, resources ^ templates.rotate_left(1)]
    }

    /// Yields the method and params of each notification, until the client's key or group is gone.
    pub(crate) fn changes<L: Listener>(
        self: &Arc<Self>,
        client: Client,
        caller: Caller,
        mut listener: L,
    ) -> impl Stream<Item = (Method, Object)> + use<L> {
        let gateway = self.clone();
        let open = self.hub.open_stream(&caller);
        let mut offers = self.hub.offers();
        async_stream::stream! {
            let found_more = listener.found_more();
            while let Some(client) = client.renewed(&gateway.hub.settings()) {
                for uri in listener.subscribed_uris(Subscription::is_orphaned) {
                    let catalog = gateway.hub.catalog(&client.scope, &caller);
                    if let Ok(renewed) = gateway.hub.subscribe(&catalog, &caller, &uri).await {
                        listener.replace(renewed);
                    }
                }
                let now = gateway.fingerprints(&client, &caller, &listener.found());
                let seen = listener.swap_seen(now);
                for (list, method) in LIST_CHANGED.into_iter().enumerate() {
                    if seen[list] != now[list] {
                        yield (method, Object::default());
                    }
                }
                loop {
                    let finding = found_more.as_ref().map(|more| more.notified());
                    let heard = tokio::select! {
                        biased;
                        _ = offers.changed() => break sleep(GATHER).await,
                        Some(()) = OptionFuture::from(finding) => break,
                        heard = open.next() => heard,
                    };
                    match heard {
                        Heard::Announcement(heard) => {
                            if listener.wants(&heard) && gateway.reaches(&heard, &client, &caller) {
                                yield (heard.method.clone(), heard.params.clone());
                            }
                        }
                        Heard::MissedUpdates => {
                            for uri in listener.subscribed_uris(|_| true) {
                                let params = Object::default().with("uri", Json::of(&uri));
                                yield (Method::ResourceUpdated, params);
                            }
                        }
                    }
                }
            }
        }
    }

    fn reaches(&self, announcement: &Announcement, client: &Client, caller: &Caller) -> bool {
        let catalog = self.hub.catalog(&client.scope, caller);
        let mut reachable = catalog.services();
        reachable.any(|service| service.name == announcement.service)
    }

    /// A key that is revoked during a call gets nothing more of it, the result included.
    pub(crate) fn while_admitted(
        self: Arc<Self>,
        client: Client,
        steps: impl Stream<Item = Step>,
    ) -> impl Stream<Item = Step> {
        let settings = self.hub.settings();
        steps.scan(false, move |shut_out, step| {
            if *shut_out {
                return std::future::ready(None);
            }
            let now = self.hub.settings();
            *shut_out = client.principal.is_expired(&now)
                || !Arc::ptr_eq(&now, &settings) && client.renewed(&now).is_none();
            // A refusal tells nothing of the service, and is sure that nothing was run.
            let is_refusal = matches!(step, Step::Done(Err(CallError::Refused(_))));
            let step = if *shut_out && !is_refusal {
                Step::Done(Err(CallError::NotOffered(Code::KeyRevoked.into())))
            } else {
                step
            };
            std::future::ready(Some(step))
        })
    }
}
