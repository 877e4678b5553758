//! Keeps the configured MCP services connected, and is the one way to call them. It never sees
//! TOML.

mod announcement;
mod call;
mod caller;
mod catalog;
mod credentials;
mod hub;
mod input;
mod instance;
pub mod launch;
mod ledger;
mod listing;
mod log;
mod origins;
mod owner;
mod principal;
mod project;
mod random;
mod reconcile;
mod rules;
mod secrets;
mod service;
mod shared;
mod storage;
mod streams;
mod tuning;
mod usage;

pub use announcement::Announcement;
pub use call::{ANSWER_WITHIN, Ask, CallError, Exchange, OwnResult, Step};
pub use caller::Caller;
pub use catalog::{Catalog, Entry, Owners, READ_RESULT, Scope};
pub use hub::Hub;
pub use input::{Asker, Host, Refusal};
pub use instance::{Demands, Status};
pub use owner::{Owner, Part};
pub use principal::Principal;
pub use process::reaper;
pub use project::Project;
pub use random::random_token;
pub use secrets::{SECRETS, SecretId};
pub use service::{Service, SignIn, Subscription, Unapproved};
pub use shared::Options;
pub use storage::Storage;
pub use streams::{Heard, OpenStream};
pub use usage::{DURATION_BOUNDS, Usage};
