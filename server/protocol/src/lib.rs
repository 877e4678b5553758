//! JSON-RPC and MCP as far as relaying needs them. Params and results stay undecoded, so nothing in
//! them is lost. This crate does no I/O.

mod abilities;
mod era;
mod error;
pub mod headers;
mod json;
mod lists;
mod log_level;
mod message;
pub mod meta;
mod method;

pub use abilities::Abilities;
pub use era::{Era, LEGACY, MODERN};
pub use error::{ErrorCode, RpcError};
pub use json::{Json, Object};
pub use lists::{Item, Kind, Lists};
pub use log_level::LogLevel;
pub use message::{Incoming, Outcome, notification, reply, request};
pub use method::Method;
