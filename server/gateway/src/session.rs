//! What the gateway keeps for a legacy client between its requests.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hub::{Caller, Subscription};
use parking_lot::{Mutex, RwLock};
use protocol::{Json, Outcome};
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::client::Client;
use crate::search_tools::Found;
use crate::shown::Shown;

/// The fingerprints of a client's tools, prompts and resources.
pub type Fingerprints = [u64; 3];

/// A session that is dropped at either limit is revived when it comes back, without its
/// subscriptions.
const IDLE_LIMIT: Duration = Duration::from_secs(24 * 3600);
const MOST_SESSIONS: usize = 10_000;

pub struct Session {
    pub owner: Client,
    /// A request that names no session, such as one from curl, gets one for its own duration.
    pub is_named: bool,
    pub state: Mutex<State>,
    /// This wakes its GET stream, which holds a second reference while it is open.
    pub found_more: Arc<Notify>,
}

pub struct State {
    pub caller: Caller,
    /// The lists as the client last heard of them.
    pub seen: Fingerprints,
    /// The tools that it found by search; they stay in its list.
    pub found: Found,
    pub shown: Shown,
    pub subscriptions: HashMap<String, Subscription>,
    /// Its calls in flight by request id; dropping the sender cancels one.
    pub running: HashMap<Json, oneshot::Sender<()>>,
    /// Our requests to it, by id.
    pub asked: HashMap<Json, oneshot::Sender<Outcome>>,
    /// This ends its GET stream.
    pub stream: CancellationToken,
    used: Instant,
}

#[derive(Default)]
pub struct Sessions(RwLock<HashMap<String, Arc<Session>>>);

impl Session {
    pub fn new(owner: Client, caller: Caller, is_named: bool) -> Arc<Self> {
        let state = State {
            caller,
            seen: Fingerprints::default(),
            shown: Shown::default(),
            found: Found::default(),
            subscriptions: HashMap::new(),
            running: HashMap::new(),
            asked: HashMap::new(),
            stream: CancellationToken::new(),
            used: Instant::now(),
        };
        Arc::new(Self {
            owner,
            is_named,
            state: Mutex::new(state),
            found_more: Arc::default(),
        })
    }

    pub fn caller(&self) -> Caller {
        self.state.lock().caller.clone()
    }

    pub fn found(&self) -> Found {
        self.state.lock().found.clone()
    }

    fn close(&self) {
        let mut state = self.state.lock();
        state.stream.cancel();
        state.running.clear();
        state.subscriptions.clear();
    }

    /// A stream or a call that is still open holds a reference, and counts as use.
    fn last_use(self: &Arc<Self>) -> Instant {
        let mut state = self.state.lock();
        if Arc::strong_count(self) > 1 {
            state.used = Instant::now();
        }
        state.used
    }
}

impl Sessions {
    /// At the limit the longest unused tenth makes room, so that abandoned sessions cannot lock
    /// anyone out.
    pub fn add(&self, id: String, session: Arc<Session>) {
        let mut sessions = self.0.write();
        if sessions.len() >= MOST_SESSIONS {
            let mut by_age: Vec<_> = sessions
                .iter()
                .map(|(id, session)| (session.last_use(), id.clone()))
                .collect();
            by_age.sort_unstable();
            for (_, id) in &by_age[..MOST_SESSIONS / 10] {
                if let Some(old) = sessions.remove(id) {
                    old.close();
                }
            }
        }
        sessions.insert(id, session);
    }

    pub fn get(&self, id: &str, client: &Client) -> Option<Arc<Session>> {
        let session = self
            .0
            .read()
            .get(id)
            .filter(|session| session.owner.is(client))?
            .clone();
        session.state.lock().used = Instant::now();
        Some(session)
    }

    pub fn remove(&self, id: &str) {
        if let Some(session) = self.0.write().remove(id) {
            session.close();
        }
    }

    pub fn expire(&self) {
        self.0
            .write()
            .retain(|_, session| session.last_use().elapsed() < IDLE_LIMIT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn fault_02_abandoned_sessions_expire_or_make_room() {
        let client = Client::new(hub::Principal::Admin, None, &model::Settings::default()).unwrap();
        let sessions = Sessions::default();
        let open = || {
            let id = hub::random_token();
            let caller = Caller::new(client.principal.clone());
            sessions.add(id.clone(), Session::new(client.clone(), caller, true));
            id
        };
        let abandoned = open();
        let streaming = open();
        let _stream = sessions.get(&streaming, &client);
        tokio::time::advance(IDLE_LIMIT).await;
        sessions.expire();
        assert!(
            sessions.get(&abandoned, &client).is_none()
                && sessions.get(&streaming, &client).is_some()
        );

        for _ in 0..MOST_SESSIONS + 1 {
            open();
            tokio::time::advance(Duration::from_millis(1)).await;
        }
        assert!(
            sessions.0.read().len() <= MOST_SESSIONS && sessions.get(&streaming, &client).is_some()
        );
    }
}
