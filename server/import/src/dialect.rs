//! What differs between clients, as data. Spellings that mean the same everywhere are in `normalise`.

use model::Transport;
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// The transport of a URL of no stated kind; `None` goes by whether its path ends in `/sse`.
    pub url_transport: Option<Transport>,
    pub timeout: Timeout,
    pub default_tool_timeout: Option<f64>,
    /// `$X` is a variable, not something for a shell.
    pub bare_variables: bool,
    /// A command without `args` is a whole command line.
    pub splits_command: bool,
    pub empty_allow_means_all: bool,
}

/// What a bare `timeout` is for, in units per second. The size of the number never decides.
#[derive(Clone, Copy)]
pub enum Timeout {
    Unknown,
    Tool(f64),
    Startup(f64),
}

pub const GENERIC: Dialect = Dialect {
    url_transport: None,
    timeout: Timeout::Unknown,
    default_tool_timeout: None,
    bare_variables: false,
    splits_command: false,
    empty_allow_means_all: false,
};
const SSE: Option<Transport> = Some(Transport::Sse);
const CLAUDE_CODE: Dialect = Dialect {
    timeout: Timeout::Tool(1000.0),
    ..GENERIC
};
const CLINE: Dialect = Dialect {
    url_transport: SSE,
    ..ROO
};
const CODEX: Dialect = Dialect {
    url_transport: Some(Transport::StreamableHttp),
    ..GENERIC
};
const GEMINI: Dialect = Dialect {
    timeout: Timeout::Tool(1000.0),
    bare_variables: true,
    ..GENERIC
};
const GOOSE: Dialect = Dialect {
    timeout: Timeout::Tool(1.0),
    empty_allow_means_all: true,
    ..GENERIC
};
const LIBRECHAT: Dialect = Dialect {
    url_transport: SSE,
    timeout: Timeout::Tool(1000.0),
    ..GENERIC
};
const MCPORTER: Dialect = Dialect {
    splits_command: true,
    ..GENERIC
};
const NANOBOT: Dialect = Dialect {
    default_tool_timeout: Some(30.0),
    ..GENERIC
};
const OPENCLAW: Dialect = Dialect {
    url_transport: SSE,
    timeout: Timeout::Tool(1.0),
    ..GENERIC
};
const OPENCODE: Dialect = Dialect {
    timeout: Timeout::Startup(1000.0),
    ..GENERIC
};
const ROO: Dialect = Dialect {
    timeout: Timeout::Tool(1.0),
    ..GENERIC
};
const SUPRCLAW: Dialect = Dialect {
    url_transport: SSE,
    ..GENERIC
};

/// Where servers sit (`*` is any key), and the client that this shape gives away, if it does.
pub const PLACES: [(&[&str], Option<Dialect>); 15] = [
    (&["mcpServers"], None),
    (&["projects", "*", "mcpServers"], Some(CLAUDE_CODE)),
    (&["servers"], None),
    (&["mcp", "servers"], None),
    (&["mcp.servers"], None),
    (&["mcp"], Some(OPENCODE)),
    (&["mcp_servers"], Some(CODEX)),
    (&["context_servers"], Some(GENERIC)),
    (&["extensions"], Some(GOOSE)),
    (&["tools", "mcpServers"], Some(NANOBOT)),
    (&["tools", "mcp_servers"], Some(NANOBOT)),
    (&["tools", "mcp", "servers"], Some(SUPRCLAW)),
    (&["profile", "mcpServers"], Some(MCPORTER)),
    (&["config", "mcpServers"], Some(MCPORTER)),
    (&["profile", "config", "mcpServers"], Some(MCPORTER)),
];

const BY_FILE_NAME: [(&str, Dialect); 7] = [
    (".mcp.json", CLAUDE_CODE),
    (".claude.json", CLAUDE_CODE),
    ("openclaw.", OPENCLAW),
    ("mcporter.", MCPORTER),
    ("cline_mcp_settings.", CLINE),
    ("mcp_settings.", ROO),
    ("librechat.", LIBRECHAT),
];

/// Where clients keep their configuration, from the user's home, or from the folder for applications' data (`%`).
pub const USUAL_PATHS: [&str; 20] = [
    "%/Claude/claude_desktop_config.json",
    ".claude.json",
    ".cursor/mcp.json",
    "%/Code/User/mcp.json",
    "%/Code/User/settings.json",
    ".codex/config.toml",
    ".config/opencode/opencode.json",
    ".config/opencode/opencode.jsonc",
    ".openclaw/openclaw.json",
    ".mcporter/mcporter.json",
    ".gemini/settings.json",
    ".codeium/windsurf/mcp_config.json",
    ".codeium/mcp_config.json",
    "%/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "%/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
    ".config/zed/settings.json",
    ".continue/config.yaml",
    ".config/goose/config.yaml",
    ".nanobot/config.json",
    ".picoclaw/config.json",
];

impl Dialect {
    /// Guesses the client behind a shape that several clients share.
    pub fn of(file_name: &str, place: &[&str], entry: &Value) -> Self {
        let file_name = file_name.to_ascii_lowercase();
        let has_opencode_type = matches!(entry["type"].as_str(), Some("local" | "remote"));
        if place.first() == Some(&"mcp") && has_opencode_type {
            return OPENCODE;
        }
        let named = BY_FILE_NAME
            .iter()
            .find(|(start, _)| file_name.starts_with(start));
        match named {
            Some((_, dialect)) => *dialect,
            None if file_name == "settings.json" && place == ["mcpServers"] => GEMINI,
            None => GENERIC,
        }
    }
}
