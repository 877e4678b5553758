//! The one task that owns a service's connection: connects, watches, and retries with backoff.

use std::sync::Arc;
use std::time::{Duration, Instant};

use model::api::{ServiceState, StateChange};
use model::{Code, Message, printable};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::attend::{attend, take_unclaimed};
use crate::connect::{Connected, Connector};
use crate::lists::Kind;
use crate::log::now_ms;
use crate::service::{Order, Service, Status};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// A connection that lasted this long was no crash loop.
const HEALTHY_AFTER: Duration = Duration::from_secs(3);

/// A start that takes longer gives up its turn, so that slow services cannot hold up the rest.
const LONGEST_TURN: Duration = Duration::from_secs(1);

pub async fn supervise(service: Arc<Service>, mut orders: watch::Receiver<Order>) {
    // A restart is also the way to list again, so only the first order may trust the stored lists.
    let mut is_first = true;
    loop {
        let order = orders.borrow_and_update().clone();
        match order {
            Order::End => return,
            Order::Rest => drop(orders.changed().await),
            Order::Run(launch) => {
                let connector = Connector::new(launch, &service);
                let supervisor = Supervisor {
                    service: &service,
                    connector: &connector,
                    orders: orders.clone(),
                };
                tokio::select! {
                    biased;
                    _ = orders.changed() => {}
                    () = supervisor.keep_connected(std::mem::take(&mut is_first)) => {}
                }
                connector.close().await;
            }
        }
    }
}

struct Supervisor<'a> {
    service: &'a Arc<Service>,
    connector: &'a Connector,
    orders: watch::Receiver<Order>,
}

impl Supervisor<'_> {
    async fn keep_connected(&self, is_first: bool) {
        let mut pause = FIRST_PAUSE;
        if is_first
            && self.service.is_unwanted()
            && *self.service.listed_by.lock() == self.connector.launch.fingerprint()
        {
            self.rest().await;
        }
        loop {
            let cause = match Box::pin(self.connect_in_turn()).await {
                Ok(connected) => {
                    let began = Instant::now();
                    let cause = self.serve(connected).await;
                    if began.elapsed() > HEALTHY_AFTER || cause.code == Code::SessionLost {
                        pause = FIRST_PAUSE;
                    }
                    cause
                }
                Err(cause) => cause,
            };
            if cause.code == Code::Idle {
                self.rest().await;
                continue;
            }
            self.failed(cause, pause);
            tokio::join!(self.connector.close(), sleep(pause));
            pause = (pause * 4).min(LONGEST_PAUSE);
        }
    }

    async fn rest(&self) {
        let (state, reason) = (ServiceState::NotConnected, |code: Code| Some(code.into()));
        self.publish(|old| Status {
            state,
            reason: reason(Code::Idle),
            lists: old.lists.clone(),
            ..Status::default()
        });
        self.connector.close().await;
        self.service.until_wanted().await;
        self.publish(|old| Status {
            reason: reason(Code::Connecting),
            ..old.clone()
        });
    }

    /// Waiting for a turn does not count against the startup timeout.
    async fn connect_in_turn(&self) -> Result<Connected, Message> {
        let turn = self.service.shared.starting.acquire().await;
        let answer = |link: &_, message| take_unclaimed(self.service, link, message);
        let limit = self.service.policy.load().startup_timeout;
        let mut connecting = std::pin::pin!(self.connector.connect(limit, &answer));
        let quick = timeout(LONGEST_TURN, &mut connecting).await;
        drop(turn);
        match quick {
            Ok(outcome) => outcome,
            Err(_) => connecting.await,
        }
    }

    async fn serve(&self, connected: Connected) -> Message {
        let Connected {
            link,
            lists,
            unclaimed,
        } = connected;
        let [tools, prompts, resources, templates] = Kind::ALL.map(|kind| lists.of(kind).len());
        let note = Code::LogConnected
            .with("tools", tools)
            .with("prompts", prompts)
            .with("resources", resources)
            .with("templates", templates);
        tracing::info!("✓ MCP server '{}' {note}", printable(&self.service.name));
        self.service.log.note(note);
        let known = self.service.status().lists.clone();
        let lists = if *known == lists {
            known
        } else {
            Arc::new(lists)
        };
        *self.service.listed_by.lock() = self.connector.launch.fingerprint();
        self.service
            .approved
            .lock()
            .get_or_insert_with(|| lists.clone());
        self.publish(|old| Status {
            state: ServiceState::Connected,
            recovered_from: (old.state == ServiceState::Error).then(|| StateChange {
                at: old.since,
                state: old.state,
                reason: old.reason.clone(),
            }),
            lists,
            working_transport: Some(link.transport)
                .filter(|used| *used != self.connector.launch.transport()),
            link: Some(link.clone()),
            ..Status::default()
        });
        let relisted = |lists| {
            self.publish(|old| Status {
                lists: Arc::new(lists),
                ..old.clone()
            })
        };
        self.service
            .log
            .cleaned(Box::pin(attend(self.service, &link, unclaimed, &relisted)).await)
    }

    fn failed(&self, cause: Message, pause: Duration) {
        // The same failure again is no news.
        if self.service.status().reason.as_ref() != Some(&cause) {
            let note = Code::LogFailed.with_message("cause", cause.clone());
            tracing::warn!(
                "⚠️ MCP server '{}' {}",
                printable(&self.service.name),
                printable(&note.to_string())
            );
            self.service.log.note(note);
        }
        self.publish(|old| Status {
            state: ServiceState::Error,
            reason: Some(cause),
            retry_at: Some(now_ms() + pause.as_millis() as u64),
            lists: old.lists.clone(),
            ..Status::default()
        });
    }

    /// Says nothing once a newer order has come. Borrowing the order holds off the next one meanwhile.
    fn publish(&self, next: impl FnOnce(&Status) -> Status) {
        if !self.orders.borrow().has_changed() {
            self.service.publish(next);
        }
    }
}
