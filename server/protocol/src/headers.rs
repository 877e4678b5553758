//! The HTTP headers that mirror a modern request's body. The console sends them to services, and
//! checks them on clients' requests.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::json::{Json, Object};
use crate::method::Method;

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// The stdio bridge names its process in this header, since a modern client has no session.
pub const BRIDGE: HeaderName = HeaderName::from_static("mcp-console-bridge");
/// The stdio bridge gives its working folder in this header, as a `file://` URI.
pub const FOLDER: HeaderName = HeaderName::from_static("mcp-console-folder");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

/// An argument that a tool's schema marks with `x-mcp-header`.
#[derive(Clone, Debug, PartialEq)]
pub struct MirroredArgument {
    header: HeaderName,
    path: Vec<String>,
}

/// Returns the headers that this request must carry, with their decoded values.
pub fn mirrored(
    method: &Method,
    params: &Object,
    arguments: &[MirroredArgument],
) -> Vec<(HeaderName, String)> {
    let name = match method {
        Method::CallTool | Method::GetPrompt => params.text("name"),
        Method::ReadResource => params.text("uri"),
        _ if method.is_about_task() => params.text("taskId"),
        _ => None,
    };
    let mut headers = Vec::with_capacity(2 + arguments.len());
    headers.push((METHOD, method.as_str().to_owned()));
    if let Some(name) = name {
        headers.push((NAME, name));
    }
    for argument in arguments {
        if let Some(text) = argument.text_in(params) {
            headers.push((argument.header.clone(), text));
        }
    }
    headers
}

impl MirroredArgument {
    fn text_in(&self, params: &Object) -> Option<String> {
        let mut value = params.get("arguments")?.clone();
        for key in &self.path {
            value = value.object()?.get(key)?.clone();
        }
        match value.parse()? {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.as_f64()?.to_string()),
            Value::Bool(switch) => Some(switch.to_string()),
            _ => None,
        }
    }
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
    let Some(text) = sent.and_then(|value| value.to_str().ok()) else {
        return false;
    };
    match sentinel(text) {
        Some(encoded) => BASE64_STANDARD
            .decode(encoded)
            .is_ok_and(|text| text == expected.as_bytes()),
        None => text.trim() == expected,
    }
}

/// Returns `None` if an annotation breaks the specification's rules, which makes the whole tool
/// invalid.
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

/// Returns the tool without its annotations, which only modern HTTP has a use for.
pub fn without_mirroring(tool: &Json) -> Option<Json> {
    fn strip(schema: &mut Value) {
        match schema {
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(keywords) => {
                keywords.shift_remove("x-mcp-header");
                keywords.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    let mut tool: Value = tool.parse()?;
    strip(tool.get_mut("inputSchema")?);
    Some(Json::of(&tool))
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
                let is_repeated = found.iter().any(|other| other.header == header);
                if is_repeated || !is_primitive(&schema["type"]) {
                    return None;
                }
                found.push(MirroredArgument {
                    header,
                    path: path.clone()?,
                });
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

fn is_primitive(declared: &Value) -> bool {
    let types = match declared {
        Value::Array(types) => types.as_slice(),
        one => std::slice::from_ref(one),
    };
    let is_allowed = |kind: &Value| {
        matches!(
            kind.as_str(),
            Some("string" | "integer" | "boolean" | "null")
        )
    };
    types.iter().all(is_allowed) && types.iter().any(|kind| kind != "null")
}
