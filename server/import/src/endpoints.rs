//! The addresses of GitHub and the registry.

/// Where GitHub and the registry are, without a final slash.
pub struct Endpoints {
    pub github_api: String,
    pub github_raw: String,
    pub registry: String,
}

impl Endpoints {
    /// Each can be pointed at a mirror.
    pub fn from_environment() -> Self {
        let url = |variable, default: &str| {
            std::env::var(variable)
                .as_deref()
                .unwrap_or(default)
                .trim_end_matches('/')
                .to_owned()
        };
        Self {
            github_api: url("MCP_CONSOLE_GITHUB_API", "https://api.github.com"),
            github_raw: url(
                "MCP_CONSOLE_GITHUB_RAW",
                "https://raw.githubusercontent.com",
            ),
            registry: url(
                "MCP_CONSOLE_REGISTRY",
                "https://registry.modelcontextprotocol.io",
            ),
        }
    }
}
