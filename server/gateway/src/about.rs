//! What the gateway tells a client about itself.

use protocol::{APPS_EXTENSION, LEGACY, MODERN, TASKS_EXTENSION, Version};
use serde_json::{Value, json};

/// The gateway always declares everything: services come and go, but a client asks only once.
pub fn capabilities(version: Version) -> Value {
    let mut declared = json!({
        "tools": {"listChanged": true},
        "prompts": {"listChanged": true},
        "resources": {"listChanged": true, "subscribe": true},
        "completions": {},
        "logging": {},
        "extensions": {APPS_EXTENSION: {}},
    });
    if version == Version::MODERN {
        declared["extensions"][TASKS_EXTENSION] = json!({});
    } else if version == Version::V2025_11_25 {
        declared["tasks"] = json!({"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}});
    }
    declared
}

pub fn server_info() -> Value {
    json!({"name": "mcp-console", "version": env!("CARGO_PKG_VERSION")})
}

pub fn versions() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}
