//! The long-lived stream of changes: the legacy GET, and the modern `subscriptions/listen`.
//!
//! Each stream pulls what is new when it can send, so a client that stalls holds nothing back and queues nothing.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use futures::{Stream, StreamExt};
use hub::protocol::Object;
use hub::{Announcement, CallError, Kind, Step};
use model::Code;
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::discovery::Found;
use crate::{Client, Gateway, discovery_list};

/// Services connect in bursts; one notification does for them all.
const GATHER: Duration = Duration::from_millis(25);

pub const LIST_CHANGED: [&str; 3] = [
    "notifications/tools/list_changed",
    "notifications/prompts/list_changed",
    "notifications/resources/list_changed",
];

/// One for each of [`LIST_CHANGED`].
pub type Fingerprints = [u64; 3];

pub trait Listener: Send + 'static {
    /// The tools that it found by search, and what says that there are more.
    fn found(&self) -> (Found, Option<Arc<Notify>>) {
        (Found::default(), None)
    }

    /// Records the lists as they are, and returns them as they were last reported.
    fn swap_seen(&mut self, now: Fingerprints) -> Fingerprints;

    fn wants(&self, announcement: &Announcement) -> bool;
}

impl Gateway {
    pub(crate) fn fingerprints(&self, client: &Client, found: &Found) -> Fingerprints {
        let catalog = self.hub.catalog(&client.scope);
        let [mut tools, prompts, resources, templates] =
            Kind::ALL.map(|kind| catalog.fingerprint(kind));
        if let Some(discovery) = client.discovery(&self.hub.settings()) {
            tools = BuildHasherDefault::<DefaultHasher>::default()
                .hash_one(discovery_list(&catalog, discovery, found));
        }
        [tools, prompts, resources ^ templates.rotate_left(1)]
    }

    /// Methods and params of notifications. It ends when the client's key or group is gone.
    pub(crate) fn changes<L: Listener>(
        self: &Arc<Self>,
        client: Client,
        mut listener: L,
    ) -> impl Stream<Item = (String, Object)> + use<L> {
        let (gateway, mut offers, mut announcements) =
            (self.clone(), self.hub.offers(), self.hub.announcements());
        async_stream::stream! {
            let mut heard: Option<Arc<Announcement>> = None;
            while let Some(client) = client.renewed(&gateway.hub.settings()) {
                let (found, found_more) = listener.found();
                let (now, heard_in_scope) = {
                    let catalog = gateway.hub.catalog(&client.scope);
                    let in_scope = |heard: &Arc<Announcement>| catalog.services.iter().any(|service| service.name == heard.service);
                    (gateway.fingerprints(&client, &found), heard.take().filter(|heard| listener.wants(heard)).filter(in_scope))
                };
                let seen = listener.swap_seen(now);
                for changed in (0..LIST_CHANGED.len()).filter(|&list| seen[list] != now[list]) {
                    yield (LIST_CHANGED[changed].to_owned(), Object::default());
                }
                if let Some(heard) = heard_in_scope {
                    yield (heard.method.clone(), heard.params.clone());
                }
                let offer_changed = tokio::select! {
                    _ = offers.changed() => true,
                    Some(()) = OptionFuture::from(found_more.as_ref().map(|more| more.notified())) => false,
                    received = announcements.recv() => {
                        heard = received.ok();
                        false
                    }
                };
                if offer_changed {
                    sleep(GATHER).await;
                }
            }
        }
    }

    /// A key that is revoked during a call gets nothing more of it, the result included.
    pub(crate) fn while_admitted(
        self: Arc<Self>,
        client: Client,
        steps: impl Stream<Item = Step>,
    ) -> impl Stream<Item = Step> {
        let (settings, mut shut_out) = (self.hub.settings(), false);
        steps.scan((), move |(), step| {
            let (now, ended) = (self.hub.settings(), shut_out);
            shut_out = ended || !Arc::ptr_eq(&now, &settings) && client.renewed(&now).is_none();
            let refusal = || Step::Done(Err(CallError::NotOffered(Code::KeyRequired.into())));
            std::future::ready((!ended).then(|| if shut_out { refusal() } else { step }))
        })
    }
}
