//! The keys of `_meta` in the modern era.

pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
