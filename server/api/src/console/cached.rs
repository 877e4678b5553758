//! What the console keeps in memory, so that a poll reads no file.

use std::sync::Arc;

use bytes::Bytes;
use config::Snapshot;
use model::Message;
use model::api::State;

#[derive(Default)]
pub struct Files {
    /// What runs: each file as it is, or as it was when it could last be understood.
    pub good: Arc<Snapshot>,
    pub read_only: Option<Message>,
}

impl Files {
    pub fn problems(&self) -> &[model::Problem] {
        self.good.problems()
    }
}

/// The answer to a poll, kept until the files or the connections change.
pub struct Polled {
    pub state: State,
    pub json: Bytes,
    pub etag: String,
    pub made_from: (Arc<Files>, u64),
}
