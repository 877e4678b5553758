//! The second stage: whether a call that has a route may take it.

use std::sync::Arc;
use std::time::Instant;

use model::{Code, Message};
use protocol::Kind;

use super::route::Route;
use crate::caller::Caller;
use crate::catalog::{Catalog, Entry, Scope};
use crate::hub::Hub;
use crate::principal::Principal;

/// Leave to make one call. It lapses if the tool stops being offered before the call is sent.
pub struct Permit {
    scope: Scope,
    generation: u64,
}

/// The error is the rule that refuses, which is for the admin alone.
pub fn admit(catalog: &Catalog, route: &Route<'_>) -> Result<Permit, Message> {
    if let Route::Tool(entry) | Route::Prompt(entry) = route
        && !entry.is_open()
    {
        let unknown = || Code::NotOffered.with("name", &entry.name);
        return Err(entry.why_not_listed().unwrap_or_else(unknown));
    }
    Ok(Permit {
        scope: catalog.scope.clone(),
        generation: catalog.generation,
    })
}

/// Counts a call against each `calls_per_minute` that it is under.
pub fn count(
    hub: &Hub,
    catalog: &Catalog,
    service: &str,
    principal: &Principal,
) -> Result<(), Message> {
    let rates = catalog.policy.rates(service);
    if rates.clone().next().is_none() {
        return Ok(());
    }
    hub.rates.take(principal, rates, Instant::now())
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
        // A call that no admin has seen must not slip under a new rule that asks for one.
        now.is_some_and(|now| {
            now.is_open() && (now.why_asks().is_none() || tool.why_asks().is_some())
        })
    }
}
