//! Whether anyone is using an instance that stops when it is idle.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::setup::Setup;

/// An instance that is in use is looked at no more often than this.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Demand {
    users: Mutex<Users>,
    /// Only an idle instance waits for this, so that a call to a running one wakes nothing.
    entered: Notify,
    retuned: Notify,
}

#[derive(Default)]
struct Users {
    count: usize,
    last_left: Option<Instant>,
}

impl Demand {
    /// Makes the supervisor read the tuning again.
    pub fn retuned(&self) {
        self.retuned.notify_one();
    }

    pub fn enter(&self) {
        self.users.lock().count += 1;
        self.entered.notify_one();
    }

    pub fn leave(&self, setup: &Setup) {
        let mut users = self.users.lock();
        users.count -= 1;
        users.last_left = setup.idle_timeout().map(|_| Instant::now());
    }

    pub fn is_unwanted(&self, setup: &Setup) -> bool {
        setup.idle_timeout().is_some() && self.users.lock().count == 0
    }

    pub async fn until_wanted(&self, setup: &Setup) {
        while self.is_unwanted(setup) {
            tokio::select! {
                () = self.entered.notified() => {}
                () = self.retuned.notified() => {}
            }
        }
    }

    /// An instance that was started only to list its tools is idle at once.
    pub async fn until_idle(&self, setup: &Setup) {
        loop {
            let mut wait = Duration::MAX;
            if let Some(limit) = setup.idle_timeout() {
                wait = limit.saturating_sub(self.idle_for());
                if wait.is_zero() {
                    if !setup.is_kept_by_stream() {
                        return;
                    }
                    wait = limit;
                }
            }
            let _ = timeout(wait.max(SHORTEST_WAIT), self.retuned.notified()).await;
        }
    }

    /// Returns how long nobody has used it, unless it is in use or already stopping.
    pub fn unused_for(&self) -> Option<Duration> {
        let users = self.users.lock();
        Some(users.last_left.filter(|_| users.count == 0)?.elapsed())
    }

    /// Makes it count as idle at once.
    pub fn expire(&self) {
        self.users.lock().last_left = None;
        self.retuned();
    }

    fn idle_for(&self) -> Duration {
        let users = self.users.lock();
        match users.last_left {
            _ if users.count > 0 => Duration::ZERO,
            Some(left) => left.elapsed(),
            None => Duration::MAX,
        }
    }
}
