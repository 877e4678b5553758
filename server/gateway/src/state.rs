//! What the gateway keeps between requests.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hub::{Catalog, Hub, Storage};
use model::Secret;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::client::Client;
use crate::ended::Ended;
use crate::finder::Finder;
use crate::held::HeldCalls;
use crate::session::{Session, Sessions};
use crate::session_id::SessionIds;
use crate::shown::{Shown, ShownByClient};

const EXPIRE_EVERY: Duration = Duration::from_secs(30);
const STORE_AT_MOST_EVERY: Duration = Duration::from_secs(1);

/// Services connect in bursts, and one index does for them all.
const GATHER: Duration = Duration::from_millis(100);

pub struct Gateway {
    pub finder: Finder,
    pub(crate) hub: Arc<Hub>,
    pub(crate) ids: SessionIds,
    pub(crate) sessions: Sessions,
    pub(crate) ended: Ended,
    pub(crate) shown: ShownByClient,
    pub(crate) held: HeldCalls,
    /// This is notified when `ended` or `shown` has something to store.
    pub(crate) unsaved: Notify,
    /// This keeps a client that lists again and again from piling up tasks.
    indexing_ahead: Arc<tokio::sync::Mutex<()>>,
    /// This is locked during a write, so that the console does not end in the middle of one.
    storage: Mutex<Arc<dyn Storage>>,
}

impl Gateway {
    /// Reads what the gateway has stored, so it blocks.
    pub fn new(hub: Arc<Hub>, admin_token: &Secret) -> Arc<Self> {
        let storage = hub.storage();
        Arc::new(Self {
            hub,
            finder: Finder::default(),
            ids: SessionIds::new(admin_token),
            sessions: Sessions::default(),
            ended: Ended::read(&*storage),
            shown: ShownByClient::read(&*storage),
            held: HeldCalls::default(),
            unsaved: Notify::new(),
            indexing_ahead: Arc::default(),
            storage: Mutex::new(storage),
        })
    }

    /// Runs for good, dropping what clients have abandoned and storing what must outlive a restart.
    pub async fn keep_up(self: Arc<Self>) -> Infallible {
        loop {
            if timeout(EXPIRE_EVERY, self.unsaved.notified()).await.is_ok() {
                self.store().await;
            }
            self.sessions.expire();
            self.held.expire();
            sleep(STORE_AT_MOST_EVERY).await;
        }
    }

    /// Runs for good. While any client may search, each new tool is analysed before one does.
    pub async fn keep_indexing(self: Arc<Self>) -> Infallible {
        let mut offers = self.hub.offers();
        loop {
            sleep(GATHER).await;
            offers.mark_unchanged();
            if self.hub.settings().has_discovery() {
                self.finder.index(&self.hub.admin_catalog()).await;
            }
            let _ = offers.changed().await;
        }
    }

    /// A client that has listed the search tools will soon use them.
    pub(crate) fn index_ahead(self: &Arc<Self>, catalog: &Arc<Catalog>) {
        let (gateway, catalog) = (self.clone(), catalog.clone());
        if let Ok(turn) = self.indexing_ahead.clone().try_lock_owned() {
            tokio::spawn(async move {
                gateway.finder.index(&catalog).await;
                drop(turn);
            });
        }
    }

    pub async fn store(self: &Arc<Self>) {
        let gateway = self.clone();
        let store = move || {
            let storage = &**gateway.storage.lock();
            gateway.ended.store(storage);
            gateway.shown.store(storage, &gateway.hub.settings());
        };
        let _ = tokio::task::spawn_blocking(store).await;
    }

    /// A session knows what it was shown itself. Other clients go by their key.
    pub(crate) fn with_shown<T>(
        &self,
        client: &Client,
        session: Option<&Session>,
        work: impl FnOnce(&mut Shown) -> T,
    ) -> T {
        match session.filter(|session| session.is_named) {
            Some(session) => work(&mut session.state.lock().shown),
            None => self.shown.with(client, work),
        }
    }
}
