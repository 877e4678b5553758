//! JSON-RPC and MCP as far as relaying needs them. Params and results stay undecoded, so nothing in them is lost.

pub mod headers;
mod json;
mod message;

pub use json::{Json, Object};
pub use message::{Incoming, notification, reply, request, rpc_error};

pub const MODERN: &str = "2026-07-28";
/// Newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub use net::{MOST_MESSAGE_BYTES, MOST_MESSAGE_MIB};

/// Keys of `_meta` in the modern era.
pub mod meta {
    pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
    pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
    pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
}

pub use rmcp::model::ErrorCode;

/// The rank of a log level; higher is more severe.
pub fn severity(level: &str) -> Option<usize> {
    LOG_LEVELS.iter().position(|known| *known == level)
}

pub const LOG_LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];
