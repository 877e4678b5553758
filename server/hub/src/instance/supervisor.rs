//! The one task that owns an instance's connection: connects, watches, and retries with backoff.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::join_all;
use model::api::ServiceState;
use model::{Code, Message, now_ms, printable};
use protocol::{Era, Item, Kind, Lists};
use tokio::sync::watch;
use tokio::task::yield_now;
use tokio::time::{sleep, timeout};
use upstream::{Connected, Link, LogSink};

use super::connect::Connection;
use super::handle::{Instance, Order};
use super::health::until_unreachable;
use super::relist::{Start, follow_list};
use super::setup::{Common, Setup};
use super::status::Status;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// A connection that lasted this long was no crash loop.
const HEALTHY_AFTER: Duration = Duration::from_secs(3);

/// A start that takes longer gives up its turn, so that slow services cannot hold up the rest.
const LONGEST_TURN: Duration = Duration::from_secs(1);

/// A package that is in the cache starts sooner than this.
const DOWNLOAD_SHOWN_AFTER: Duration = Duration::from_secs(2);

pub async fn supervise(instance: Arc<Instance>) {
    let _ended = instance.ended.clone().drop_guard();
    let mut orders = instance.order.subscribe();
    // A restart is also the way to find the lists and the era again, so only the first order may
    // trust what is stored.
    let mut trusts_stored = true;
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
                    service: &instance.setup.service,
                    fingerprint: launch.fingerprint(),
                    connection: Connection::new(launch, instance.setup.clone()),
                    orders: orders.clone(),
                };
                tokio::select! {
                    biased;
                    _ = orders.changed() => {}
                    never = supervisor.run(std::mem::take(&mut trusts_stored)) => match never {},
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
    service: &'a Common,
    /// This is of the service's launch, without any project's folder.
    fingerprint: String,
    connection: Connection,
    orders: watch::Receiver<Order>,
}

impl Supervisor<'_> {
    /// A fault of our own fails the service as any other cause does.
    async fn run(&self, mut trusts_stored: bool) -> Infallible {
        loop {
            let connected = self.keep_connected(std::mem::take(&mut trusts_stored));
            let Err(_panic) = AssertUnwindSafe(connected).catch_unwind().await;
            let cause = Code::Internal.with("cause", "a panic, which is on its standard error");
            self.publish_failure(cause, true, LONGEST_PAUSE);
            tokio::join!(self.connection.close(), sleep(LONGEST_PAUSE));
        }
    }

    async fn keep_connected(&self, trusts_stored: bool) -> Infallible {
        let stored_era = self.service.listing.era_of(&self.fingerprint);
        let stored_era = stored_era.filter(|_| trusts_stored);
        if let Some(era) = stored_era {
            self.connection.expect(era);
        }
        if self.is_unwanted() && (stored_era.is_some() || !self.setup.is_first) {
            self.rest().await;
        }
        let mut pause = FIRST_PAUSE;
        loop {
            if self.service.tuning.load().is_shared_with_maibot {
                self.connection.expect(Era::Legacy);
            }
            let connected = Box::pin(self.connect_in_turn()).await;
            let has_started = connected.is_ok();
            let began = Instant::now();
            let cause = match connected {
                Ok(connected) => Box::pin(self.watch(connected)).await,
                Err(cause) => cause,
            };
            if has_started && (began.elapsed() > HEALTHY_AFTER || cause.code == Code::SessionLost) {
                pause = FIRST_PAUSE;
            }
            if cause.code == Code::Idle {
                let is_expected = self.service.tuning.load().settings.on_demand;
                self.instance.lost_state.store(!is_expected, Relaxed);
                self.rest().await;
                continue;
            }
            tracing::debug!(cause = ?cause.code, ?pause, "retrying after a pause");
            self.publish_failure(self.service.log.cleaned(cause), has_started, pause);
            tokio::join!(self.connection.close(), sleep(pause));
            pause = (pause * 4).min(LONGEST_PAUSE);
            // Only the first instance is retried for nobody, since the row shows its state.
            if !self.setup.is_first && self.is_unwanted() {
                self.rest().await;
                pause = FIRST_PAUSE;
            }
        }
    }

    fn is_unwanted(&self) -> bool {
        self.instance.demand.is_unwanted(self.setup)
    }

    async fn rest(&self) {
        tracing::debug!("idle until a call comes");
        self.publish(|old| old.disconnected(ServiceState::NotConnected, Some(Code::Idle.into())));
        self.connection.close().await;
        self.instance.demand.until_wanted(self.setup).await;
        self.publish(|old| Status {
            reason: Some(Code::Connecting.into()),
            ..old.clone()
        });
    }

    /// Waiting for a turn does not count against the startup timeout.
    async fn connect_in_turn(&self) -> Result<Connected, Message> {
        let turn = self.service.shared.starting.acquire().await;
        let first_line = self.setup.last_number();
        let mut connecting = pin!(self.connection.open());
        let quick = timeout(LONGEST_TURN, &mut connecting).await;
        drop(turn);
        match quick {
            Ok(outcome) => outcome,
            Err(_) => tokio::select! {
                outcome = connecting => outcome,
                never = self.show_download(first_line) => match never {},
            },
        }
    }

    async fn show_download(&self, first_line: u64) -> Infallible {
        let began = Instant::now();
        sleep(DOWNLOAD_SHOWN_AFTER).await;
        while self.connection.may_download() {
            let printed = self.setup.last_words(first_line);
            let progress = Code::Downloading
                .with("seconds", (LONGEST_TURN + began.elapsed()).as_secs())
                .with("printed", printed.lines().last().unwrap_or_default());
            self.publish(|old| Status {
                // While it is tried again, the row keeps saying why it failed.
                progress: (old.state != ServiceState::Error).then_some(progress),
                ..old.clone()
            });
            sleep(Duration::from_secs(1)).await;
        }
        std::future::pending().await
    }

    /// Looks after a new connection, and returns why it ended.
    async fn watch(&self, connected: Connected) -> Message {
        let Connected {
            link,
            lists,
            mut unclaimed,
        } = connected;
        let link = &link;
        // A list that is late stays as it was until it comes.
        let mut fresh = Lists::clone(&self.service.listing.lists());
        fresh.instructions = link.peer.instructions.as_deref().map(Arc::from);
        let mut late = Vec::new();
        let mut following = Vec::new();
        for (kind, list) in Kind::ALL.into_iter().zip(lists) {
            let start = match list {
                Some(list) => {
                    fresh = fresh.with(kind, list.items);
                    Start::Read(list.fresh_for)
                }
                None => {
                    late.push(kind);
                    Start::Missing
                }
            };
            let take = move |items| self.publish_list(link, kind, items);
            following.push(follow_list(self.setup, link, kind, start, take));
        }
        self.publish_connected(link, fresh, late);

        let take_unclaimed = async {
            while let Some(message) = unclaimed.recv().await {
                self.setup.take_unclaimed(link, message);
                // The clients' streams get a turn to send it, so that a burst does not overrun them.
                yield_now().await;
            }
            std::future::pending().await
        };
        tokio::select! {
            cause = link.closed() => cause,
            cause = until_unreachable(link, self.setup) => cause,
            () = self.instance.demand.until_idle(self.setup) => Code::Idle.into(),
            never = join_all(following) => match never[0] {},
            never = self.instance.subscriptions.follow(link, &**self.setup) => match never {},
            never = take_unclaimed => never,
        }
    }

    fn publish_connected(&self, link: &Arc<Link>, lists: Lists, late: Vec<Kind>) {
        let note = Code::LogConnected
            .with("tools", lists.of(Kind::Tool).len())
            .with("prompts", lists.of(Kind::Prompt).len())
            .with("resources", lists.of(Kind::Resource).len())
            .with("templates", lists.of(Kind::Template).len());
        tracing::info!("✓ MCP server '{}' {note}", printable(&self.service.name));
        self.setup.note(note);

        let mut demands = self.service.demands.lock();
        demands.redirect = link.was_redirected();
        demands.modern_era = self.connection.is_modern_only();
        drop(demands);

        let lists = self.adopt(link, lists, true);
        let configured = self.connection.launch.transport();
        self.publish(|old| Status {
            state: ServiceState::Connected,
            recovered_from: (old.state == ServiceState::Error).then(|| old.as_change()),
            lists: Some(lists),
            late,
            working_transport: Some(link.transport).filter(|used| *used != configured),
            link: Some(link.clone()),
            ..Status::default()
        });
    }

    fn publish_list(&self, link: &Link, kind: Kind, items: Option<Vec<Arc<Item>>>) {
        let mut lists = self.instance.lists();
        match items.filter(|items| items != lists.of(kind)) {
            Some(items) => {
                tracing::debug!(?kind, "a list has changed");
                let is_for_all = self.setup.owner.load().is_none() || link.is_stateless();
                lists = self.adopt(link, Lists::clone(&lists).with(kind, items), is_for_all);
            }
            None if self.instance.status().awaits(kind) => {}
            None => return,
        }
        self.publish(|old| {
            let mut status = old.clone();
            status.lists = Some(lists);
            status.late.retain(|late| *late != kind);
            status
        });
    }

    /// Lists that no owner has shaped become the service's. Those that have not changed keep their
    /// identity, so that no catalog is built again.
    fn adopt(&self, link: &Link, lists: Lists, is_for_all: bool) -> Arc<Lists> {
        let listing = &self.service.listing;
        let known = listing.lists();
        let is_changed = *known != lists;
        let lists = if is_changed { Arc::new(lists) } else { known };
        if is_for_all && self.setup.folder().is_none() {
            let is_news = is_changed || !listing.is_known();
            listing.replace(lists.clone(), self.fingerprint.clone(), link.era);
            if is_news {
                self.service.shared.offer_changed();
            }
        }
        lists
    }

    fn publish_failure(&self, cause: Message, has_started: bool, pause: Duration) {
        // The same failure again is no news.
        if self.instance.status().reason.as_ref() != Some(&cause) {
            let note = Code::LogFailed.with_message("cause", cause.clone());
            tracing::warn!(
                "⚠️ MCP server '{}' {}",
                printable(&self.service.name),
                printable(&note.to_string())
            );
            self.setup.note(note);
        }
        self.publish(|old| Status {
            retry_at: Some(now_ms() + pause.as_millis() as u64),
            start_failure: (!has_started).then(|| cause.clone()),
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
