//! What the gateway keeps for a legacy client between its requests.

use std::sync::Arc;
use std::time::Duration;

use budget::{Account, Held, Resource};
use foldhash::HashMap;
use hub::{Caller, Principal, Subscription};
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

/// A session that is dropped, for this or for lack of room, is revived when it comes back, without
/// its subscriptions.
const IDLE_LIMIT: Duration = Duration::from_secs(24 * 3600);

const SESSION_BYTES: usize = 2 << 10;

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
pub struct Sessions(RwLock<ById>);

type ById = HashMap<String, (Arc<Session>, Held)>;

impl Session {
    pub fn new(owner: Client, caller: Caller, is_named: bool) -> Arc<Self> {
        let state = State {
            caller,
            seen: Fingerprints::default(),
            shown: Shown::default(),
            found: Found::default(),
            subscriptions: HashMap::default(),
            running: HashMap::default(),
            asked: HashMap::default(),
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
    /// A key that is out of room gives up its own abandoned sessions. If it has none, the new one
    /// lasts only for its request.
    pub fn add(&self, id: String, session: &Arc<Session>, extra_bytes: usize, account: &Account) {
        let mut sessions = self.0.write();
        let take = || account.take(Resource::Sessions, SESSION_BYTES + extra_bytes);
        let held = take().or_else(|_| {
            make_room(&mut sessions, &session.owner.principal);
            take()
        });
        if let Ok(held) = held {
            sessions.insert(id, (session.clone(), held));
        }
    }

    pub fn get(&self, id: &str, client: &Client) -> Option<Arc<Session>> {
        let session = self
            .0
            .read()
            .get(id)
            .map(|(session, _)| session)
            .filter(|session| session.owner.is(client))?
            .clone();
        session.state.lock().used = Instant::now();
        Some(session)
    }

    pub fn remove(&self, id: &str) {
        if let Some((session, _)) = self.0.write().remove(id) {
            session.close();
        }
    }

    pub fn expire(&self) {
        self.0
            .write()
            .retain(|_, (session, _)| session.last_use().elapsed() < IDLE_LIMIT);
    }
}

/// Drops the longest unused tenth of one key's sessions.
fn make_room(sessions: &mut ById, principal: &Principal) {
    let mut by_age = Vec::new();
    for (id, (session, _)) in sessions.iter() {
        if session.owner.principal == *principal && Arc::strong_count(session) == 1 {
            by_age.push((session.last_use(), id.clone()));
        }
    }
    by_age.sort_unstable();
    for (_, id) in &by_age[..by_age.len().div_ceil(10)] {
        sessions.remove(id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn fault_02_abandoned_sessions_expire_or_make_room() {
        let mut settings = model::Settings::default();
        settings.gateway.allow_anonymous = true;
        let [client, other] = [Principal::Admin, Principal::Anonymous]
            .map(|principal| Client::new(principal, None, &settings).unwrap());
        let sessions = Sessions::default();
        let account = Account::default();
        let open = |client: &Client, account: &Account| {
            let id = hub::random_token();
            let session = Session::new(client.clone(), Caller::new(client.principal.clone()), true);
            sessions.add(id.clone(), &session, 0, account);
            id
        };
        let abandoned = open(&client, &account);
        let streaming = open(&client, &account);
        let _stream = sessions.get(&streaming, &client);
        tokio::time::advance(IDLE_LIMIT).await;
        sessions.expire();
        assert!(sessions.get(&abandoned, &client).is_none());

        let bystander = open(&other, &Account::default());
        let mut newest = String::new();
        for _ in 0..10_000 {
            tokio::time::advance(Duration::from_millis(1)).await;
            newest = open(&client, &account);
        }
        assert!(sessions.0.read().len() < 10_000);
        assert!(sessions.get(&streaming, &client).is_some());
        assert!(sessions.get(&newest, &client).is_some());
        assert!(sessions.get(&bystander, &other).is_some());
    }
}
