//! `mcp-console.toml`: what MaiBot has no key for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub services: IndexMap<String, ServiceSettings>,
}

/// `[services.<name>]`. Relative paths start at the settings file's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ServiceSettings {
    pub cwd: Option<String>,
    pub env_file: Option<String>,
    pub startup_timeout_seconds: Option<f64>,
    /// Defaults to the service's `read_timeout_seconds`.
    pub tool_timeout_seconds: Option<f64>,
}

pub const DEFAULT_STARTUP_TIMEOUT_SECONDS: f64 = 60.0;
