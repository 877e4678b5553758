//! Timeouts that an answer which has already arrived still beats.

use std::pin::pin;
use std::time::Duration;

use tokio::time::error::Elapsed;
use tokio::time::timeout;

/// After the console was paused, as in a laptop's sleep, timers fire before anything is read. So a
/// timer that has run out gives the readers this long to catch up.
pub const LAST_CHANCE: Duration = Duration::from_millis(250);

pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Elapsed> {
    let mut work = pin!(work);
    match timeout(limit, &mut work).await {
        Ok(done) => Ok(done),
        Err(_) => timeout(LAST_CHANCE, work).await,
    }
}
