//! The requests that wait for a reply, and who made each.

use std::collections::{HashMap, VecDeque};
use std::task::Waker;
use std::time::{Duration, Instant};

use net::Fault;
use protocol::Incoming;

use super::recipient::Cause;

/// Beyond this, a caller that does not keep up loses notifications, never its reply.
pub const MOST_QUEUED: usize = 256;

/// A cancelled call may go on working for this long, and so be the cause of a request.
const CANCELLED_LINGERS: Duration = Duration::from_secs(60);

pub type Event = Result<Incoming, Fault>;

#[derive(Default)]
pub struct Calls {
    pub waiting: HashMap<u64, Waiting>,
    cancelled: Option<Cancelled>,
}

#[derive(Default)]
pub struct Waiting {
    /// The console's own requests have no caller.
    pub caller: Option<u64>,
    pub events: VecDeque<Event>,
    pub waker: Option<Waker>,
}

/// The latest time that a caller gave up on a call.
struct Cancelled {
    /// This is `None` if several callers have given up lately.
    caller: Option<u64>,
    at: Instant,
}

impl Calls {
    /// Legacy stdio and SSE do not say which call caused a message. It is certain only if one
    /// caller has all the calls.
    pub fn cause(&self) -> Cause {
        let Some((latest, caller)) = self.of_callers().max() else {
            return Cause::NoCall;
        };
        let is_alone = self.of_callers().all(|(_, other)| other == caller);
        if is_alone && !self.another_has_cancelled(caller) {
            Cause::Call(latest)
        } else {
            Cause::Uncertain
        }
    }

    /// Yields the id and the caller of each call, without the console's own requests.
    pub fn of_callers(&self) -> impl Iterator<Item = (u64, u64)> {
        self.waiting
            .iter()
            .filter_map(|(&id, call)| Some((id, call.caller?)))
    }

    pub fn remove(&mut self, id: u64, answered: bool) {
        let caller = self.waiting.remove(&id).and_then(|call| call.caller);
        if !answered && let Some(caller) = caller {
            let is_alone = !self.another_has_cancelled(caller);
            self.cancelled = Some(Cancelled {
                caller: is_alone.then_some(caller),
                at: Instant::now(),
            });
        }
    }

    fn another_has_cancelled(&self, caller: u64) -> bool {
        self.cancelled.as_ref().is_some_and(|cancelled| {
            cancelled.caller != Some(caller) && cancelled.at.elapsed() < CANCELLED_LINGERS
        })
    }
}

impl Waiting {
    pub fn push(&mut self, event: Event) {
        if self.events.len() < MOST_QUEUED + usize::from(is_last(&event)) {
            self.events.push_back(event);
        }
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

pub fn is_last(event: &Event) -> bool {
    matches!(event, Err(_) | Ok(Incoming::Reply { .. }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each list gives the callers of some calls. The running calls are numbered from 0.
    #[track_caller]
    fn check(running: &[Option<u64>], cancelled: &[u64], expected: Cause) {
        let waiting = |caller| Waiting {
            caller,
            ..Waiting::default()
        };
        let mut calls = Calls::default();
        for &caller in cancelled {
            calls.waiting.insert(0, waiting(Some(caller)));
            calls.remove(0, false);
        }
        for (id, &caller) in (0..).zip(running) {
            calls.waiting.insert(id, waiting(caller));
        }
        assert_eq!(calls.cause(), expected);
    }

    #[test]
    fn the_cause_is_certain_only_while_one_caller_has_every_call() {
        check(&[], &[], Cause::NoCall);
        check(&[None], &[], Cause::NoCall);
        check(&[Some(1), Some(1), None], &[], Cause::Call(1));
        check(&[Some(1), Some(2)], &[], Cause::Uncertain);
        check(&[Some(1)], &[1], Cause::Call(0));
        check(&[Some(1)], &[2], Cause::Uncertain);
        check(&[Some(1)], &[2, 1], Cause::Uncertain);
    }
}
