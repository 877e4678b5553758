//! Services in other clients' formats. What a client has no key for is written under a key that it ignores and
//! our importer reads, with a warning.

use indexmap::IndexMap;
use model::api::{Export, Format};
use model::secret::{Place, hide};
use model::{AuthMode, Code, Message, Secret, Service, ServiceSettings, Transport};
use serde_json::{Map, Value, json};

struct Style {
    file_name: &'static str,
    place: &'static str,
    /// Before the name, in a variable.
    variable: &'static str,
    /// The `type` of each transport; empty for none.
    kinds: [&'static str; 3],
    /// The client's own keys for what `EXTRAS` lists; empty where it has none.
    extras: [&'static str; 6],
}

const EXTRAS: [&str; 6] = [
    "cwd",
    "env_file",
    "allow_tools",
    "deny_tools",
    "tool_timeout_seconds",
    "startup_timeout_seconds",
];
const TYPED: [&str; 3] = ["stdio", "http", "sse"];

fn style(format: Format) -> Style {
    let (file_name, place, variable, kinds, extras) = match format {
        Format::Claude => (".mcp.json", "mcpServers", "${", TYPED, [""; 6]),
        Format::Cursor => (
            "mcp.json",
            "mcpServers",
            "${env:",
            TYPED,
            ["", "envFile", "", "", "", ""],
        ),
        Format::Vscode => (
            "mcp.json",
            "servers",
            "${env:",
            TYPED,
            ["cwd", "envFile", "", "", "", ""],
        ),
        Format::Gemini => (
            "settings.json",
            "mcpServers",
            "${",
            ["", "", "sse"],
            ["cwd", "", "includeTools", "excludeTools", "", ""],
        ),
        Format::Opencode => (
            "opencode.json",
            "mcp",
            "{env:",
            ["local", "remote", "remote"],
            [""; 6],
        ),
        Format::Maibot => ("bot_config.toml", "mcp", "${", [""; 3], [""; 6]),
        Format::Codex => {
            let extras = [
                "cwd",
                "",
                "enabled_tools",
                "disabled_tools",
                "tool_timeout_sec",
                "startup_timeout_sec",
            ];
            ("config.toml", "mcp_servers", "${", ["", "", "sse"], extras)
        }
    };
    Style {
        file_name,
        place,
        variable,
        kinds,
        extras,
    }
}

pub fn export(
    services: &[(&Service<Secret>, ServiceSettings)],
    format: Format,
    secrets: bool,
) -> Result<Export, Message> {
    let (style, mut entries, mut warnings) = (style(format), Map::new(), Vec::new());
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
        for (ours, theirs) in EXTRAS.into_iter().zip(style.extras).filter(|(key, _)| {
            !own[key].is_null() && (*key != "deny_tools" || own[key] != json!([]))
        }) {
            let has_globs = own[ours].is_array() && own[ours].to_string().contains(['*', '?']);
            if theirs.is_empty() || has_globs {
                ignored(ours);
            }
            entry[if theirs.is_empty() { ours } else { theirs }] = own[ours].clone();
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
    let text = match style.file_name.ends_with(".toml") {
        true => toml::to_string(&root).map_err(|error| Code::Internal.with("cause", error))?,
        false => format!("{root:#}\n"),
    };
    Ok(Export {
        file_name: style.file_name.into(),
        text,
        warnings,
    })
}

fn connection(service: &Service<String>, format: Format, style: &Style) -> Value {
    let mut entry = json!({"type": style.kinds[service.transport as usize]});
    if service.transport == Transport::Stdio {
        let words: Vec<_> = std::iter::once(&service.command)
            .chain(&service.args)
            .collect();
        match format {
            Format::Opencode => {
                (entry["command"], entry["environment"]) = (json!(words), json!(service.env))
            }
            _ => {
                (entry["command"], entry["args"], entry["env"]) = (
                    json!(service.command),
                    json!(service.args),
                    json!(service.env),
                )
            }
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
        (entry["env"], entry["env_vars"]) =
            (json!(fixed), json!(passed.keys().collect::<Vec<_>>()));
    }
    for (header, value) in entry["headers"].take().as_object().into_iter().flatten() {
        let text = value.as_str().unwrap_or_default();
        match (
            name(text),
            text.strip_prefix("Bearer ")
                .and_then(name)
                .filter(|_| header == "Authorization"),
        ) {
            (_, Some(token)) => entry["bearer_token_env_var"] = token.into(),
            (Some(variable), _) => entry["env_http_headers"][header] = variable.into(),
            _ => entry["http_headers"][header] = value.clone(),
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
    (service.command, service.args, service.url) = (numbered.command, numbered.args, numbered.url);
    service.env = stored
        .env
        .iter()
        .map(|(name, value)| (name.clone(), whole(value, name.clone())))
        .collect();
    service.headers = stored
        .headers
        .iter()
        .map(|(name, value)| {
            (
                name.clone(),
                whole(value, format!("{prefix}_{}", upper(name))),
            )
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
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| respell_variables(item, start)),
        Value::Object(table) => table
            .values_mut()
            .for_each(|member| respell_variables(member, start)),
        _ => {}
    }
}
