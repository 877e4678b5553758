//! How each client spells its configuration, as data.

use model::Transport;
use model::api::Format;

/// How a client spells its configuration.
pub struct Style {
    pub file_name: &'static str,
    /// The key under which the servers stand.
    pub place: &'static str,
    /// What stands before the name in a variable.
    pub variable: &'static str,
    /// It knows `${NAME:-default}`.
    pub has_defaults: bool,
    /// It knows `enabled`.
    pub has_switch: bool,
    /// The `type` of a local, a streamable and an SSE server. An empty one is not written.
    stdio: &'static str,
    streamable_http: &'static str,
    sse: &'static str,
    /// Each of our settings that the client has, with its own key for it.
    keys: &'static [(&'static str, &'static str)],
}

const USUAL: Style = Style {
    file_name: ".mcp.json",
    place: "mcpServers",
    variable: "${",
    has_defaults: false,
    has_switch: false,
    stdio: "stdio",
    streamable_http: "http",
    sse: "sse",
    keys: &[],
};

impl Style {
    pub fn of(format: Format) -> Self {
        match format {
            Format::Claude => Self {
                has_defaults: true,
                ..USUAL
            },
            Format::Cursor => Self {
                file_name: "mcp.json",
                variable: "${env:",
                keys: &[("env_file", "envFile")],
                ..USUAL
            },
            Format::Vscode => Self {
                file_name: "mcp.json",
                place: "servers",
                variable: "${env:",
                keys: &[("cwd", "cwd"), ("env_file", "envFile")],
                ..USUAL
            },
            Format::Gemini => Self {
                file_name: "settings.json",
                stdio: "",
                streamable_http: "",
                keys: &[
                    ("cwd", "cwd"),
                    ("allow_tools", "includeTools"),
                    ("deny_tools", "excludeTools"),
                ],
                ..USUAL
            },
            Format::Opencode => Self {
                file_name: "opencode.json",
                place: "mcp",
                variable: "{env:",
                has_defaults: false,
                has_switch: true,
                stdio: "local",
                streamable_http: "remote",
                sse: "remote",
                keys: &[],
            },
            Format::Maibot => Self {
                file_name: "bot_config.toml",
                place: "mcp",
                has_defaults: true,
                has_switch: true,
                ..USUAL
            },
            Format::Codex => Self {
                file_name: "config.toml",
                place: "mcp_servers",
                has_switch: true,
                stdio: "",
                streamable_http: "",
                keys: &[
                    ("cwd", "cwd"),
                    ("allow_tools", "enabled_tools"),
                    ("deny_tools", "disabled_tools"),
                    ("tool_timeout_seconds", "tool_timeout_sec"),
                    ("startup_timeout_seconds", "startup_timeout_sec"),
                ],
                ..USUAL
            },
        }
    }

    pub fn type_of(&self, transport: Transport) -> &'static str {
        match transport {
            Transport::Stdio => self.stdio,
            Transport::StreamableHttp => self.streamable_http,
            Transport::Sse => self.sse,
        }
    }

    pub fn key_for(&self, setting: &str) -> Option<&'static str> {
        let (_, key) = self.keys.iter().find(|(ours, _)| *ours == setting)?;
        Some(key)
    }
}
