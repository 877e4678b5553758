//! Holds requests back while the console starts. Some clients list only once, and keep what they get.

use std::sync::Arc;
use std::time::Duration;

use model::ToolNames;
use protocol::Kind;
use tokio::time::{sleep, timeout_at};

use super::state::Hub;
use crate::caller::Caller;
use crate::catalog::{Catalog, Scope};
use crate::service::Service;

const LONGEST_HOLD: Duration = Duration::from_secs(15);

/// The official clients give up on `server/discover` after 10 s.
const LONGEST_GREETING_HOLD: Duration = Duration::from_secs(8);

/// A waiting call builds the catalog anew no more often than this.
const LOOK_EVERY: Duration = Duration::from_millis(20);

impl Hub {
    /// Returns once each service has given this list, or has failed.
    pub async fn until_listed(&self, scope: &Scope, kind: Kind) {
        if self.started.elapsed() < LONGEST_HOLD {
            let services: Vec<_> = self.catalog_with(scope, &[]).services().cloned().collect();
            self.until_done(&services, kind, LONGEST_HOLD).await;
        }
    }

    /// Returns once each service's instructions are known, if only from an earlier start.
    pub async fn until_introduced(&self, scope: &Scope) {
        if self.started.elapsed() < LONGEST_GREETING_HOLD {
            let catalog = self.catalog_with(scope, &[]);
            let waiting = self.until_done(&catalog.unknown, Kind::Tool, LONGEST_GREETING_HOLD);
            waiting.await;
        }
    }

    /// Returns the caller's catalog, once no service that is starting could own this name.
    pub async fn catalog_for_name(
        &self,
        scope: &Scope,
        caller: &Caller,
        kind: Kind,
        name: &str,
    ) -> Arc<Catalog> {
        loop {
            let catalog = self.catalog(scope, caller);
            if !self.is_in_doubt(&catalog, kind, name) {
                return catalog;
            }
            Box::pin(sleep(LOOK_EVERY)).await;
        }
    }

    fn is_in_doubt(&self, catalog: &Catalog, kind: Kind, name: &str) -> bool {
        let awaits = |service: &Arc<Service>| service.status().awaits(kind);
        let is_starting = || self.started.elapsed() < LONGEST_HOLD;
        let is_prefixed = catalog.settings.gateway.tool_names == ToolNames::Prefixed
            && matches!(kind, Kind::Tool | Kind::Prompt);
        let Some(entry) = catalog.owner(kind, name) else {
            let could_own = |service: &&Arc<Service>| !is_prefixed || could_prefix(service, name);
            return is_starting() && catalog.services().filter(could_own).any(awaits);
        };
        if catalog.unknown.is_empty() || is_prefixed || name.starts_with("mcp_") || !is_starting() {
            return false;
        }
        let is_earlier = |service: &&Arc<Service>| !Arc::ptr_eq(service, &entry.service);
        let earlier = catalog.services().take_while(is_earlier);
        earlier
            .filter(|service| !service.common.listing.is_known())
            .any(awaits)
    }

    async fn until_done(&self, services: &[Arc<Service>], kind: Kind, longest: Duration) {
        let mut states = self.shared.states.subscribe();
        for service in services {
            while service.status().awaits(kind) {
                let changed = timeout_at(self.started + longest, states.changed());
                if changed.await.is_err() {
                    return;
                }
            }
        }
    }
}

/// A name that ends in a hash may have lost its service's name.
fn could_prefix(service: &Service, name: &str) -> bool {
    let is_hashed = matches!(name.as_bytes().last_chunk::<9>(),
        Some([b'_', hash @ ..]) if hash.iter().all(u8::is_ascii_hexdigit));
    is_hashed || name.starts_with(&format!("mcp_{}_", service.name))
}
