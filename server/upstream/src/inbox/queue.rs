//! What has come for one call, and its caller has not yet taken.

use std::collections::VecDeque;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use budget::{Account, Held, Resource};
use net::Fault;
use protocol::{Incoming, Method};
use tokio::sync::oneshot;

/// With this many messages or bytes waiting, the connection's reader waits for the caller.
const CROWDED: usize = 256;
const CROWDED_BYTES: usize = 4 << 20;

/// Only a caller that has stopped reading gets this far.
const MOST_QUEUED: usize = 4096;
const MOST_QUEUED_BYTES: usize = 16 << 20;

/// One call may hold the reader up for this long in all, since other calls wait meanwhile.
const MOST_HOLD_UP: Duration = Duration::from_secs(2);

/// The same, where the calls that wait may be another key's.
const MOST_HOLD_UP_OF_OTHERS: Duration = Duration::from_millis(50);

pub type Event = Result<Incoming, Fault>;

pub struct Queue {
    events: VecDeque<Event>,
    /// The size of the events.
    held: Held,
    waker: Option<Waker>,
    /// Dropping this lets the reader go on.
    reader: Option<oneshot::Sender<()>>,
    pub held_up: Duration,
}

/// The reader is to wait until `room` ends, but no longer than `limit`.
pub struct HoldUp {
    pub room: oneshot::Receiver<()>,
    pub limit: Duration,
}

impl Queue {
    pub fn new(account: &Account) -> Self {
        Self {
            events: VecDeque::new(),
            held: account.nothing(Resource::Messages),
            waker: None,
            reader: None,
            held_up: Duration::ZERO,
        }
    }

    /// Gives the message back if there is no room. A reply for which there is none fails its call.
    pub fn push(&mut self, mut event: Event) -> Option<Incoming> {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
        let is_overfull = self.events.len() > CROWDED || self.held.amount() > 2 * CROWDED_BYTES;
        let is_full = self.events.len() >= MOST_QUEUED || self.held.amount() >= MOST_QUEUED_BYTES;
        if is_overfull
            && let Some(method) = coalescing_method(&event)
            && let Some(earlier) = self.position_of_last(method)
        {
            self.remove(earlier);
        } else if is_full && !is_last(&event) {
            return event.ok();
        }
        if let Err(refusal) = self.held.resize(self.held.amount() + size(&event)) {
            if !is_last(&event) {
                return event.ok();
            }
            event = Err(Fault::unknown(refusal));
        }
        self.events.push_back(event);
        None
    }

    pub fn hold_up(&mut self, is_shared_by_keys: bool) -> Option<HoldUp> {
        let most = if is_shared_by_keys {
            MOST_HOLD_UP_OF_OTHERS
        } else {
            MOST_HOLD_UP
        };
        let limit = most.saturating_sub(self.held_up);
        let is_crowded = self.events.len() >= CROWDED || self.held.amount() >= CROWDED_BYTES;
        if !is_crowded || limit.is_zero() {
            return None;
        }
        let (reader, room) = oneshot::channel();
        self.reader = Some(reader);
        Some(HoldUp { room, limit })
    }

    pub fn poll(&mut self, context: &Context<'_>) -> Poll<Event> {
        let Some(event) = self.remove(0) else {
            self.waker = Some(context.waker().clone());
            return Poll::Pending;
        };
        if self.events.is_empty() {
            self.reader = None;
        }
        Poll::Ready(event)
    }

    /// Yields the server's requests that nobody has picked up.
    pub fn into_requests(self) -> impl Iterator<Item = Incoming> {
        let messages = self.events.into_iter().flatten();
        messages.filter(|message| matches!(message, Incoming::Request { .. }))
    }

    fn remove(&mut self, position: usize) -> Option<Event> {
        let event = self.events.remove(position)?;
        self.held.shrink_to(self.held.amount() - size(&event));
        Some(event)
    }

    fn position_of_last(&self, method: &Method) -> Option<usize> {
        let is_same = |event| coalescing_method(event) == Some(method);
        self.events.iter().rposition(is_same)
    }
}

fn size(event: &Event) -> usize {
    event.as_ref().map_or(0, Incoming::size)
}

pub fn is_last(event: &Event) -> bool {
    matches!(event, Err(_) | Ok(Incoming::Reply { .. }))
}

/// For a caller that has fallen behind, only progress and log messages give way to newer ones.
fn coalescing_method(event: &Event) -> Option<&Method> {
    match event {
        Ok(Incoming::Notification {
            method: method @ (Method::Progress | Method::LogMessage),
            ..
        }) => Some(method),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(members: &str) -> Event {
        Ok(Incoming::parse(&format!("{{{members}}}").into()).unwrap())
    }

    #[test]
    fn a_caller_that_has_stalled_loses_only_older_progress() {
        let mut queue = Queue::new(&Account::default());
        for step in 0..10 * CROWDED {
            let progress = r#""method":"notifications/progress""#;
            let event = message(&format!(r#"{progress},"params":{{"progress":{step}}}"#));
            assert!(queue.push(event).is_none());
            if step == 2 * CROWDED {
                queue.push(message(r#""id":1,"method":"elicitation/create""#));
            }
        }
        assert_eq!(queue.events.len(), CROWDED + 2);
        let Some(Ok(Incoming::Notification { params, .. })) = queue.events.back() else {
            panic!("the newest progress is not last");
        };
        assert_eq!(params.parse("progress"), Some(10 * CROWDED - 1));
        assert_eq!(queue.into_requests().count(), 1);
    }
}
