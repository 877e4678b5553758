//! Keeps the configured MCP services connected, and is the one way to call them. It never sees
//! TOML.

mod activity;
mod call;
mod catalog;
mod credentials;
mod hub;
mod input;
mod instance;
pub mod launch;
mod ledger;
mod log;
mod principal;
mod random;
mod reconcile;
mod service;
mod shared;
mod storage;
mod tuning;

pub use activity::{CallFilter, DURATION_BOUNDS, Usage};
pub use call::{ANSWER_WITHIN, Ask, CallError, Caller, Exchange, OwnResult, Step};
pub use catalog::{Catalog, Entry, Scope};
pub use hub::Hub;
pub use input::{Asker, Host, Refusal};
pub use instance::Status;
pub use principal::Principal;
pub use process::reaper;
pub use random::random_token;
pub use service::{Service, SignIn, Subscription, Unapproved};
pub use shared::{Announcement, Options};
pub use storage::Storage;
