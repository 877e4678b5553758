//! Whether anyone needs a service that runs on demand.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use crate::Service;

#[derive(Default)]
pub struct Demand {
    /// How many need it now, and when the last one left.
    needs: Mutex<(usize, Option<Instant>)>,
    stirred: Notify,
}

/// Keeps the service running until it is dropped.
pub struct Need(Arc<Service>);

impl Demand {
    /// Makes the supervisor look again.
    pub fn stir(&self) {
        self.stirred.notify_one();
    }
}

impl Service {
    pub(crate) fn need(self: &Arc<Self>) -> Need {
        self.demand.needs.lock().0 += 1;
        if self.policy.load().settings.on_demand {
            self.demand.stir();
        }
        Need(self.clone())
    }

    pub(crate) fn is_unwanted(&self) -> bool {
        self.policy.load().settings.on_demand && self.demand.needs.lock().0 == 0
    }

    pub(crate) async fn until_wanted(&self) {
        while self.is_unwanted() {
            self.demand.stirred.notified().await;
        }
    }

    /// One that was started only to list its tools is idle at once.
    pub(crate) async fn until_idle(&self) {
        loop {
            let seconds = self.policy.load().settings.idle_timeout_seconds;
            let limit =
                Duration::from_secs_f64(seconds.unwrap_or(model::DEFAULT_IDLE_TIMEOUT_SECONDS));
            let left = self
                .demand
                .needs
                .lock()
                .1
                .map_or(Duration::ZERO, |last| limit.saturating_sub(last.elapsed()));
            match self.is_unwanted() {
                true if left.is_zero() => return,
                true => drop(timeout(left, self.demand.stirred.notified()).await),
                false => self.demand.stirred.notified().await,
            }
        }
    }
}

impl Drop for Need {
    fn drop(&mut self) {
        let on_demand = self.0.policy.load().settings.on_demand;
        let mut needs = self.0.demand.needs.lock();
        *needs = (needs.0 - 1, on_demand.then(Instant::now));
        if on_demand {
            self.0.demand.stir();
        }
    }
}
