//! Which service an instance is of, and whose it is.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::{ArcSwap, ArcSwapOption};
use budget::Account;
use model::Message;
use model::api::LogSource;
use parking_lot::Mutex;
use protocol::{Object, task};
use sha2::{Digest, Sha256};
use upstream::LogSink;

use crate::announcement::Source;
use crate::credentials::Borrower;
use crate::listing::Listing;
use crate::log::{Log, Writer};
use crate::owner::{Owner, Part};
use crate::shared::Shared;
use crate::tuning::Tuning;

/// What the instances of one service have in common.
pub struct Common {
    pub name: Arc<str>,
    pub log: Arc<Log>,
    pub account: Account,
    pub shared: Arc<Shared>,
    pub tuning: ArcSwap<Tuning>,
    pub borrower: Borrower,
    pub listing: Listing,
    pub demands: Mutex<Demands>,
    /// A folder that it is given has the console's own files in it.
    pub risky_folder: Mutex<Option<PathBuf>>,
    /// This is held while its package is downloaded for a sandbox.
    pub fetching: tokio::sync::Mutex<()>,
}

/// What a service has been seen to need of its client, which not every client can give.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    pub redirect: bool,
    pub modern_era: bool,
    pub questions: bool,
}

pub struct Setup {
    pub service: Arc<Common>,
    /// No two instances have the same number.
    pub number: u64,
    pub is_first: bool,
    /// The first instance has no owner until one claims it.
    pub owner: ArcSwapOption<Owner>,
}

impl Common {
    /// Services choose their tasks' ids without knowing of each other, so agents see each id with
    /// this in front.
    pub fn task_prefix(&self) -> String {
        hex::encode(&Sha256::digest(&*self.name)[..4]) + "-"
    }

    pub fn expose_task(&self, fields: &mut Object) {
        task::rename(fields, &|id| self.task_prefix() + id);
    }

    pub fn restore_task(&self, fields: &mut Object) {
        let prefix = self.task_prefix();
        task::rename(fields, &|id| id.strip_prefix(&prefix).unwrap_or(id).into());
    }
}

impl Setup {
    /// Without an owner, this is for the first instance.
    pub fn new(service: Arc<Common>, owner: Option<Owner>) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            service,
            number: NEXT.fetch_add(1, Relaxed),
            is_first: owner.is_none(),
            owner: ArcSwapOption::from_pointee(owner),
        })
    }

    pub fn source(&self) -> Source {
        Source {
            tuning: self.service.tuning.load_full(),
            is_first: self.is_first,
            owner: self.owner.load_full(),
        }
    }

    pub fn folder(&self) -> Option<Arc<Path>> {
        self.owner.load().as_ref()?.folder().cloned()
    }

    /// Most clients leave without ending their session, so a session's instance always has one.
    pub fn idle_timeout(&self) -> Option<Duration> {
        let is_of_session = |owner: &Owner| matches!(owner.part, Part::Session(_));
        let is_lasting = self.is_first && !self.owner.load().as_deref().is_some_and(is_of_session);
        self.service.tuning.load().idle_timeout(is_lasting)
    }

    /// An agent that is still connected keeps its state, unless the service is to run on demand.
    pub fn is_kept_by_stream(&self) -> bool {
        let source = self.source();
        let shared = &self.service.shared;
        !self.service.tuning.load().settings.on_demand
            && shared.streams.has_one_of(|caller| source.serves(caller))
    }

    fn writer(&self) -> Writer {
        let owner = self.owner.load();
        Writer {
            number: self.number,
            owner: owner.as_deref().map(Owner::label),
        }
    }
}

impl LogSink for Setup {
    fn push(&self, source: LogSource, text: &str) {
        self.service.log.append(self.writer(), source, text, None);
    }

    fn note(&self, message: Message) {
        self.service.log.note_from(self.writer(), message);
    }

    fn excerpt(&self, text: &str, most_bytes: usize) -> String {
        self.service.log.excerpt(text, most_bytes)
    }

    fn last_number(&self) -> u64 {
        self.service.log.last_number()
    }

    /// These end up in an agent's error, so they are never another instance's.
    fn last_words(&self, number: u64) -> String {
        self.service.log.last_words(self.number, number)
    }
}
