//! What the gateway tells a client about itself.

use protocol::{LEGACY, MODERN};
use serde_json::{Value, json};

/// The gateway always declares everything: services come and go, but a client asks only once.
pub fn capabilities() -> Value {
    json!({
        "tools": {"listChanged": true},
        "prompts": {"listChanged": true},
        "resources": {"listChanged": true, "subscribe": true},
        "completions": {},
        "logging": {},
    })
}

pub fn server_info() -> Value {
    json!({"name": "mcp-console", "version": env!("CARGO_PKG_VERSION")})
}

pub fn versions() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}
