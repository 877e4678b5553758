//! Services in other clients' formats. What a client has no key for is written under a key that it ignores and
//! our importer reads, with a warning.

use indexmap::IndexMap;
use model::api::{Export, Format};
use model::secret::{Place, hide};
use model::{AuthMode, Code, Message, Secret, Service, ServiceSettings, Transport};
use serde_json::{Map, Value, json};

/// How a client spells its configuration.
struct Style {
    file_name: &'static str,
    /// The key under which the servers stand.
    place: &'static str,
    /// What stands before the name in a variable.
    variable: &'static str,
    /// The `type` of a local, a streamable and an SSE server. An empty one is not written.
    stdio: &'static str,
    streamable_http: &'static str,
    sse: &'static str,
    /// Each of our `SETTINGS` that the client has, with its own key for it.
    keys: &'static [(&'static str, &'static str)],
}

/// The settings that are exported.
const SETTINGS: [&str; 6] = [
    "cwd",
    "env_file",
    "allow_tools",
    "deny_tools",
    "tool_timeout_seconds",
    "startup_timeout_seconds",
];

const CLAUDE: Style = Style {
    file_name: ".mcp.json",
    place: "mcpServers",
    variable: "${",
    stdio: "stdio",
    streamable_http: "http",
    sse: "sse",
    keys: &[],
};

impl Style {
    fn of(format: Format) -> Self {
        match format {
            Format::Claude => CLAUDE,
            Format::Cursor => Self {
                file_name: "mcp.json",
                variable: "${env:",
                keys: &[("env_file", "envFile")],
                ..CLAUDE
            },
            Format::Vscode => Self {
                file_name: "mcp.json",
                place: "servers",
                variable: "${env:",
                keys: &[("cwd", "cwd"), ("env_file", "envFile")],
                ..CLAUDE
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
                ..CLAUDE
            },
            Format::Opencode => Self {
                file_name: "opencode.json",
                place: "mcp",
                variable: "{env:",
                stdio: "local",
                streamable_http: "remote",
                sse: "remote",
                keys: &[],
            },
            Format::Maibot => Self {
                file_name: "bot_config.toml",
                place: "mcp",
                ..CLAUDE
            },
            Format::Codex => Self {
                file_name: "config.toml",
                place: "mcp_servers",
                stdio: "",
                streamable_http: "",
                keys: &[
                    ("cwd", "cwd"),
                    ("allow_tools", "enabled_tools"),
                    ("deny_tools", "disabled_tools"),
                    ("tool_timeout_seconds", "tool_timeout_sec"),
                    ("startup_timeout_seconds", "startup_timeout_sec"),
                ],
                ..CLAUDE
            },
        }
    }

    fn type_of(&self, transport: Transport) -> &'static str {
        match transport {
            Transport::Stdio => self.stdio,
            Transport::StreamableHttp => self.streamable_http,
            Transport::Sse => self.sse,
        }
    }

    fn key_for(&self, setting: &str) -> Option<&'static str> {
        let (_, key) = self.keys.iter().find(|(ours, _)| *ours == setting)?;
        Some(key)
    }
}

pub fn export(
    services: &[(&Service<Secret>, ServiceSettings)],
    format: Format,
    secrets: bool,
) -> Result<Export, Message> {
    let style = Style::of(format);
    let mut entries = Map::new();
    let mut warnings = Vec::new();
    for (stored, settings) in services {
        let mut ignored = |what: &str| {
            warnings.push(
                Code::ClientIgnores
                    .with("client", format.client())
                    .with("what", what)
                    .with("name", stored.key()),
            )
        };
        let service = if secrets {
            stored.revealed()
        } else {
            with_variables(stored)
        };
        let mut entry = if format == Format::Maibot {
            json!(service)
        } else {
            connection(&service, format, &style)
        };
        if matches!(format, Format::Codex | Format::Maibot) && entry.to_string().contains("${") {
            ignored("${…}");
        }
        if format == Format::Codex && service.transport == Transport::Sse {
            ignored("SSE");
        }
        // Only MaiBot has a read timeout; elsewhere it is the tool timeout.
        let read_timeout = Some(service.read_timeout_seconds).filter(|own| {
            format != Format::Maibot && *own != Service::<String>::default().read_timeout_seconds
        });
        let own = json!(ServiceSettings {
            tool_timeout_seconds: settings.tool_timeout_seconds.or(read_timeout),
            ..settings.clone()
        });
        for setting in SETTINGS {
            let value = &own[setting];
            // An empty `allow_tools` allows nothing, so only an empty `deny_tools` can be left out.
            if value.is_null() || (setting == "deny_tools" && *value == json!([])) {
                continue;
            }
            let key = style.key_for(setting);
            let has_globs = value.is_array() && value.to_string().contains(['*', '?']);
            if key.is_none() || has_globs {
                ignored(setting);
            }
            entry[key.unwrap_or(setting)] = value.clone();
        }
        respell_variables(&mut entry, style.variable);
        if entries.insert(service.key().to_owned(), entry).is_some() {
            return Err(Code::NameInUse.with("name", service.key()));
        }
    }
    let servers = if format == Format::Maibot {
        json!({"servers": entries.into_values().collect::<Value>()})
    } else {
        entries.into()
    };
    let root = json!({style.place: servers});
    let text = if style.file_name.ends_with(".toml") {
        toml::to_string(&root).map_err(|error| Code::Internal.with("cause", error))?
    } else {
        format!("{root:#}\n")
    };
    Ok(Export {
        file_name: style.file_name.into(),
        text,
        warnings,
    })
}

fn connection(service: &Service<String>, format: Format, style: &Style) -> Value {
    let mut entry = json!({"type": style.type_of(service.transport)});
    if service.transport == Transport::Stdio {
        let words: Vec<_> = std::iter::once(&service.command)
            .chain(&service.args)
            .collect();
        if format == Format::Opencode {
            entry["command"] = json!(words);
            entry["environment"] = json!(service.env);
        } else {
            entry["command"] = json!(service.command);
            entry["args"] = json!(service.args);
            entry["env"] = json!(service.env);
        }
    } else {
        let is_gemini_http =
            format == Format::Gemini && service.transport == Transport::StreamableHttp;
        entry[if is_gemini_http { "httpUrl" } else { "url" }] = json!(service.url);
        entry["headers"] = json!(service.headers);
        if service.authorization.mode == AuthMode::Bearer {
            entry["headers"]["Authorization"] =
                format!("Bearer {}", service.authorization.bearer_token).into();
        }
        if format == Format::Opencode {
            entry["transport"] = json!(service.transport);
        }
    }
    if format == Format::Codex {
        name_variables_for_codex(&mut entry, service);
    }
    entry
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| ![json!(""), json!([]), json!({}), Value::Null].contains(value))
        .map(|(key, value)| (key, value.clone()))
        .collect()
}

/// Codex expands nothing, but has fields that name a variable.
fn name_variables_for_codex(entry: &mut Value, service: &Service<String>) {
    fn name(value: &str) -> Option<&str> {
        value
            .strip_prefix("${")?
            .strip_suffix('}')
            .filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    }
    if service.transport == Transport::Stdio {
        let (passed, fixed): (IndexMap<_, _>, IndexMap<_, _>) = service
            .env
            .iter()
            .partition(|(key, value)| name(value) == Some(key));
        entry["env"] = json!(fixed);
        entry["env_vars"] = json!(passed.keys().collect::<Vec<_>>());
    }
    for (header, value) in entry["headers"].take().as_object().into_iter().flatten() {
        let text = value.as_str().unwrap_or_default();
        let token = text.strip_prefix("Bearer ").and_then(name);
        if header == "Authorization"
            && let Some(variable) = token
        {
            entry["bearer_token_env_var"] = variable.into();
        } else if let Some(variable) = name(text) {
            entry["env_http_headers"][header] = variable.into();
        } else {
            entry["http_headers"][header] = value.clone();
        }
    }
}

/// Each secret as `${NAME}`: a variable keeps its own name, and the rest are named after the service.
fn with_variables(stored: &Service<Secret>) -> Service<String> {
    let upper = |text: &str| {
        text.to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    };
    let prefix = format!("MCP_{}", upper(stored.key()));
    let whole = |value: &Secret, name: String| {
        hide(value.expose(), Place::Value, &mut |_| {
            format!("${{{name}}}")
        })
    };
    let mut counter = 0;
    let mut service = stored.hidden(&mut |_| String::new());
    let numbered = Service {
        env: IndexMap::new(),
        headers: IndexMap::new(),
        ..stored.clone()
    }
    .hidden(&mut |_| {
        counter += 1;
        format!("${{{prefix}_SECRET_{counter}}}")
    });
    service.command = numbered.command;
    service.args = numbered.args;
    service.url = numbered.url;
    service.env = stored
        .env
        .iter()
        .map(|(name, value)| (name.clone(), whole(value, name.clone())))
        .collect();
    service.headers = stored
        .headers
        .iter()
        .map(|(name, value)| {
            let variable = format!("{prefix}_{}", upper(name));
            (name.clone(), whole(value, variable))
        })
        .collect();
    service.authorization.bearer_token = whole(
        &stored.authorization.bearer_token,
        format!("{prefix}_TOKEN"),
    );
    service
}

fn respell_variables(value: &mut Value, start: &str) {
    static VARIABLE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"\$\{([A-Za-z_]\w*\})").expect("the pattern is fixed")
    });
    match value {
        Value::String(text) => {
            *text = VARIABLE
                .replace_all(text, |found: &regex::Captures<'_>| {
                    format!("{start}{}", &found[1])
                })
                .into_owned()
        }
        Value::Array(items) => {
            for item in items {
                respell_variables(item, start);
            }
        }
        Value::Object(table) => {
            for member in table.values_mut() {
                respell_variables(member, start);
            }
        }
        _ => {}
    }
}
