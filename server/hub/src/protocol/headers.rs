//! The HTTP headers that mirror a modern request's body. Sent to services, and checked on clients' requests.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::{Json, Object};

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

/// An argument that a tool's schema marks with `x-mcp-header`.
#[derive(Clone, Debug, PartialEq)]
pub struct MirroredArgument {
    header: HeaderName,
    path: Vec<String>,
}

/// The headers that this request must carry, with their decoded values.
pub fn mirrored(
    method: &str,
    params: &Object,
    arguments: &[MirroredArgument],
) -> Vec<(HeaderName, String)> {
    let name = match method {
        "tools/call" | "prompts/get" => params.text("name"),
        "resources/read" => params.text("uri"),
        _ => None,
    };
    let arguments = arguments.iter().filter_map(|argument| {
        let value = argument
            .path
            .iter()
            .try_fold(params.get("arguments")?.clone(), |value, key| {
                value.object()?.get(key).cloned()
            })?;
        let text = match value.parse()? {
            Value::String(text) => text,
            Value::Number(number) => number.as_f64()?.to_string(),
            Value::Bool(switch) => switch.to_string(),
            _ => return None,
        };
        Some((argument.header.clone(), text))
    });
    [(METHOD, method.to_owned())]
        .into_iter()
        .chain(name.map(|name| (NAME, name)))
        .chain(arguments)
        .collect()
}

pub fn encoded(headers: Vec<(HeaderName, String)>) -> HeaderMap {
    let encode = |text: String| {
        let plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && text.trim() == text;
        if plain && sentinel(&text).is_none() {
            text
        } else {
            format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
        }
    };
    headers
        .into_iter()
        .filter_map(|(name, text)| Some((name, HeaderValue::try_from(encode(text)).ok()?)))
        .collect()
}

pub fn matches(sent: Option<&HeaderValue>, expected: &str) -> bool {
    match sent
        .and_then(|value| value.to_str().ok())
        .map(|text| (text, sentinel(text)))
    {
        Some((_, Some(encoded))) => BASE64_STANDARD
            .decode(encoded)
            .is_ok_and(|text| text == expected.as_bytes()),
        Some((text, None)) => text.trim() == expected,
        None => false,
    }
}

/// `None` if an annotation breaks the specification's rules, which makes the whole tool invalid.
pub fn mirrored_arguments(tool: &Json) -> Option<Vec<MirroredArgument>> {
    let mut found = Vec::new();
    if tool.contains("x-mcp-header") {
        collect(
            &tool.parse::<Value>()?["inputSchema"],
            Some(Vec::new()),
            &mut found,
        )?;
    }
    Some(found)
}

/// `path` is `None` below anything but a chain of `properties`, where no annotation may stand.
fn collect(
    schema: &Value,
    path: Option<Vec<String>>,
    found: &mut Vec<MirroredArgument>,
) -> Option<()> {
    for item in schema.as_array().into_iter().flatten() {
        collect(item, None, found)?;
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            "x-mcp-header" => {
                let name = value.as_str().filter(|name| !name.is_empty())?;
                let header = HeaderName::try_from(format!("mcp-param-{name}")).ok()?;
                let types = schema["type"]
                    .as_array()
                    .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
                let primitive = types.iter().all(|kind| {
                    matches!(
                        kind.as_str(),
                        Some("string" | "integer" | "boolean" | "null")
                    )
                }) && types.iter().any(|kind| kind != "null");
                let path = path
                    .clone()
                    .filter(|_| primitive && found.iter().all(|other| other.header != header))?;
                found.push(MirroredArgument { header, path });
            }
            "properties" => {
                for (name, property) in value.as_object().into_iter().flatten() {
                    collect(
                        property,
                        path.clone().map(|path| [path, vec![name.clone()]].concat()),
                        found,
                    )?;
                }
            }
            "default" | "const" | "enum" | "examples" => {}
            _ => collect(value, None, found)?,
        }
    }
    Some(())
}

fn sentinel(text: &str) -> Option<&str> {
    text.strip_prefix("=?base64?")?.strip_suffix("?=")
}
