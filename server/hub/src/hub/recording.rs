//! Writes the record, away from the thread that relays.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::state::Hub;

/// A kill loses no more than this, and the time that a write takes.
const WRITE_EVERY: Duration = Duration::from_millis(400);
const TRIM_EVERY: Duration = Duration::from_secs(600);
const KEPT_LOG_LINES: u64 = 100;

/// By service, the number of the last line of its log that the record has.
type KeptLines = HashMap<Arc<str>, u64>;

impl Hub {
    pub async fn keep_recording(self: Arc<Self>) -> Infallible {
        let mut kept = KeptLines::new();
        let mut trimmed: Option<Instant> = None;
        loop {
            sleep(WRITE_EVERY).await;
            self.write_record(&mut kept).await;
            if trimmed.is_none_or(|at| at.elapsed() > TRIM_EVERY) {
                trimmed = Some(Instant::now());
                let hub = self.clone();
                let _ = spawn_blocking(move || hub.record().trim()).await;
            }
        }
    }

    pub(super) async fn write_record(self: &Arc<Self>, kept: &mut KeptLines) {
        let mut logs = Vec::new();
        let mut now_kept = KeptLines::new();
        for service in self.services() {
            let last = service.log.last_number();
            if last != kept.get(&service.name).copied().unwrap_or(0) {
                let lines = service.log.after(last.saturating_sub(KEPT_LOG_LINES));
                logs.push((service.name.clone(), lines));
            }
            now_kept.insert(service.name.clone(), last);
        }
        *kept = now_kept;
        if logs.is_empty() && !self.record().has_unwritten() {
            return;
        }
        let hub = self.clone();
        let write = move || {
            if !logs.is_empty() {
                hub.record().keep_logs(&logs);
            }
            hub.record().write();
        };
        let _ = spawn_blocking(write).await;
    }
}
