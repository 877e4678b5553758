//! The requests that wait for a reply, and who may have caused what the server sends.

use std::time::{Duration, Instant};

use budget::Account;
use foldhash::HashMap;

use super::queue::Queue;
use super::recipient::Cause;

/// For this long, a call that has ended still counts as a cause, where it does not count for good.
const LINGERS: Duration = Duration::from_secs(60);

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Party {
    pub client: u64,
    /// A client without a session is a new one at each call.
    pub has_session: bool,
    /// The admin has no key while looking in on a connection that is meant for one key.
    pub key: Option<u64>,
}

/// Who may hear what the server says outside any call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Audience {
    /// Nobody has called yet, so nobody caused it.
    #[default]
    Anyone,
    Admin,
    Key(u64),
    Nobody,
}

#[derive(Default)]
pub struct Calls {
    pub waiting: HashMap<u64, Waiting>,
    /// This goes by the keys that have ever called: work may go on long after its call has ended.
    by_keys: Audience,
    cancelled: Option<Cancelled>,
    admin_left: Option<Instant>,
}

pub struct Waiting {
    /// The console's own requests have no party.
    pub party: Option<Party>,
    pub queue: Queue,
}

/// The latest time that a client gave up on a call.
struct Cancelled {
    /// This is `None` if several clients have given up lately.
    party: Option<Party>,
    at: Instant,
}

impl Party {
    fn may_be(self, other: Self) -> bool {
        self.client == other.client || !self.has_session && !other.has_session
    }
}

impl Calls {
    pub fn add(&mut self, id: u64, party: Option<Party>, account: Account) {
        if let Some(key) = party.and_then(|party| party.key) {
            self.by_keys = match self.by_keys {
                Audience::Anyone => Audience::Key(key),
                only if only == Audience::Key(key) => only,
                _ => Audience::Nobody,
            };
        }
        let queue = Queue::new(&account);
        self.waiting.insert(id, Waiting { party, queue });
    }

    pub fn is_shared_by_keys(&self) -> bool {
        self.by_keys == Audience::Nobody
    }

    pub fn remove(&mut self, id: u64, answered: bool) -> Option<Queue> {
        let Waiting { party, queue } = self.waiting.remove(&id)?;
        if let Some(party) = party {
            if party.key.is_none() {
                self.admin_left = Some(Instant::now());
            }
            if !answered {
                let is_alone = !self.another_has_cancelled(party);
                self.cancelled = Some(Cancelled {
                    party: is_alone.then_some(party),
                    at: Instant::now(),
                });
            }
        }
        Some(queue)
    }

    /// Legacy stdio and SSE do not say which call caused a message. It is certain only if one
    /// client has all the calls, and no other key has ever made one.
    pub fn cause(&self) -> Cause {
        let Some((latest, party)) = self.of_parties().max_by_key(|(id, _)| *id) else {
            return Cause::NoCall;
        };
        let is_alone = self.of_parties().all(|(_, other)| other == party)
            && !self.another_has_cancelled(party);
        let is_only_key = |key| self.audience() == Audience::Key(key);
        if is_alone && party.key.is_none_or(is_only_key) {
            Cause::Call(latest)
        } else {
            Cause::Uncertain
        }
    }

    pub fn audience(&self) -> Audience {
        match (self.by_keys, self.admin_left) {
            (Audience::Anyone, Some(_)) => Audience::Admin,
            (Audience::Key(_), Some(left)) if left.elapsed() < LINGERS => Audience::Nobody,
            (audience, _) => audience,
        }
    }

    /// Yields the id and the party of each call, without the console's own requests.
    pub fn of_parties(&self) -> impl Iterator<Item = (u64, Party)> {
        self.waiting
            .iter()
            .filter_map(|(&id, call)| Some((id, call.party?)))
    }

    fn another_has_cancelled(&self, party: Party) -> bool {
        self.cancelled.as_ref().is_some_and(|cancelled| {
            let is_same = cancelled.party.is_some_and(|earlier| earlier.may_be(party));
            !is_same && cancelled.at.elapsed() < LINGERS
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Cause::{Call, NoCall, Uncertain};
    use super::*;

    /// A call is its key's letter and its client's digit, with `_` for the admin. It is followed by
    /// `.` if it has finished, and by `!` if it was cancelled. Clients 8 and 9 have no session.
    /// Calls are numbered from 0.
    #[track_caller]
    fn check(history: &str, cause: Cause, audience: Audience) {
        let mut calls = Calls::default();
        calls.add(99, None, Account::default());
        for (id, call) in (0..).zip(history.split_whitespace().map(str::as_bytes)) {
            let party = Party {
                key: (call[0] != b'_').then_some(call[0].into()),
                client: call[1].into(),
                has_session: call[1] < b'8',
            };
            calls.add(id, Some(party), Account::default());
            if let Some(end) = call.get(2) {
                calls.remove(id, *end == b'.');
            }
        }
        assert_eq!((calls.cause(), calls.audience()), (cause, audience));
    }

    #[test]
    fn a_cause_is_certain_only_for_the_one_client_of_the_one_key() {
        let key_a = Audience::Key(b'a'.into());
        check("", NoCall, Audience::Anyone);
        check("a1.", NoCall, key_a);
        check("a1 a1", Call(1), key_a);
        check("a1 a2", Uncertain, key_a);
        check("a1! a1", Call(1), key_a);
        check("a2. a1", Call(1), key_a);
        check("a2! a1", Uncertain, key_a);
        check("a8! a9", Call(1), key_a);
        check("a8! a1", Uncertain, key_a);
        check("a2! a1! a1", Uncertain, key_a);
        check("b2. a1", Uncertain, Audience::Nobody);
        check("b2! a1.", NoCall, Audience::Nobody);
        check("_2.", NoCall, Audience::Admin);
        check("_2. a1", Uncertain, Audience::Nobody);
        check("a1. _2", Call(1), key_a);
    }
}
