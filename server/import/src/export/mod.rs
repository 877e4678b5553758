//! Services in other clients' formats. What a client has no key for is written under a key that it ignores and
//! our importer reads, with a warning.

mod entry;
mod secrets;
mod style;

use std::sync::LazyLock;

use model::api::{Export, ExportRequest, Format};
use model::{Code, Config, Message, Secret, Service, ServiceSettings, Transport};
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use self::secrets::Variables;
use self::style::Style;

/// The settings that are exported.
const SETTINGS: [&str; 7] = [
    "cwd",
    "env_file",
    "ca_file",
    "allow_tools",
    "deny_tools",
    "tool_timeout_seconds",
    "startup_timeout_seconds",
];

pub fn export(config: &Config, request: &ExportRequest) -> Result<Export, Message> {
    let format = request.format;
    let style = Style::of(format);
    let mut variables = Variables::new(&config.services);
    let mut entries = Map::new();
    let mut warnings = Vec::new();
    for stored in chosen(config, request)? {
        let mut warn = |warning: Message| {
            warnings.push(
                warning
                    .with("client", format.client())
                    .with("name", stored.key()),
            );
        };
        if !stored.enabled && !style.has_switch {
            if request.services.is_none() {
                warn(Code::ExportLeftOut.into());
                continue;
            }
            warn(Code::ExportEnabled.into());
        }
        let name = free_name(stored, &entries, &config.services);
        if name != stored.key() && format != Format::Maibot {
            warn(Code::ExportRenamed.with("new", &name));
        }
        let settings = config.settings_of(stored);
        let service = match settings.env_file {
            Some(_) if style.key_for("env_file").is_none() => variables.apart_from_others(stored),
            _ => stored.clone(),
        };
        let service = if request.secrets {
            service.revealed()
        } else {
            variables.replace_secrets(&service)
        };
        entries.insert(name, entry(&service, settings, format, &mut warn));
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
        variables: variables.used_in(&text),
        text,
        warnings,
    })
}

/// A name stands for every entry that has it.
fn chosen<'c>(
    config: &'c Config,
    request: &ExportRequest,
) -> Result<Vec<&'c Service<Secret>>, Message> {
    let Some(names) = &request.services else {
        return Ok(config.services.iter().collect());
    };
    let mut chosen = Vec::new();
    for name in indexmap::IndexSet::<_>::from_iter(names.iter().map(|name| name.trim())) {
        let known = chosen.len();
        chosen.extend(
            config
                .services
                .iter()
                .filter(|service| service.key() == name),
        );
        if chosen.len() == known {
            return Err(Code::NoSuchService.with("name", name));
        }
    }
    Ok(chosen)
}

/// Disabled services may share a name, or have none. An enabled one keeps its own.
fn free_name(
    service: &Service<Secret>,
    taken: &Map<String, Value>,
    all: &[Service<Secret>],
) -> String {
    let own = service.key();
    let is_of_enabled = |name: &str| all.iter().any(|other| other.enabled && other.key() == name);
    if !own.is_empty() && !taken.contains_key(own) && (service.enabled || !is_of_enabled(own)) {
        return own.to_owned();
    }
    let stem = if own.is_empty() { "service" } else { own };
    let is_free =
        |name: &String| !taken.contains_key(name) && all.iter().all(|other| other.key() != name);
    let mut numbered = (2..).map(|number| format!("{stem}-{number}"));
    numbered.find(is_free).expect("the numbers never end")
}

fn entry(
    service: &Service<String>,
    settings: ServiceSettings,
    format: Format,
    warn: &mut impl FnMut(Message),
) -> Value {
    let style = Style::of(format);
    let ignores = |what| Code::ClientIgnores.with("what", what);
    let mut entry = if format == Format::Maibot {
        json!(service)
    } else {
        entry::connection(service, format, &style)
    };
    if !service.enabled && style.has_switch {
        entry["enabled"] = false.into();
    }
    if matches!(format, Format::Codex | Format::Maibot) && entry.to_string().contains("${") {
        warn(Code::ExportByHand.into());
    }
    if format == Format::Codex && service.transport == Transport::Sse {
        warn(ignores("SSE"));
    }
    let only_ours = [
        (entry.to_string().contains("${secret:"), "${secret:…}"),
        (settings.sandbox.is_some(), "sandbox"),
        (!settings.arguments.is_empty(), "arguments"),
    ];
    for (_, what) in only_ours.into_iter().filter(|(is_used, _)| *is_used) {
        warn(ignores(what));
    }
    // Only MaiBot has a read timeout; elsewhere it is the tool timeout.
    let usual = Service::<String>::default().read_timeout_seconds;
    let read_timeout =
        Some(service.read_timeout_seconds).filter(|own| format != Format::Maibot && *own != usual);
    let own = json!(ServiceSettings {
        tool_timeout_seconds: settings.tool_timeout_seconds.or(read_timeout),
        ..settings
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
            warn(ignores(setting));
        }
        entry[key.unwrap_or(setting)] = value.clone();
    }
    respell_variables(&mut entry, &style, warn);
    entry
}

fn respell_variables(value: &mut Value, style: &Style, warn: &mut impl FnMut(Message)) {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(secrets::REFERENCE).expect("the pattern is fixed"));
    match value {
        Value::String(text) => {
            let respell = |found: &Captures<'_>| {
                if found.get(2).is_some() {
                    if style.has_defaults {
                        return found[0].to_owned();
                    }
                    warn(Code::ExportNoDefault.with("variable", &found[1]));
                }
                format!("{}{}}}", style.variable, &found[1])
            };
            *text = VARIABLE.replace_all(text, respell).into_owned();
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| respell_variables(item, style, warn)),
        Value::Object(table) => table
            .values_mut()
            .for_each(|member| respell_variables(member, style, warn)),
        _ => {}
    }
}
