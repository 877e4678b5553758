//! The clients' open notification streams, and what waits for each.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use budget::{Account, Held, Resource};
use parking_lot::Mutex;
use protocol::Method;
use tokio::sync::Notify;

use crate::announcement::Announcement;
use crate::caller::Caller;

const MOST_LANE_BYTES: usize = 1 << 20;

/// An announcement takes about this much besides its text.
const OVERHEAD_BYTES: usize = 400;

#[derive(Default)]
pub struct Streams(Mutex<HashMap<u64, Arc<Mailbox>>>);

/// While this lives, the instances of its client are not stopped for being idle.
pub struct OpenStream {
    streams: Arc<Streams>,
    number: u64,
    mailbox: Arc<Mailbox>,
}

pub enum Heard {
    Announcement(Arc<Announcement>),
    /// The client fell behind, so any of its resources may have changed.
    MissedUpdates,
}

struct Mailbox {
    caller: Caller,
    account: Account,
    waiting: Mutex<Waiting>,
    filled: Notify,
}

/// A service's name, and whether these are its updates. Each lane has a limit of its own, so that a
/// flood crowds out nothing but itself.
type Lane = (Arc<str>, bool);

#[derive(Default)]
struct Waiting {
    queue: VecDeque<(Arc<Announcement>, Held)>,
    bytes: HashMap<Lane, usize>,
    /// Updates were dropped. The client is told so once it has taken this many more.
    missed_after: Option<usize>,
}

impl Streams {
    pub fn open(self: &Arc<Self>, caller: Caller, account: Account) -> OpenStream {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Relaxed);
        let mailbox = Arc::new(Mailbox {
            caller,
            account,
            waiting: Mutex::default(),
            filled: Notify::new(),
        });
        self.0.lock().insert(number, mailbox.clone());
        OpenStream {
            streams: self.clone(),
            number,
            mailbox,
        }
    }

    pub fn has_one_of(&self, is_meant: impl Fn(&Caller) -> bool) -> bool {
        self.0.lock().values().any(|open| is_meant(&open.caller))
    }

    pub fn announce(&self, announcement: Announcement) {
        let announcement = Arc::new(announcement);
        for mailbox in self.0.lock().values() {
            if announcement.may_reach(&mailbox.caller) {
                mailbox.add(&announcement);
            }
        }
    }
}

impl Mailbox {
    fn add(&self, announcement: &Arc<Announcement>) {
        let size = announcement.params.size() + announcement.method.as_str().len() + OVERHEAD_BYTES;
        let mut waiting = self.waiting.lock();
        let in_lane = waiting.bytes.entry(lane_of(announcement)).or_default();
        if *in_lane < MOST_LANE_BYTES
            && let Ok(held) = self.account.take(Resource::Notifications, size)
        {
            *in_lane += size;
            waiting.queue.push_back((announcement.clone(), held));
        } else if announcement.method == Method::ResourceUpdated {
            waiting.missed_after = waiting.missed_after.or(Some(waiting.queue.len()));
        }
        self.filled.notify_one();
    }

    fn take(&self) -> Option<Heard> {
        let mut waiting = self.waiting.lock();
        if let Some(remaining) = waiting.missed_after {
            waiting.missed_after = remaining.checked_sub(1);
            if remaining == 0 {
                return Some(Heard::MissedUpdates);
            }
        }
        let (announcement, held) = waiting.queue.pop_front()?;
        *waiting.bytes.entry(lane_of(&announcement)).or_default() -= held.amount();
        Some(Heard::Announcement(announcement))
    }
}

impl OpenStream {
    pub async fn next(&self) -> Heard {
        loop {
            if let Some(heard) = self.mailbox.take() {
                return heard;
            }
            self.mailbox.filled.notified().await;
        }
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.streams.0.lock().remove(&self.number);
    }
}

fn lane_of(announcement: &Announcement) -> Lane {
    let is_update = announcement.method == Method::ResourceUpdated;
    (announcement.service.clone(), is_update)
}
