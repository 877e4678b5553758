//! Makes a routed MaiBot list its tools again. It does that only when its entry changes, so the entry
//! is given a new stamp.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use gateway::{Client, Fingerprints, Gateway};
use hub::Scope;
use model::now_ms;
use protocol::Kind;
use tokio::time::{Instant, sleep, timeout};

use super::Console;
use super::routing_key::maibots_key;

/// Services connect in bursts, and one that is restarted usually lists the same again.
const SETTLE: Duration = Duration::from_millis(500);

/// MaiBot drops its calls when it connects again.
const LONGEST_WAIT_FOR_CALLS: Duration = Duration::from_secs(60);

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const RETRY_WRITE_AFTER: Duration = Duration::from_secs(5);

/// Spaces out the stamps for a service that flaps. A change of the files is the admin's, and waits
/// for nothing.
#[derive(Default)]
struct Backoff {
    last_stamp: Option<(Instant, String)>,
    pause: Duration,
}

impl Console {
    /// Runs for good.
    pub async fn keep_maibot_listing(self: Arc<Self>, gateway: Arc<Gateway>) -> Infallible {
        let mut offers = self.hub.offers();
        let mut backoff = Backoff::default();
        // A MaiBot that was routed before this start may have lost its connection, or never had one.
        let mut is_owed = self.maibot().await.is_some();
        let mut told: Option<Fingerprints> = None;
        self.hub.until_listed(&Scope::default(), Kind::Tool).await;
        loop {
            offers.mark_unchanged();
            let maibot = self.maibot().await;
            let offer = maibot.as_ref().map(|maibot| gateway.offer_of(maibot));
            // An entry that is new makes MaiBot connect by itself.
            let is_due = offer.is_some() && (is_owed || told.is_some() && told != offer);
            let mut wait = Duration::MAX;
            match maibot.filter(|_| is_due) {
                None => {
                    told = offer;
                    *self.stamp_failure.lock() = None;
                }
                Some(maibot) => {
                    wait = backoff.remaining(&self.snapshot().revision);
                    if wait.is_zero() {
                        self.until_calls_end(&maibot).await;
                        let offer = gateway.offer_of(&maibot);
                        if self.stamp().await {
                            backoff.note_stamp(&self.snapshot().revision);
                            told = Some(offer);
                            is_owed = false;
                        } else {
                            wait = RETRY_WRITE_AFTER;
                        }
                    }
                }
            }
            let _ = timeout(wait, offers.changed()).await;
            // What a newly routed MaiBot is offered is noted at once, before it can change.
            if offer.is_some() {
                sleep(SETTLE).await;
            }
        }
    }

    /// A save tells the hub before it shows its files, so this waits for one that is under way.
    async fn maibot(self: &Arc<Self>) -> Option<Client> {
        let settled = self.blocking(|console| {
            let _turn = console.turn.lock();
            console.snapshot()
        });
        let config = &settled.await.ok()?.config;
        Client::new(maibots_key(config)?, None, &config.settings).ok()
    }

    async fn until_calls_end(&self, maibot: &Client) {
        let began = Instant::now();
        while self.hub.has_call_of(&maibot.principal) && began.elapsed() < LONGEST_WAIT_FOR_CALLS {
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Returns whether it was written.
    async fn stamp(self: &Arc<Self>) -> bool {
        let failure = match self.blocking(|console| console.store.stamp(now_ms())).await {
            Ok(written) => written.err().map(|error| error.reason()),
            Err(failure) => Some(failure.reason),
        };
        let earlier = std::mem::replace(&mut *self.stamp_failure.lock(), failure.clone());
        match &failure {
            None => self.saved.notify_one(),
            Some(reason) if failure != earlier => {
                tracing::warn!("cannot make MaiBot list its tools again: {reason}");
            }
            Some(_) => {}
        }
        failure.is_none()
    }
}

impl Backoff {
    fn remaining(&self, revision: &str) -> Duration {
        match &self.last_stamp {
            Some((at, then)) if then == revision => self.pause.saturating_sub(at.elapsed()),
            _ => Duration::ZERO,
        }
    }

    fn note_stamp(&mut self, revision: &str) {
        let is_repeated = |(at, then): &(Instant, String)| {
            then == revision && at.elapsed() < self.pause + Duration::from_secs(60)
        };
        self.pause = if self.last_stamp.as_ref().is_some_and(is_repeated) {
            (self.pause * 2).min(LONGEST_PAUSE)
        } else {
            FIRST_PAUSE
        };
        self.last_stamp = Some((Instant::now(), revision.to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_grows_while_only_services_change_and_never_holds_up_a_save() {
        let mut backoff = Backoff::default();
        assert!(backoff.remaining("one").is_zero());
        let pauses = [(); 11].map(|()| {
            backoff.note_stamp("one");
            backoff.pause.as_secs()
        });
        assert_eq!(pauses, [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
        assert!(!backoff.remaining("one").is_zero());
        assert!(backoff.remaining("two").is_zero());
        backoff.note_stamp("two");
        assert_eq!(backoff.pause, FIRST_PAUSE);
    }
}
