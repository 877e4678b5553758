//! The links behind "Add to Cursor" and "Install in VS Code" buttons, which hold a whole entry.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use model::{Code, Message};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

/// Returns `None` if the text is no such link, and else a file in VS Code's format.
pub fn read(text: &str) -> Option<Result<Value, Message>> {
    let text = text.trim();
    let url = Url::parse(text).ok().filter(|_| !text.contains('\n'))?;
    let parameter = |name: &str| {
        url.query_pairs()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    };
    let json = |text: &[u8]| serde_json::from_slice::<Value>(text).ok();
    let host = url.host_str().unwrap_or_default();
    let is_of = |site: &str| {
        host == site
            || host
                .strip_suffix(site)
                .is_some_and(|start| start.ends_with('.'))
    };
    let entry = match url.scheme() {
        "vscode" | "vscode-insiders" => {
            json(&percent_decode_str(url.query().unwrap_or_default()).collect::<Vec<_>>())
        }
        "https" if is_of("vscode.dev") => match parameter("url") {
            Some(inner) => return read(&inner),
            None => parameter("config").and_then(|config| json(config.as_bytes())),
        },
        scheme
            if scheme == "cursor"
                || is_of("cursor.com") && url.path().ends_with("/install-mcp") =>
        {
            parameter("config").and_then(|config| json(&decoded(&config)?))
        }
        _ => return None,
    };
    let Some(mut entry) = entry.filter(Value::is_object) else {
        return Some(Err(Code::LinkDamaged.into()));
    };
    let own_inputs = entry
        .as_object_mut()
        .and_then(|fields| fields.shift_remove("inputs"));
    let inputs = own_inputs.or_else(|| json(parameter("inputs")?.as_bytes()));
    let name = parameter("name")
        .or(entry["name"].as_str().map(Into::into))
        .unwrap_or_default()
        .into_owned();
    // These links often have the whole command line as the command.
    if entry["args"].is_null()
        && let Some(words) = entry["command"].as_str().and_then(shlex::split)
    {
        entry["command"] = words.into();
    }
    Some(Ok(json!({"servers": {name: entry}, "inputs": inputs})))
}

/// Either alphabet of base64 occurs, and a query turns `+` into a space. Some encode the JSON for a URL first.
fn decoded(config: &str) -> Option<Vec<u8>> {
    let standard = config
        .trim_end_matches('=')
        .replace([' ', '-'], "+")
        .replace('_', "/");
    let bytes = BASE64_STANDARD_NO_PAD.decode(standard).ok()?;
    Some(if bytes.starts_with(b"%") {
        percent_encoding::percent_decode(&bytes).collect()
    } else {
        bytes
    })
}
