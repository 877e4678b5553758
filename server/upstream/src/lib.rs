//! One connection to one MCP server: finding its transport and era, and making requests on it.
//!
//! This crate knows nothing of services, the hub or the configuration. Its caller gives it a
//! [`Target`], a [`LogSink`] and perhaps a [`TokenSource`].

mod connect;
mod deadline;
mod handshake;
mod inbox;
mod link;
mod lists;
mod log;
mod pace;
mod target;
mod wire;

pub use connect::{Connected, Connector, OnUnclaimed};
pub use deadline::{LAST_CHANCE, within};
pub use inbox::{Audience, Party, RequestError};
pub use link::{Call, Link, Origin};
pub use lists::{List, fetch_list};
pub use log::LogSink;
pub use target::{Challenge, ClientInfo, PendingToken, Remote, Target, TokenSource};
pub use wire::Endpoint;
