//! Slows the reading of a flood, which then fills the service's own pipe instead of our time.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::sleep;

const LINES_AT_A_TIME: isize = 128;
const PAUSE: Duration = Duration::from_millis(1);

/// Requests that were never answered must not add up to a free flood.
const MOST_CREDIT: isize = 1024;

/// A long line counts as several.
const BYTES_IN_A_LINE: usize = 1 << 10;

/// This counts the lines that were read since the last pause, and that nobody had asked for.
#[derive(Default)]
pub struct Pace(AtomicIsize);

impl Pace {
    /// Call it for each line. A reply's `bytes` are 0, since its caller wants them all.
    pub async fn after_line(&self, bytes: usize) {
        let weight = 1 + (bytes / BYTES_IN_A_LINE).cast_signed();
        if self.0.fetch_add(weight, Relaxed) + weight >= LINES_AT_A_TIME {
            self.0.store(0, Relaxed);
            Box::pin(sleep(PAUSE)).await;
        }
    }

    /// Lets the reply to a request pass for nothing.
    pub fn expect_reply(&self) {
        if self.0.load(Relaxed) > -MOST_CREDIT {
            self.0.fetch_sub(1, Relaxed);
        }
    }
}
