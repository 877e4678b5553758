//! Keeps file access and parsing off the thread that relays calls.

use model::{Code, Message};

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Message> + Send + 'static,
) -> Result<T, Message> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Code::Internal.with("cause", error))?
}
