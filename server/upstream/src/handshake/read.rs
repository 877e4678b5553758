//! Reads a server's first result into rmcp's types. What a careless server leaves out is no error,
//! unless the connection depends on it.

use protocol::{Json, meta};
use rmcp::model::{DiscoverResult, InitializeResult, ProtocolVersion, ServerPeerInfo};
use serde_json::{Map, Value, json};

/// The result is kept, decoded, for as long as its connection lasts.
const MOST_KIB: usize = 1024;

type Fields = Map<String, Value>;

pub fn initialize_result(result: &Json) -> serde_json::Result<ServerPeerInfo> {
    check_size(result)?;
    let mut fields: Fields = serde_json::from_slice(result.as_bytes())?;
    let is_named = fields.get("serverInfo").is_some_and(Value::is_object);
    fill(&mut fields, "capabilities", json!({}));
    complete_implementation(fields.entry("serverInfo").or_insert(Value::Null));

    let result: InitializeResult = serde_json::from_value(fields.into())?;
    let mut peer = ServerPeerInfo::from(result);
    if !is_named {
        peer.server_info = None;
    }
    Ok(peer)
}

/// Returns `None` if the server does not speak the modern version. Some legacy servers answer any
/// unknown method with an empty result.
pub fn discover_result(result: &Json) -> serde_json::Result<Option<ServerPeerInfo>> {
    check_size(result)?;
    let mut fields: Fields = result.parse().unwrap_or_default();
    fill(&mut fields, "supportedVersions", json!([]));
    fill(&mut fields, "capabilities", json!({}));
    fill(&mut fields, "resultType", json!("complete"));
    fill(&mut fields, "ttlMs", json!(0));
    fill(&mut fields, "cacheScope", json!("private"));
    if let Some(server) = fields
        .get_mut("_meta")
        .and_then(|own| own.get_mut(meta::SERVER))
    {
        complete_implementation(server);
    }

    let result: DiscoverResult = serde_json::from_value(fields.into())?;
    let version = ProtocolVersion::V_2026_07_28;
    if !result.supported_versions.contains(&version) {
        return Ok(None);
    }
    Ok(Some(ServerPeerInfo::from_discover_result(version, result)))
}

fn check_size(result: &Json) -> serde_json::Result<()> {
    if result.as_bytes().len() > MOST_KIB << 10 {
        let cause = format!("its result is larger than {MOST_KIB} KiB");
        return Err(serde::de::Error::custom(cause));
    }
    Ok(())
}

fn fill(fields: &mut Fields, key: &str, default: Value) {
    if fields.get(key).is_none_or(Value::is_null) {
        fields.insert(key.to_owned(), default);
    }
}

/// Only the name and the version are ever shown, so no other field can spoil them.
fn complete_implementation(implementation: &mut Value) {
    let text = |key| match &implementation[key] {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    *implementation = json!({"name": text("name"), "version": text("version")});
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_need_not_name_itself() {
        let cases = [
            (json!(null), None),
            (json!({"name": "a"}), Some("a ")),
            (json!({"name": "a", "version": 2, "icons": 0}), Some("a 2")),
        ];
        for (given, expected) in cases {
            let result = json!({"protocolVersion": "2025-06-18", "serverInfo": given});
            let peer = initialize_result(&Json::of(&result)).unwrap();
            let shown = peer
                .server_info
                .map(|info| format!("{} {}", info.name, info.version));
            assert_eq!(shown.as_deref(), expected);
        }
        assert!(initialize_result(&Json::EMPTY_OBJECT).is_err());
    }

    #[test]
    fn only_a_result_that_names_the_modern_version_is_modern() {
        let cases = [
            (json!({"supportedVersions": [protocol::MODERN]}), true),
            (json!({"supportedVersions": ["2025-11-25"]}), false),
            (json!({}), false),
            (json!(null), false),
        ];
        for (result, is_modern) in cases {
            let peer = discover_result(&Json::of(&result)).unwrap();
            assert_eq!(peer.is_some(), is_modern, "{result}");
        }
    }
}
