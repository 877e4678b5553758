//! What the routes share.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use http::header::ETAG;
use model::Message;
use model::api::{EntryKind, Failure, Outcome};
use record::Entry;
use serde::Serialize;

use crate::{Access, AtRevision, Console, Visitor};

#[derive(Clone)]
pub struct App {
    pub console: Arc<Console>,
    pub access: Arc<Access>,
    pub gateway: Arc<gateway::Gateway>,
}

const LOOK_EVERY: Duration = Duration::from_secs(1);

impl App {
    /// Consoles that share a data folder share their people and sign-ins.
    pub fn follow_other_consoles(&self) {
        let app = self.clone();
        self.console
            .hub
            .keep_running("sign-ins", move || app.clone().keep_refreshing());
    }

    async fn keep_refreshing(self) -> Infallible {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let access = self.access.clone();
            let _ = self
                .console
                .blocking(move |console| access.refresh(&console.hub.settings()))
                .await;
        }
    }

    /// Runs work that may wait for the disk.
    pub(super) async fn with_access<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Access) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let access = self.access.clone();
        self.console.blocking(move |_| work(&access)).await?
    }

    /// Records something that an admin did, and that makes no version in the history.
    pub(super) fn note(&self, visitor: &Visitor, what: impl Into<Message>) {
        self.note_about("", visitor, what);
    }

    pub(super) fn note_about(&self, service: &str, visitor: &Visitor, what: impl Into<Message>) {
        let event = Entry::event(EntryKind::Admin, Outcome::Ok, what);
        self.record(event.by(&visitor.person.name).about(service));
    }

    pub(super) fn record(&self, event: Entry) {
        self.console.hub.record().add(event);
    }
}

pub fn at_revision(read: AtRevision<impl Serialize>) -> impl IntoResponse {
    let etag = format!("\"{}\"", read.revision);
    ([(ETAG, etag)], Json(read.body))
}
