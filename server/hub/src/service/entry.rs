//! A service as the rest of the program sees it. It outlives its connections.

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use model::Message;
use model::api::StateChange;
use parking_lot::Mutex;
use protocol::Lists;

use super::instances::Instances;
use crate::credentials::{Borrower, Credential};
use crate::instance::{Common, Demands, Instance, Status};
use crate::listing::{Listing, StoredLists};
use crate::log::Log;
use crate::owner::Owner;
use crate::shared::Shared;
use crate::storage::{SIGN_INS, file_for};
use crate::tuning::Tuning;
use crate::usage::Usage;

pub struct Service {
    pub name: Arc<str>,
    pub log: Arc<Log>,
    pub(crate) former_names: Vec<String>,
    pub(crate) common: Arc<Common>,
    pub(crate) instances: Instances,
    pub(crate) credential: Arc<Credential>,
    pub(crate) usage: Mutex<Usage>,
}

impl Service {
    /// Reads what is stored under this name, and starts the first instance's supervisor. It blocks.
    /// `former` is the same service under its last name, which hands over its log and its sign-in.
    pub(crate) fn start(
        name: &str,
        former_names: Vec<String>,
        tuning: Arc<Tuning>,
        former: Option<&Self>,
        shared: &Arc<Shared>,
    ) -> Arc<Self> {
        let log = match former {
            Some(former) => former.log.clone(),
            None => Arc::new(Log::after_lines(shared.options.record.log_of(name))),
        };
        let file = file_for(SIGN_INS, name);
        let credential = match former {
            Some(former) => {
                former.credential.take_file(file);
                former.credential.clone()
            }
            None => Credential::load(file, log.clone(), shared.clone()),
        };
        let common = Arc::new(Common {
            name: name.into(),
            log: log.clone(),
            account: Default::default(),
            shared: shared.clone(),
            tuning: ArcSwap::new(tuning),
            borrower: Borrower::Service(credential.clone()),
            listing: Listing::new(StoredLists::read(&*shared.options.storage, name)),
            demands: Mutex::default(),
            risky_folder: Default::default(),
            fetching: Default::default(),
        });
        let predecessors = former.map(|former| former.instances.all());
        Arc::new(Self {
            name: common.name.clone(),
            log,
            former_names,
            instances: Instances::start(&common, predecessors.unwrap_or_default()),
            common,
            credential,
            usage: Mutex::default(),
        })
    }

    /// Returns the first instance's status, which stands for the service.
    pub fn status(&self) -> Arc<Status> {
        self.instances.first.status()
    }

    /// Returns what the admin's calls can use.
    pub fn lists(&self) -> Arc<Lists> {
        self.instances.first.lists()
    }

    /// Returns the owner and the status of each instance, the first one first.
    pub fn instances(&self) -> Vec<(Option<Arc<Owner>>, Arc<Status>)> {
        let describe = |one: Arc<Instance>| (one.setup.owner.load_full(), one.status());
        self.instances.all().into_iter().map(describe).collect()
    }

    pub fn first_owner(&self) -> Option<Arc<Owner>> {
        self.instances.first.setup.owner.load_full()
    }

    /// Says why a further instance could not start, although the first one runs.
    pub fn instance_failure(&self) -> Option<Message> {
        let all = self.instances.all();
        all.iter().find_map(|one| self.instances.failure_of(one))
    }

    pub fn is_or_was(&self, name: &str) -> bool {
        *self.name == *name || self.former_names.iter().any(|former| former == name)
    }

    pub fn is_withheld(&self) -> bool {
        self.tuning().withheld
    }

    pub fn is_pinned(&self) -> bool {
        self.tuning().settings.pinned
    }

    /// Says whether it is pinned only by what a rename left under its old name.
    pub fn inherits_pin(&self) -> bool {
        self.tuning().inherits_pin
    }

    pub fn demands(&self) -> Demands {
        *self.common.demands.lock()
    }

    /// Returns a folder that it is given, and that has the console's own files in it.
    pub fn risky_folder(&self) -> Option<std::path::PathBuf> {
        self.common.risky_folder.lock().clone()
    }

    pub fn usage(&self) -> Usage {
        self.usage.lock().clone()
    }

    /// Returns the latest changes of state, newest first.
    pub fn changes(&self) -> Vec<StateChange> {
        self.instances.first.changes()
    }

    /// Connects every instance again now, whatever state it is in.
    pub fn restart(&self) {
        for instance in self.instances.all() {
            instance.restart();
        }
    }

    pub(crate) fn tuning(&self) -> Guard<Arc<Tuning>> {
        self.common.tuning.load()
    }

    pub(crate) fn retune(&self, tuning: Arc<Tuning>) {
        let old = self.common.tuning.swap(tuning.clone());
        self.instances.release(|owner| {
            old.settings.instances != tuning.settings.instances
                || old.has_own_secret(&owner.principal) != tuning.has_own_secret(&owner.principal)
        });
        for instance in self.instances.all() {
            instance.retuned();
        }
    }

    /// Writes its lists and approvals if they have changed. It blocks.
    pub(crate) fn store_lists(&self) {
        let storage = &*self.common.shared.options.storage;
        self.common.listing.store(storage, &self.name);
    }
}
