//! How one service connects, in a client's words.

use indexmap::IndexMap;
use model::api::Format;
use model::{AuthMode, Service, Transport};
use serde_json::{Value, json};

use super::style::Style;

pub fn connection(service: &Service<String>, format: Format, style: &Style) -> Value {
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
