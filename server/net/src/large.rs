//! Keeps a large message from holding up the thread that relays everyone's calls.

use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::Either;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

/// Parsing or copying this much takes about a millisecond.
pub const LARGE_BYTES: usize = 1 << 20;

/// Runs work whose time grows with `bytes`: at once if they are few, and else on another thread.
pub fn sized_work<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = T> + Send {
    if bytes <= LARGE_BYTES {
        return Either::Left(std::future::ready(work()));
    }
    let span = tracing::Span::current();
    let running = spawn_blocking(move || span.in_scope(work));
    Either::Right(running.map(|done| done.expect("the work neither panics nor is aborted")))
}

/// Returns the same bytes. If they are many, they are freed on another thread, since that takes long too.
pub fn freed_aside(bytes: Bytes) -> Bytes {
    struct Aside(Bytes);
    impl Drop for Aside {
        fn drop(&mut self) {
            let bytes = std::mem::take(&mut self.0);
            if let Ok(runtime) = Handle::try_current() {
                runtime.spawn_blocking(move || drop(bytes));
            }
        }
    }
    impl AsRef<[u8]> for Aside {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    if bytes.len() <= 8 * LARGE_BYTES {
        return bytes;
    }
    Bytes::from_owner(Aside(bytes))
}

/// Counts the bytes that a task has moved since it last let others go ahead.
#[derive(Default)]
pub struct Turns(usize);

impl Turns {
    /// A task that only yields is polled again before the sockets are looked at, so this sleeps.
    pub async fn after(&mut self, bytes: usize) {
        self.0 += bytes;
        if self.0 > 2 * LARGE_BYTES {
            self.0 = 0;
            Box::pin(sleep(Duration::from_micros(1))).await;
        }
    }
}
