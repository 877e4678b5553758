//! A service's notification that belongs to no call, and who may hear it.

use std::sync::Arc;

use protocol::{Method, Object};
use upstream::Audience;

use crate::caller::Caller;
use crate::owner::{Needs, Owner};
use crate::principal::Principal;
use crate::tuning::Tuning;

pub struct Announcement {
    pub service: Arc<str>,
    pub method: Method,
    pub params: Object,
    pub(crate) source: Source,
    pub(crate) audience: Audience,
}

/// An instance, as far as it takes to tell whose it is.
pub(crate) struct Source {
    pub tuning: Arc<Tuning>,
    pub is_first: bool,
    pub owner: Option<Arc<Owner>>,
}

impl Source {
    /// Whether this caller's calls go to this instance.
    pub fn serves(&self, caller: &Caller) -> bool {
        match Needs::of(caller, self.tuning.instances_for(&caller.principal)) {
            Needs::First => self.is_first,
            Needs::Own(owner) => self.owner.as_deref() == Some(&owner),
            Needs::Folder => false,
        }
    }
}

impl Announcement {
    pub fn may_reach(&self, caller: &Caller) -> bool {
        let is_served = self.source.serves(caller);
        // An update tells of the instance's state, which all of its users share.
        if self.method == Method::ResourceUpdated {
            return is_served;
        }
        match self.audience {
            Audience::Anyone => is_served || self.source.owner.is_none(),
            Audience::Admin => is_served && caller.principal == Principal::Admin,
            Audience::Key(key) => is_served && caller.principal.number() == key,
            Audience::Nobody => false,
        }
    }

    /// Whether it may stem from a call, which for whoever may hear it was one of their own.
    pub fn follows_call(&self) -> bool {
        self.audience != Audience::Anyone
    }
}
