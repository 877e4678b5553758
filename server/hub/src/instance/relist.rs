//! Reads a list again whenever it may have changed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::{Code, Transport};
use protocol::{Item, Kind};
use tokio::time::{sleep, timeout};
use upstream::{Link, fetch_list};

use super::setup::Setup;

/// A remote service can be redeployed without a word.
const REMOTE_LISTS_EVERY: Duration = Duration::from_secs(30);
const SHORTEST_LIFETIME: Duration = Duration::from_secs(1);

/// A flood of notifications costs no more than one list in this time.
const PAUSE: Duration = Duration::from_millis(200);

/// What is known of a list when the connection opens.
pub enum Start {
    Missing,
    /// This holds how long the service said that it can be relied on.
    Read(Option<Duration>),
}

/// `take` is given the items, or `None` if they could not be read.
pub async fn follow_list(
    setup: &Setup,
    link: &Arc<Link>,
    kind: Kind,
    start: Start,
    take: impl Fn(Option<Vec<Arc<Item>>>),
) -> Infallible {
    let mut wait = match start {
        Start::Missing => Duration::ZERO,
        Start::Read(fresh_for) => lifetime(link, fresh_for),
    };
    loop {
        let _ = timeout(wait, link.list_changed(kind).notified()).await;
        let limit = setup.service.tuning.load().startup_timeout;
        match Box::pin(fetch_list(link, kind, limit)).await {
            Ok(list) => {
                wait = lifetime(link, list.fresh_for);
                take(Some(list.items));
            }
            Err(cause) => {
                wait = lifetime(link, None);
                let note = Code::LogRequestFailed.with("request", kind.list_method());
                link.note_once(note.with_message("cause", cause));
                take(None);
            }
        }
        sleep(PAUSE).await;
    }
}

fn lifetime(link: &Link, fresh_for: Option<Duration>) -> Duration {
    let longest = match link.transport {
        Transport::Stdio => Duration::MAX,
        _ => REMOTE_LISTS_EVERY,
    };
    fresh_for.map_or(longest, |given| given.clamp(SHORTEST_LIFETIME, longest))
}
