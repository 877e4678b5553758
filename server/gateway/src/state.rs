//! What the gateway keeps between requests.

use std::sync::Arc;
use std::time::Duration;

use hub::Hub;

use crate::finder::Finder;
use crate::held::HeldCalls;
use crate::session::Sessions;

pub struct Gateway {
    pub finder: Finder,
    pub(crate) hub: Arc<Hub>,
    pub(crate) sessions: Sessions,
    pub(crate) held: HeldCalls,
}

impl Gateway {
    pub fn new(hub: Arc<Hub>) -> Arc<Self> {
        Arc::new(Self {
            hub,
            finder: Finder::default(),
            sessions: Sessions::default(),
            held: HeldCalls::default(),
        })
    }

    /// Runs for good, dropping what clients have abandoned.
    pub async fn expire(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(30)).await;
            self.sessions.expire();
            self.held.expire();
        }
    }
}
