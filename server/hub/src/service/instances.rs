//! A service's instances, and who gets which. An instance never passes from one owner to another.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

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

/// At the limit, a key's own instance gives way to its next one after this long without a call.
const GIVES_WAY_AFTER: Duration = Duration::from_secs(60);

type Others = IndexMap<Owner, Arc<Instance>>;

pub struct Instances {
    pub first: Arc<Instance>,
    /// This is also locked while the first instance gets or loses its owner, and during orders.
    others: Mutex<Others>,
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
        let tuning = service.tuning.load();
        let owner = match Needs::of(caller, tuning.instances_for(&caller.principal)) {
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
        let is_working =
            |own: &&Arc<Instance>| own.is_active() && own.status().start_failure.is_none();
        if let Some(own) = own.as_ref().filter(is_working) {
            return Ok(own.start_using());
        }
        // Once it has stopped for being idle, the first instance has nothing left of its owner's.
        let is_first_free = first_owner.is_none() || !self.first.is_active();
        if is_first_free && owner.folder().is_none() && !tuning.has_own_secret(&owner.principal) {
            return Ok(self.claim_first(owner, &mut others));
        }

        let launch = self.first.launch().ok_or(Code::Stopped)?;
        if !own.as_ref().is_some_and(|own| own.is_active()) {
            make_room(&others, &owner, &launch)?;
        }
        let own = own.unwrap_or_else(|| self.add(owner, &mut others));
        Ok(own.start_using())
    }

    fn claim_first(&self, owner: Owner, others: &mut Others) -> InUse {
        let first = &self.first;
        let stopped = others.shift_remove(&owner);
        let has_lost_state = first.take_lost_state();
        if let Some(former) = first.setup.owner.swap(Some(Arc::new(owner)))
            && has_lost_state
        {
            self.add(Owner::clone(&former), others).note_lost_state();
        }
        if let Some(stopped) = stopped {
            if stopped.take_lost_state() {
                first.note_lost_state();
            }
            stopped.end();
        }
        let in_use = first.start_using();
        first.retuned();
        first.setup.service.shared.state_changed();
        in_use
    }

    /// The new instance starts once it is used.
    fn add(&self, owner: Owner, others: &mut Others) -> Arc<Instance> {
        if others.len() >= MOST_REMEMBERED
            && let Some(oldest) = others.values().position(|other| !other.is_active())
            && let Some((_, forgotten)) = others.shift_remove_index(oldest)
        {
            forgotten.end();
        }
        let service = self.first.setup.service.clone();
        let instance = supervised(Setup::new(service, Some(owner.clone())), Vec::new());
        instance.run(self.first.launch());
        others.insert(owner, instance.clone());
        instance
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
            self.first.take_lost_state();
            first.service.shared.state_changed();
        }
    }

    /// Says why this instance could not start, if the first one's running may be the cause.
    pub fn failure_of(&self, instance: &Instance) -> Option<Message> {
        let cause = instance.status().start_failure.clone()?;
        let owner = instance.setup.owner.load_full()?;
        let tuning = instance.setup.service.tuning.load();
        let differs = owner.folder().is_some() || tuning.has_own_secret(&owner.principal);
        let is_second = !instance.setup.is_first && !differs;
        let failed = Code::InstanceFailed.with("owner", owner.principal.label());
        (is_second && self.first.status().state == ServiceState::Connected)
            .then(|| failed.with_message("cause", cause))
    }
}

/// At the limit, stops the longest abandoned instance of the key that has the most. So sessions that
/// one key never ended cannot shut the others out.
fn make_room(others: &Others, newcomer: &Owner, launch: &Launch) -> Result<(), Message> {
    let most = match launch.transport() {
        Transport::Stdio => MOST_PROCESSES,
        _ => MOST_CONNECTIONS,
    };
    let active = || others.iter().filter(|(_, other)| other.is_active());
    if active().count() < most {
        return Ok(());
    }
    let mut counts = HashMap::from([(&newcomer.principal, 0)]);
    for (owner, _) in active() {
        *counts.entry(&owner.principal).or_default() += 1;
    }
    let candidates = active().filter_map(|(owner, instance)| {
        let count = counts[&owner.principal];
        let abandoned_for = instance.abandoned_for()?;
        let gives_way = if owner.principal == newcomer.principal {
            abandoned_for >= GIVES_WAY_AFTER
        } else {
            count > counts[&newcomer.principal] + 1
        };
        gives_way.then_some(((count, abandoned_for), instance))
    });
    let (_, instance) = candidates
        .max_by_key(|(rank, _)| *rank)
        .ok_or_else(|| Code::TooManyInstances.with("most", most))?;
    instance.stop_as_idle();
    Ok(())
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
