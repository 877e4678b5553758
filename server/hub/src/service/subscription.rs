//! One client's interest in a resource.

use std::sync::Arc;

use super::entry::Service;
use crate::instance::{InUse, Instance};
use crate::shared::Announcement;

/// The service is unsubscribed when the last one for a URI is dropped.
pub struct Subscription {
    instance: Arc<Instance>,
    uri: String,
    _in_use: InUse,
}

impl Subscription {
    pub fn new(service: &Service, uri: &str) -> Self {
        let instance = service.instance.clone();
        instance.subscriptions.add(uri);
        Self {
            _in_use: instance.start_using(),
            instance,
            uri: uri.to_owned(),
        }
    }

    /// Waits, for a while, until the service knows. A service that is down is told when it is back.
    pub async fn established(&self) {
        self.instance.subscriptions.until_told(&self.uri).await;
    }

    /// An update may be about a part of the resource.
    pub fn covers(&self, announcement: &Announcement) -> bool {
        if announcement.service != self.instance.setup.name {
            return false;
        }
        let Some(updated) = announcement.params.text("uri") else {
            return false;
        };
        let is_inside = |rest: &str| {
            rest.is_empty() || rest.starts_with(['/', '#', '?']) || self.uri.ends_with('/')
        };
        updated.strip_prefix(&self.uri).is_some_and(is_inside)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.instance.subscriptions.remove(&self.uri);
    }
}
