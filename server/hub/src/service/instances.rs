//! A service's instances, and who gets which. An instance never passes from one owner to another.

use std::sync::Arc;

use indexmap::IndexMap;
use model::api::ServiceState;
use model::{Code, Message, Transport};
use parking_lot::Mutex;
use tracing::Instrument;
use upstream::LogSink;

use crate::caller::Caller;
use crate::instance::{Common, InUse, Instance, Setup, supervise};
use crate::launch::Launch;
use crate::owner::{Needs, Owner};

/// These limits are for the instances that run besides the first.
const MOST_PROCESSES: usize = 32;
const MOST_CONNECTIONS: usize = 1000;

/// A stopped instance is remembered, to tell its owner that its state was lost.
const MOST_REMEMBERED: usize = 2 * MOST_CONNECTIONS;

pub struct Instances {
    pub first: Arc<Instance>,
    /// This is also locked while the first instance gets or loses its owner, and during orders.
    others: Mutex<IndexMap<Owner, Arc<Instance>>>,
}

impl Instances {
    /// The first instance waits until its `predecessors` have ended, since they may hold a port or
    /// a file that it needs.
    pub fn start(service: &Arc<Common>, predecessors: Vec<Arc<Instance>>) -> Self {
        Self {
            first: supervised(Setup::new(service.clone(), None), predecessors),
            others: Mutex::default(),
        }
    }

    pub fn all(&self) -> Vec<Arc<Instance>> {
        let others = self.others.lock();
        let all = [&self.first].into_iter().chain(others.values());
        all.cloned().collect()
    }

    /// Returns the caller's instance, after claiming or starting one if it has none.
    pub fn use_for(&self, caller: &Caller) -> Result<InUse, Message> {
        let service = &self.first.setup.service;
        let owner = match Needs::of(caller, service.tuning.load().settings.instances) {
            Needs::First => return Ok(self.first.start_using()),
            Needs::Own(owner) => owner,
            Needs::Folder => return Err(Code::ProjectUnknown.into()),
        };
        let mut others = self.others.lock();
        let first_owner = self.first.setup.owner.load();
        if first_owner.as_deref() == Some(&owner) {
            return Ok(self.first.start_using());
        }
        let own = others.get(&owner).cloned();
        if let Some(own) = own.as_ref().filter(|own| own.is_active()) {
            return Ok(own.start_using());
        }
        if own.is_none() && first_owner.is_none() && owner.folder().is_none() {
            self.first.setup.owner.store(Some(Arc::new(owner)));
            service.shared.state_changed();
            return Ok(self.first.start_using());
        }

        let launch = self.first.launch().ok_or(Code::Stopped)?;
        let most = match launch.transport() {
            Transport::Stdio => MOST_PROCESSES,
            _ => MOST_CONNECTIONS,
        };
        if others.values().filter(|other| other.is_active()).count() >= most {
            return Err(Code::TooManyInstances.with("most", most));
        }
        if let Some(stopped) = own {
            return Ok(stopped.start_using());
        }
        if others.len() >= MOST_REMEMBERED
            && let Some(oldest) = others.values().position(|other| !other.is_active())
            && let Some((_, forgotten)) = others.shift_remove_index(oldest)
        {
            forgotten.end();
        }
        let instance = supervised(Setup::new(service.clone(), Some(owner.clone())), Vec::new());
        let in_use = instance.start_using();
        instance.run(Some(launch));
        others.insert(owner, instance);
        Ok(in_use)
    }

    /// Connects with this launch, or with none disconnects.
    pub fn run(&self, launch: Option<&Arc<Launch>>) {
        let others = self.others.lock();
        for instance in [&self.first].into_iter().chain(others.values()) {
            instance.run(launch.cloned());
        }
    }

    pub fn end(&self) {
        let others = self.others.lock();
        for instance in [&self.first].into_iter().chain(others.values()) {
            instance.end();
        }
    }

    /// Ends what these owners had. The first instance starts afresh, for whoever comes next.
    pub fn release(&self, is_gone: impl Fn(&Owner) -> bool) {
        let mut others = self.others.lock();
        for (_, instance) in others.extract_if(.., |owner, _| is_gone(owner)) {
            instance.setup.note(Code::LogOwnerGone.into());
            instance.end();
        }
        let first = &self.first.setup;
        if first.owner.load().as_deref().is_some_and(is_gone) {
            first.note(Code::LogOwnerGone.into());
            self.first.restart();
            first.owner.store(None);
            first.service.shared.state_changed();
        }
    }

    /// Says why this instance could not start, if the first one's running may be the cause.
    pub fn failure_of(&self, instance: &Instance) -> Option<Message> {
        let cause = instance.status().start_failure.clone()?;
        let is_second = !instance.setup.is_first && instance.setup.folder().is_none();
        (is_second && self.first.status().state == ServiceState::Connected)
            .then(|| Code::InstanceFailed.with_message("cause", cause))
    }
}

fn supervised(setup: Arc<Setup>, predecessors: Vec<Arc<Instance>>) -> Arc<Instance> {
    let instance = Instance::new(setup.clone());
    let supervising = supervise(instance.clone());
    let supervising = async move {
        for predecessor in predecessors {
            predecessor.ended.cancelled().await;
        }
        supervising.await;
    };
    let owner = setup.owner.load();
    let span = tracing::debug_span!(
        parent: None,
        "connection",
        service = &*setup.service.name,
        owner = owner.as_ref().map(|owner| owner.principal.label())
    );
    let supervisors = &setup.service.shared.supervisors;
    supervisors.spawn(supervising.instrument(span));
    instance
}
