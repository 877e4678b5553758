//! `/mcp`: streamable HTTP for clients of both eras. It reads the envelope, routes by name, and
//! relays params and results undecoded. It never edits the configuration.

mod about;
mod client;
mod discovery;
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
mod state;

pub use client::{Client, Identity, hash_key};
pub use finder::Finder;
pub use search_tools::discovery_list;
pub use state::Gateway;
