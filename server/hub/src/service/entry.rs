//! A service as the rest of the program sees it. It outlives its connections.

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use model::api::StateChange;
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::lists::{Listing, StoredLists};
use crate::activity::Usage;
use crate::credentials::{Borrower, Credential};
use crate::instance::{Instance, Setup, Status, supervise};
use crate::log::Log;
use crate::shared::Shared;
use crate::storage::{SIGN_INS, file_for};
use crate::tuning::Tuning;

pub struct Service {
    pub name: Arc<str>,
    pub log: Arc<Log>,
    /// All callers share this one instance.
    pub(crate) instance: Arc<Instance>,
    pub(crate) credential: Arc<Credential>,
    pub(crate) usage: Mutex<Usage>,
    pub(super) listing: Arc<Listing>,
}

impl Service {
    /// Reads what is stored under this name, and starts the supervisor. It blocks. `former` is the
    /// same service under its last name, which hands over its log and its sign-in.
    pub(crate) fn start(
        name: &str,
        tuning: Arc<Tuning>,
        former: Option<&Self>,
        shared: &Arc<Shared>,
        supervisors: &TaskTracker,
    ) -> Arc<Self> {
        let log = former.map(|former| former.log.clone()).unwrap_or_default();
        let file = file_for(SIGN_INS, name);
        let credential = match former {
            Some(former) => {
                former.credential.take_file(file);
                former.credential.clone()
            }
            None => Credential::load(file, log.clone(), shared.clone()),
        };
        let setup = Arc::new(Setup {
            name: name.into(),
            log: log.clone(),
            shared: shared.clone(),
            tuning: ArcSwap::new(tuning),
            borrower: Borrower::Service(credential.clone()),
        });
        let stored = StoredLists::read(&*shared.options.storage, name);
        let instance = Instance::new(setup.clone(), stored.lists.clone());
        let listing = Arc::new(Listing::new(stored));

        let former_ended = former.map(|former| former.instance.ended.clone());
        let supervised = instance.clone();
        let keeper = listing.clone();
        let supervising = async move {
            // The old process may hold a port or a file that the new one needs.
            if let Some(ended) = former_ended {
                ended.cancelled().await;
            }
            supervise(supervised, keeper).await;
        };
        let span = tracing::debug_span!(parent: None, "connection", service = name);
        supervisors.spawn(supervising.instrument(span));

        Arc::new(Self {
            name: setup.name.clone(),
            log,
            instance,
            credential,
            usage: Mutex::default(),
            listing,
        })
    }

    pub fn status(&self) -> Arc<Status> {
        self.instance.status()
    }

    pub fn is_withheld(&self) -> bool {
        self.tuning().withheld
    }

    pub fn is_pinned(&self) -> bool {
        self.tuning().settings.pinned
    }

    pub fn usage(&self) -> Usage {
        self.usage.lock().clone()
    }

    /// Returns the latest changes of state, newest first.
    pub fn changes(&self) -> Vec<StateChange> {
        self.instance.changes()
    }

    /// Connects again now, whatever state it is in.
    pub fn restart(&self) {
        self.instance.restart();
    }

    pub(crate) fn tuning(&self) -> Guard<Arc<Tuning>> {
        self.instance.setup.tuning.load()
    }

    pub(crate) fn retune(&self, tuning: Arc<Tuning>) {
        self.instance.setup.tuning.store(tuning);
        self.instance.retuned();
    }

    /// Writes its lists and approvals if they have changed. It blocks.
    pub(crate) fn store_lists(&self) {
        let storage = &*self.instance.setup.shared.options.storage;
        self.listing
            .store(storage, &self.name, self.status().lists.clone());
    }
}
