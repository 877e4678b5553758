//! What the hub does between changes, and at its end.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::api::{EntryKind, Outcome};
use model::{Code, now_ms, printable};
use protocol::Kind;
use record::Entry;
use tokio::time::{sleep, timeout};

use super::state::Hub;
use crate::service::Service;

/// Services connect in bursts, and one look does for them all.
const GATHER: Duration = Duration::from_millis(100);
const LOOK_FOR_EXPIRED_EVERY: Duration = Duration::from_secs(1);
const EXPIRE_EVERY: Duration = Duration::from_secs(10 * 60);

/// A service's name, and a line of its log.
type Conflicts = HashSet<(Arc<str>, String)>;

impl Hub {
    /// Runs for good: logs each new conflict, stores changed lists, and deletes expired sign-ins.
    pub async fn keep_lists(self: Arc<Self>) -> Infallible {
        let mut offers = self.offers();
        let mut logged = Conflicts::new();
        loop {
            sleep(GATHER).await;
            offers.mark_unchanged();
            logged = self.log_conflicts(&logged);
            self.rates.forget_paid();
            self.results.keep_only(|_| true);
            self.store().await;
            let _ = timeout(EXPIRE_EVERY, offers.changed()).await;
        }
    }

    /// Runs for good: ends the streams, instances and waiting calls of each key that expires.
    pub async fn end_expired(self: Arc<Self>) -> Infallible {
        let mut looked_at = now_ms();
        loop {
            sleep(LOOK_FOR_EXPIRED_EVERY).await;
            let settings = self.settings();
            let since = std::mem::replace(&mut looked_at, now_ms());
            let mut expiries = settings.keys.values().filter_map(|key| key.expires_at);
            if expiries.any(|at| since < at && at <= looked_at) {
                self.release_owners(&settings);
                self.shared.offer_changed();
            }
        }
    }

    /// Approves all of these changes, or none if one of them is no longer what the service lists.
    pub async fn approve(
        self: &Arc<Self>,
        service: &Service,
        fingerprints: &[String],
        admin: &str,
    ) -> bool {
        let mut changes = service.unapproved();
        if !service.approve(fingerprints) {
            return false;
        }
        changes.retain(|change| fingerprints.contains(&change.fingerprint()));
        let tools: Vec<_> = changes.iter().map(|change| &*change.tool.key).collect();
        let what = service
            .log
            .cleaned(Code::EventToolsApproved.with("tools", tools.join(", ")));
        let event = Entry::event(EntryKind::Approval, Outcome::Ok, what);
        self.record().add(event.by(admin).about(&service.name));
        self.shared.offer_changed();
        self.store().await;
        true
    }

    /// Returns once every service has ended.
    pub async fn stop(self: &Arc<Self>) {
        for service in self.services() {
            service.instances.end();
        }
        self.shared.supervisors.close();
        tokio::join!(self.shared.supervisors.wait(), self.store());
        self.write_record(&mut Default::default()).await;
    }

    async fn store(self: &Arc<Self>) {
        let hub = self.clone();
        let store = move || {
            // The lock keeps a rename from moving a file that is being written.
            let mut ledger = hub.ledger.lock();
            for service in hub.services() {
                service.store_lists();
            }
            ledger.expire(now_ms());
        };
        let _ = tokio::task::spawn_blocking(store).await;
    }

    fn log_conflicts(&self, logged: &Conflicts) -> Conflicts {
        let catalog = self.admin_catalog();
        let entries = [Kind::Tool, Kind::Prompt]
            .into_iter()
            .flat_map(|kind| catalog.entries(kind));
        let mut current = HashSet::new();
        for entry in entries {
            let Some(conflict) = &entry.conflict else {
                continue;
            };
            let note = if entry.is_hidden_by_conflict() {
                Code::LogConflict.into()
            } else {
                Code::LogPrefixed.with("name", &entry.name)
            };
            let note = note.with_message("cause", conflict.clone());
            let line = (entry.service.name.clone(), note.to_string());
            if !logged.contains(&line) {
                tracing::warn!(
                    "⚠️ MCP server '{}' {}",
                    printable(&entry.service.name),
                    printable(&note.to_string())
                );
                entry.service.log.note(note);
            }
            current.insert(line);
        }
        current
    }
}
