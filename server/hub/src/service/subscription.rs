//! One client's interest in a resource.

use budget::Held;

use crate::announcement::Announcement;
use crate::instance::InUse;

/// The service is unsubscribed when the last one for a URI is dropped.
pub struct Subscription {
    instance: InUse,
    pub uri: String,
    _held: Held,
}

impl Subscription {
    pub(crate) fn new(instance: InUse, uri: &str, held: Held) -> Self {
        instance.subscriptions.add(uri);
        Self {
            instance,
            uri: uri.to_owned(),
            _held: held,
        }
    }

    /// Waits, for a while, until the service knows. A service that is down is told when it is back.
    pub async fn established(&self) {
        self.instance.subscriptions.until_told(&self.uri).await;
    }

    /// Says whether its instance has ended for good, as when the service was renamed.
    pub fn is_orphaned(&self) -> bool {
        self.instance.is_ending()
    }

    /// An update may be about a part of the resource.
    pub fn covers(&self, announcement: &Announcement) -> bool {
        if announcement.service != self.instance.setup.service.name {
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
