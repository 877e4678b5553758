//! `/mcp`: streamable HTTP for clients of both eras. It reads the envelope, routes by name, and
//! relays params and results undecoded. It never edits the configuration.

mod about;
mod batch;
mod calls;
mod client;
mod discovery;
mod ended;
mod endpoint;
mod finder;
mod held;
mod legacy;
mod listen;
mod lists;
mod modern;
mod request;
mod respond;
mod search_tools;
mod session;
mod session_id;
mod shown;
mod state;
mod tasks;

pub use client::{Client, hash_key, principal_of_key};
pub use finder::Finder;
pub use search_tools::discovery_list;
pub use session::Fingerprints;
pub use state::Gateway;
