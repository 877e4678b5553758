//! JSON-RPC and MCP as far as relaying needs them. Params and results stay undecoded, so nothing in
//! them is lost. This crate does no I/O.

mod abilities;
pub mod convert;
mod decoding;
mod era;
mod error;
pub mod headers;
mod json;
mod kind;
mod lists;
mod log_level;
mod message;
pub mod meta;
mod method;
pub mod salvage;
pub mod task;

pub use abilities::{APPS_EXTENSION, Abilities, TASKS_EXTENSION};
pub use decoding::{MOST_VALUES, is_cheap_to_decode};
pub use era::{Era, LEGACY, MODERN, Version};
pub use error::{ErrorCode, RpcError};
pub use json::{Json, Object, with_guard};
pub use kind::Kind;
pub use lists::{Item, Lists};
pub use log_level::LogLevel;
pub use message::{Incoming, Outcome, batch, notification, reply, request};
pub use method::Method;
