//! The one task that owns an instance's connection: connects, watches, and retries with backoff.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use model::api::ServiceState;
use model::{Code, Message, printable};
use protocol::{Incoming, Kind, Lists};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use upstream::{Connected, Link, fetch_lists};

use super::connect::Connection;
use super::handle::{Instance, Order};
use super::health::until_unreachable;
use super::setup::{ListKeeper, Setup};
use super::status::Status;
use model::now_ms;

const RELIST_PAUSE: Duration = Duration::from_millis(200);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// A connection that lasted this long was no crash loop.
const HEALTHY_AFTER: Duration = Duration::from_secs(3);

/// A start that takes longer gives up its turn, so that slow services cannot hold up the rest.
const LONGEST_TURN: Duration = Duration::from_secs(1);

pub async fn supervise(instance: Arc<Instance>, keeper: Arc<dyn ListKeeper>) {
    let _ended = instance.ended.clone().drop_guard();
    let mut orders = instance.order.subscribe();
    // A restart is also the way to list again, so only the first order may trust the stored lists.
    let mut is_first = true;
    loop {
        let order = orders.borrow_and_update().clone();
        match order {
            Order::End => return,
            Order::Rest => {
                let _ = orders.changed().await;
            }
            Order::Run(launch) => {
                let supervisor = Supervisor {
                    instance: &instance,
                    setup: &instance.setup,
                    keeper: &*keeper,
                    connection: Connection::new(launch, instance.setup.clone()),
                    orders: orders.clone(),
                };
                tokio::select! {
                    biased;
                    _ = orders.changed() => {}
                    () = supervisor.keep_connected(std::mem::take(&mut is_first)) => {}
                }
                supervisor.connection.close().await;
            }
        }
    }
}

/// Carries out one order to run.
struct Supervisor<'a> {
    instance: &'a Instance,
    setup: &'a Arc<Setup>,
    keeper: &'a dyn ListKeeper,
    connection: Connection,
    orders: watch::Receiver<Order>,
}

impl Supervisor<'_> {
    async fn keep_connected(&self, trusts_stored_lists: bool) {
        if trusts_stored_lists
            && self.instance.demand.is_unwanted(&self.setup.tuning)
            && self
                .keeper
                .was_listed_by(&self.connection.launch.fingerprint())
        {
            self.rest().await;
        }
        let mut pause = FIRST_PAUSE;
        loop {
            let cause = match Box::pin(self.connect_in_turn()).await {
                Ok(connected) => {
                    let began = Instant::now();
                    self.publish_connected(&connected.link, connected.lists);
                    let cause = Box::pin(self.watch(&connected.link, connected.unclaimed)).await;
                    if began.elapsed() > HEALTHY_AFTER || cause.code == Code::SessionLost {
                        pause = FIRST_PAUSE;
                    }
                    self.setup.log.cleaned(cause)
                }
                Err(cause) => cause,
            };
            if cause.code == Code::Idle {
                self.rest().await;
                continue;
            }
            tracing::debug!(cause = ?cause.code, ?pause, "retrying after a pause");
            self.publish_failure(cause, pause);
            tokio::join!(self.connection.close(), sleep(pause));
            pause = (pause * 4).min(LONGEST_PAUSE);
        }
    }

    async fn rest(&self) {
        tracing::debug!("idle until a call comes");
        self.publish(|old| old.disconnected(ServiceState::NotConnected, Some(Code::Idle.into())));
        self.connection.close().await;
        self.instance.demand.until_wanted(&self.setup.tuning).await;
        self.publish(|old| Status {
            reason: Some(Code::Connecting.into()),
            ..old.clone()
        });
    }

    /// Waiting for a turn does not count against the startup timeout.
    async fn connect_in_turn(&self) -> Result<Connected, Message> {
        let turn = self.setup.shared.starting.acquire().await;
        let mut connecting = pin!(self.connection.open());
        let quick = timeout(LONGEST_TURN, &mut connecting).await;
        drop(turn);
        match quick {
            Ok(outcome) => outcome,
            Err(_) => connecting.await,
        }
    }

    /// Looks after an open connection, and returns why it ended.
    async fn watch(&self, link: &Arc<Link>, mut unclaimed: mpsc::Receiver<Incoming>) -> Message {
        let take_unclaimed = async {
            while let Some(message) = unclaimed.recv().await {
                self.setup.take_unclaimed(link, message);
            }
            std::future::pending().await
        };
        tokio::select! {
            cause = link.closed() => cause,
            cause = until_unreachable(self.setup, link) => cause,
            () = self.instance.demand.until_idle(&self.setup.tuning) => Code::Idle.into(),
            never = self.follow_lists(link) => match never {},
            never = self.instance.subscriptions.follow(link, &self.setup.log) => match never {},
            never = take_unclaimed => never,
        }
    }

    async fn follow_lists(&self, link: &Arc<Link>) -> Infallible {
        loop {
            link.lists_changed().notified().await;
            let limit = self.setup.tuning.load().startup_timeout;
            match Box::pin(fetch_lists(link, limit)).await {
                Ok(lists) if lists == *self.instance.status().lists => {}
                Ok(lists) => {
                    tracing::debug!("the lists have changed");
                    self.publish(|old| Status {
                        lists: Arc::new(lists),
                        ..old.clone()
                    });
                }
                Err(cause) => {
                    let note = Code::LogRelistFailed.with_message("cause", cause);
                    self.setup.log.note(note);
                }
            }
            sleep(RELIST_PAUSE).await;
        }
    }

    fn publish_connected(&self, link: &Arc<Link>, lists: Lists) {
        let note = Code::LogConnected
            .with("tools", lists.of(Kind::Tool).len())
            .with("prompts", lists.of(Kind::Prompt).len())
            .with("resources", lists.of(Kind::Resource).len())
            .with("templates", lists.of(Kind::Template).len());
        tracing::info!("✓ MCP server '{}' {note}", printable(&self.setup.name));
        self.setup.log.note(note);

        // Lists that have not changed keep their identity, so that no catalog is built again.
        let known = self.instance.status().lists.clone();
        let lists = if *known == lists {
            known
        } else {
            Arc::new(lists)
        };
        let launch = &self.connection.launch;
        self.keeper.listed(&lists, launch.fingerprint());
        self.publish(|old| Status {
            state: ServiceState::Connected,
            recovered_from: (old.state == ServiceState::Error).then(|| old.as_change()),
            lists,
            working_transport: Some(link.transport).filter(|used| *used != launch.transport()),
            link: Some(link.clone()),
            ..Status::default()
        });
    }

    fn publish_failure(&self, cause: Message, pause: Duration) {
        // The same failure again is no news.
        if self.instance.status().reason.as_ref() != Some(&cause) {
            let note = Code::LogFailed.with_message("cause", cause.clone());
            tracing::warn!(
                "⚠️ MCP server '{}' {}",
                printable(&self.setup.name),
                printable(&note.to_string())
            );
            self.setup.log.note(note);
        }
        self.publish(|old| Status {
            retry_at: Some(now_ms() + pause.as_millis() as u64),
            ..old.disconnected(ServiceState::Error, Some(cause))
        });
    }

    /// Says nothing once a newer order has come. Borrowing the order holds off the next one.
    fn publish(&self, next: impl FnOnce(&Status) -> Status) {
        let order = self.orders.borrow();
        if !order.has_changed() {
            self.instance.publish(next);
        }
    }
}
