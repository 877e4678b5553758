//! What one service offers to one client.

use std::sync::Arc;

use protocol::Lists;

use crate::instance::Instance;
use crate::service::Service;

pub struct Offer {
    pub service: Arc<Service>,
    pub lists: Arc<Lists>,
    /// It is connected, or about to be.
    pub is_up: bool,
}

impl Offer {
    /// `own` are the client's instances that differ from their services.
    pub fn new(service: &Arc<Service>, own: &[Arc<Instance>]) -> Self {
        let is_of_service = |one: &&Arc<Instance>| Arc::ptr_eq(&one.setup.service, &service.common);
        let own = own.iter().find(is_of_service);
        Self {
            service: service.clone(),
            lists: own.map_or_else(|| service.common.listing.lists(), |own| own.lists()),
            is_up: own.is_some() || service.status().is_listed(),
        }
    }

    /// Returns the service's instances whose owners are offered something else.
    pub fn differing(&self) -> impl Iterator<Item = Arc<Instance>> {
        let differs = |instance: &Arc<Instance>| {
            let status = instance.status();
            let has_other_lists = |own| !Arc::ptr_eq(own, &self.lists);
            status.lists.as_ref().is_some_and(has_other_lists) || status.is_running() && !self.is_up
        };
        self.service.instances.all().into_iter().filter(differs)
    }
}
