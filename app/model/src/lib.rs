//! What the server, the CLI and the pages agree on: the configuration, its one validator, and the API's types.
//!
//! No I/O and no Leptos, so that it builds for wasm.

mod address;
pub mod api;
#[cfg(not(target_arch = "wasm32"))]
mod clock;
mod config;
pub mod draft;
mod exact;
mod filter;
pub mod forms;
mod json_schema;
mod message;
mod policy;
mod problem;
mod read;
mod routing;
mod schema;
pub mod secret;
mod settings;
mod spelling;
mod team;
mod toml_limits;
mod validate;

pub use address::{Address, Follower, Identity};
#[cfg(not(target_arch = "wasm32"))]
pub use clock::now_ms;
pub use config::Config;
pub use exact::ExactJson;
pub use filter::{ToolFilter, literal_pattern};
pub use json_schema::{JsonSchema, MOST_SCHEMA_DEPTH, SchemaKind};
pub use message::{Code, Language, Message, printable, syntax_cause};
pub use policy::{Decision, Effect, Policy, Rate, ToolFacts};
pub use problem::{File, Problem};
pub use read::{read_config, read_routed, read_service};
pub use routing::{ENTRY_NAME, REVISION_HEADER, Routing};
pub use schema::*;
pub use secret::Secret;
pub use settings::*;
pub use spelling::{resembles, unknown_key};
pub use team::*;
pub use toml_limits::{TomlExcess, check_toml_limits};
pub use validate::{MOST_SERVICES, ignored_by_maibot, new_problems};
