//! Keeps the configured MCP services connected, and is the one way to call them. It never sees TOML.

mod abilities;
mod activity;
mod approval;
mod asker;
mod attend;
mod call;
mod catalog;
mod connect;
mod demand;
mod handshake;
mod hub;
mod inbox;
pub mod launch;
mod link;
mod lists;
mod log;
mod memory;
mod names;
mod oauth;
mod plan;
pub mod protocol;
mod service;
mod subscriptions;
mod supervisor;
mod wire;

pub use abilities::{Abilities, ELICIT, Host, LIST_ROOTS, SAMPLE};
pub use activity::{CallFilter, DURATION_BOUNDS, Usage};
pub use approval::Unapproved;
pub use asker::{Asker, Refusal};
pub use call::{ANSWER_WITHIN, Ask, CallError, Caller, Exchange, Step};
pub use catalog::{Catalog, Entry, Scope};
use hub::Shared;
pub use hub::{Hub, Options};
pub use lists::{Item, Kind, Lists};
pub use log::now_ms;
pub use memory::Shelf;
pub use oauth::SignIn;
pub use service::{Service, Status};
pub use subscriptions::{Announcement, Subscription};
pub use wire::reaper;

/// 192 random bits, as hex.
pub fn random_token() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system provides randomness");
    hex::encode(bytes)
}
