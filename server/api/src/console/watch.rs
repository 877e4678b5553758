//! Notices hand edits, and makes sure that MaiBot notices ours.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::Console;

/// A few `stat` calls follow symlinks, replaced files and network mounts, where change
/// notifications do not.
const LOOK_EVERY: Duration = Duration::from_millis(200);
const SETTLE: Duration = Duration::from_millis(60);
const TOUCH_AFTER: Duration = Duration::from_secs(2);

impl Console {
    pub async fn watch(self: Arc<Self>) {
        tokio::join!(
            self.follow_edits(),
            self.touch_after_saves(),
            self.hub.clone().keep_records()
        );
    }

    async fn follow_edits(self: &Arc<Self>) {
        // Even a `stat` can hang on a network mount, so it runs off the thread that relays.
        let look = async || {
            self.blocking(|console| console.store.fingerprint())
                .await
                .ok()
        };
        let mut loaded = None;
        loop {
            sleep(LOOK_EVERY).await;
            let seen = look().await;
            if seen == loaded && !self.waits_for_file() {
                continue;
            }
            // An editor may still be writing.
            sleep(SETTLE).await;
            if seen == look().await && self.blocking(Self::reload).await.is_ok() {
                loaded = seen;
            }
        }
    }

    /// An emptied file is believed after a while, with no further change to notice.
    fn waits_for_file(&self) -> bool {
        self.files
            .read()
            .problems()
            .iter()
            .any(|problem| problem.reason.code == model::Code::FileVanished)
    }

    /// A command that has saved calls this before it ends.
    pub async fn remind_maibot(&self) {
        if self.snapshot().config.is_watched_by_maibot() {
            sleep(TOUCH_AFTER).await;
            self.store.touch();
        }
    }

    async fn touch_after_saves(self: &Arc<Self>) {
        loop {
            self.saved.notified().await;
            while timeout(TOUCH_AFTER, self.saved.notified()).await.is_ok() {}
            let _ = self.blocking(|console| console.store.touch()).await;
        }
    }
}
