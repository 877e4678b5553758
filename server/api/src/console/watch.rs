//! Notices hand edits, and makes sure that MaiBot notices ours.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::Console;

/// A few `stat` calls follow symlinks, replaced files and network mounts, where change notifications do not.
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
        let mut loaded = None;
        loop {
            sleep(LOOK_EVERY).await;
            let seen = Some(self.store.fingerprint());
            if seen != loaded || self.waits_for_file() {
                // An editor may still be writing.
                sleep(SETTLE).await;
                if seen == Some(self.store.fingerprint())
                    && self.blocking(Self::reload).await.is_ok()
                {
                    loaded = seen;
                }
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

    /// For a command that has saved and is about to end.
    pub async fn remind_maibot(&self) {
        if self.snapshot().config.shared_with_maibot {
            sleep(TOUCH_AFTER).await;
            self.store.touch();
        }
    }

    async fn touch_after_saves(&self) {
        loop {
            self.saved.notified().await;
            while timeout(TOUCH_AFTER, self.saved.notified()).await.is_ok() {}
            self.store.touch();
        }
    }
}
