//! Whether anyone is using an instance that runs on demand.

use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use crate::tuning::Tuning;

#[derive(Default)]
pub struct Demand {
    users: Mutex<Users>,
    changed: Notify,
}

#[derive(Default)]
struct Users {
    count: usize,
    last_left: Option<Instant>,
}

impl Demand {
    /// Makes the supervisor look again.
    pub fn wake(&self) {
        self.changed.notify_one();
    }

    pub fn enter(&self, tuning: &Tuning) {
        self.users.lock().count += 1;
        if tuning.settings.on_demand {
            self.wake();
        }
    }

    pub fn leave(&self, tuning: &Tuning) {
        let on_demand = tuning.settings.on_demand;
        let mut users = self.users.lock();
        users.count -= 1;
        users.last_left = on_demand.then(Instant::now);
        if on_demand {
            self.wake();
        }
    }

    pub fn is_unwanted(&self, tuning: &ArcSwap<Tuning>) -> bool {
        tuning.load().settings.on_demand && self.users.lock().count == 0
    }

    pub async fn until_wanted(&self, tuning: &ArcSwap<Tuning>) {
        while self.is_unwanted(tuning) {
            self.changed.notified().await;
        }
    }

    /// An instance that was started only to list its tools is idle at once.
    pub async fn until_idle(&self, tuning: &ArcSwap<Tuning>) {
        loop {
            if !self.is_unwanted(tuning) {
                self.changed.notified().await;
                continue;
            }
            let last_left = self.users.lock().last_left;
            let idle_for = last_left.map_or(Duration::MAX, |left| left.elapsed());
            let remaining = tuning.load().idle_timeout().saturating_sub(idle_for);
            if remaining.is_zero() {
                return;
            }
            let _ = timeout(remaining, self.changed.notified()).await;
        }
    }
}
