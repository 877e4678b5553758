//! Notices hand edits, and makes sure that MaiBot notices ours.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::Code;
use model::api::Failure;
use tokio::time::{sleep, timeout};

use super::Console;

/// A few `stat` calls follow symlinks, replaced files and network mounts, where change
/// notifications do not.
const LOOK_EVERY: Duration = Duration::from_millis(200);
const SETTLE: Duration = Duration::from_millis(60);
const TOUCH_AFTER: Duration = Duration::from_secs(2);

impl Console {
    pub fn watch(self: &Arc<Self>) {
        let console = self.clone();
        self.hub
            .keep_running("watcher", move || console.clone().follow_edits());
        let console = self.clone();
        self.hub
            .keep_running("reminder", move || console.clone().touch_after_saves());
        let console = self.clone();
        self.hub
            .keep_running("alerts", move || console.clone().keep_alerting());
        let hub = self.hub.clone();
        self.hub
            .keep_running("lists", move || hub.clone().keep_lists());
        let hub = self.hub.clone();
        self.hub
            .keep_running("record", move || hub.clone().keep_recording());
        let hub = self.hub.clone();
        self.hub
            .keep_running("expiry", move || hub.clone().end_expired());
    }

    async fn follow_edits(self: Arc<Self>) -> Infallible {
        // Even a `stat` can hang on a network mount, so it runs off the thread that relays.
        let look = async || {
            self.blocking(|console| (console.store.fingerprint(), console.secrets_modified()))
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

    /// With no further change to notice, an emptied file is believed after a while, and another
    /// program lets go of one that it held.
    fn waits_for_file(&self) -> bool {
        let files = self.files.read();
        let mut reasons = files.problems().iter().map(|problem| problem.reason.code);
        let cause = files
            .read_only
            .as_ref()
            .and_then(|why| why.nested.get("cause"));
        reasons.any(|code| {
            matches!(
                code,
                Code::FileVanished | Code::FileUnreadable | Code::FileUnwritable
            )
        }) || cause.is_some_and(|cause| cause.code == Code::FileInUse)
    }

    pub async fn read_files_now(self: &Arc<Self>) -> Result<(), Failure> {
        self.blocking(Self::reload).await.map(drop)
    }

    /// A command that has saved calls this before it ends.
    pub async fn remind_maibot(&self) {
        if self.snapshot().config.is_watched_by_maibot() {
            sleep(TOUCH_AFTER).await;
            self.store.touch();
        }
    }

    async fn touch_after_saves(self: Arc<Self>) -> Infallible {
        loop {
            self.saved.notified().await;
            while timeout(TOUCH_AFTER, self.saved.notified()).await.is_ok() {}
            let _ = self.blocking(|console| console.store.touch()).await;
        }
    }
}
