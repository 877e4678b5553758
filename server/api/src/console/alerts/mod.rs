//! Tells a webhook what needs a person.

mod news;
mod webhook;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::api::{EntryKind, Failure, Outcome};
use model::{Alerts, Code, Message, Secret, now_ms};
use record::Entry;
use tokio::time::{Instant, sleep};

use self::news::{Alert, Condition, Watch};
use super::Console;
use super::template::json;
use crate::error::{bad_request, invalid};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const USUAL_AFTER_SECONDS: f64 = 60.0;

/// Robots take about twenty messages a minute.
const SHORTEST_PAUSE: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// It is stored, so that a restart repeats nothing.
const TOLD_FILE: &str = "alerts.json";

impl Console {
    pub(super) async fn keep_alerting(self: Arc<Self>) -> Infallible {
        let stored = self
            .blocking(|console| console.hub.storage().read(TOLD_FILE))
            .await;
        let stored = stored.ok().flatten().unwrap_or_default();
        let mut told: BTreeSet<Condition> = serde_json::from_slice(&stored).unwrap_or_default();
        let mut watch = Watch::default();
        let mut pause = SHORTEST_PAUSE;
        let mut next_post = Instant::now();
        loop {
            sleep(LOOK_EVERY).await;
            let settings = self.hub.settings();
            if settings.alerts.webhook_url.expose().is_empty() {
                watch = Watch::default();
                continue;
            }
            let after_ms = settings.alerts.after_seconds.unwrap_or(USUAL_AFTER_SECONDS) * 1000.0;
            let changes = |service: &str| self.changed_tools(service);
            let renamed =
                |condition: Condition| condition.after_renames(|old| self.new_name_of(old));
            told = told.into_iter().map(renamed).collect();
            let news = watch.look(
                &self.state().state,
                changes,
                &told,
                after_ms as u64,
                now_ms(),
            );
            if !news.alerts.is_empty() {
                if Instant::now() < next_post {
                    continue;
                }
                let is_first_attempt = pause == SHORTEST_PAUSE;
                let is_told = self
                    .tell(&settings.alerts, &news.alerts, is_first_attempt)
                    .await;
                pause = if is_told {
                    SHORTEST_PAUSE
                } else {
                    (pause * 2).min(LONGEST_PAUSE)
                };
                next_post = Instant::now() + pause;
                if !is_told {
                    continue;
                }
            }
            if news.told != told {
                told = news.told;
                let bytes = json(&told).to_string();
                let _ = self
                    .blocking(move |console| {
                        console.hub.storage().write(TOLD_FILE, bytes.as_bytes())
                    })
                    .await;
            }
        }
    }

    /// Posts a test with these settings, which need not be saved. A mask stands for its stored value.
    pub async fn test_alerts(&self, draft: &Alerts) -> Result<(), Failure> {
        let mut draft = json(draft);
        self.masker
            .unmask(&mut draft, || self.snapshot().config.secrets())
            .map_err(invalid)?;
        let draft: Alerts = serde_json::from_value(draft).map_err(bad_request)?;
        let settings = draft.with_secrets(|text| Secret::from(text.clone()));
        let alert = Alert {
            event: "test",
            service: String::new(),
            message: Code::AlertTest.into(),
        };
        let posted = webhook::post(&settings, &[alert], self.public_page().as_deref()).await;
        posted.map_err(|fault| Failure::new(422, failed(fault.reason)))
    }

    /// Returns whether they may have arrived, in which case they must not be sent again.
    async fn tell(
        &self,
        settings: &Alerts<Secret>,
        alerts: &[Alert],
        is_first_attempt: bool,
    ) -> bool {
        let record = |outcome, what, service: &str| {
            self.hub
                .record()
                .add(Entry::event(EntryKind::Alert, outcome, what).about(service));
        };
        match webhook::post(settings, alerts, self.public_page().as_deref()).await {
            Ok(()) => {
                for alert in alerts {
                    record(Outcome::Ok, alert.message.clone(), &alert.service);
                }
                true
            }
            Err(fault) => {
                if is_first_attempt {
                    let what = failed(fault.reason);
                    tracing::warn!("{}", model::printable(&what.to_string()));
                    record(Outcome::Failed, what, "");
                }
                fault.may_have_run
            }
        }
    }

    fn changed_tools(&self, service: &str) -> Vec<String> {
        let changes = self
            .hub
            .service(service)
            .map(|service| service.unapproved());
        changes
            .iter()
            .flatten()
            .map(|change| change.fingerprint())
            .collect()
    }

    fn new_name_of(&self, old: &str) -> Option<String> {
        let services = self
            .hub
            .service(old)
            .is_none()
            .then(|| self.hub.services())?;
        let renamed = services.iter().find(|service| service.is_or_was(old))?;
        Some(renamed.name.to_string())
    }

    fn public_page(&self) -> Option<String> {
        Some(self.site.as_ref()?.public_url.as_ref()?.to_string())
    }
}

fn failed(cause: Message) -> Message {
    Code::AlertFailed.with_message("cause", cause)
}
