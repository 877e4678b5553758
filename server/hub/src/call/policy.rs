//! The second stage: whether a call that has a route may take it.

use std::sync::Arc;

use protocol::Kind;

use super::route::{Route, Unknown};
use crate::caller::Caller;
use crate::catalog::{Catalog, Entry, Scope};
use crate::hub::Hub;
use crate::principal::Principal;

/// Leave to make one call. It lapses if the tool stops being offered before the call is sent.
pub struct Permit {
    scope: Scope,
    generation: u64,
}

/// A refusal looks like an unknown name, so that an agent cannot learn what is hidden from it.
pub fn admit(
    catalog: &Catalog,
    route: &Route<'_>,
    principal: &Principal,
) -> Result<Permit, Unknown> {
    if let Route::Tool(entry) | Route::Prompt(entry) = route
        && !entry.is_open()
    {
        let principal = principal.label();
        let reason = entry.why_not_listed().map(|reason| reason.code);
        tracing::debug!(principal, name = &*entry.name, ?reason, "refused a call");
        return Err(Unknown(entry.name.to_string()));
    }
    Ok(Permit {
        scope: catalog.scope.clone(),
        generation: catalog.generation,
    })
}

impl Permit {
    /// While a call waits for its service, the tool may be switched off.
    pub fn still_covers(&self, hub: &Hub, caller: &Caller, tool: &Entry) -> bool {
        if hub.offer_generation() == self.generation {
            return true;
        }
        let is_same = |now: &&Entry| {
            Arc::ptr_eq(&now.service, &tool.service) && now.item.key == tool.item.key
        };
        let catalog = hub.catalog(&self.scope, caller);
        let now = catalog.entries(Kind::Tool).iter().find(is_same);
        now.is_some_and(Entry::is_open)
    }
}
