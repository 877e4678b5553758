//! Converts a result for a client of another version.

use serde_json::json;

use crate::era::{Era, Version};
use crate::json::{Json, Object};

/// Turns what the service's version has, and the client's lacks, into something that it has.
pub fn result(result: Json, service: Version, client: Version) -> Json {
    if service <= client {
        return result;
    }
    let may_have_new_blocks = client < Version::V2025_06_18
        && (result.contains("resource_link") || result.contains("\"audio\""));
    let may_have_new_output = service.era() == Era::Modern && result.contains("structuredContent");
    if !may_have_new_blocks && !may_have_new_output {
        return result;
    }
    let Some(mut fields) = result.object() else {
        return result;
    };
    if may_have_new_blocks {
        convert_each(&mut fields, "content", |block| older_block(block, client));
        convert_each(&mut fields, "messages", |message| {
            let message = message.object()?;
            let block = older_block(message.get("content")?, client)?;
            Some(message.with("content", block).to_json())
        });
    }
    wrap_output(&mut fields);
    fields.to_json()
}

/// Adds what the modern era requires of a result, and a legacy service leaves out.
pub fn completed(result: Json, is_cacheable: bool) -> Json {
    let Some(mut fields) = result
        .object()
        .filter(|fields| fields.get("resultType").is_none())
    else {
        return result;
    };
    fields.set("resultType", Json::of("complete"));
    if is_cacheable && fields.get("ttlMs").is_none() {
        fields.set("ttlMs", Json::of(&0));
        fields.set("cacheScope", Json::of("private"));
    }
    fields.to_json()
}

/// `convert` returns `None` for an item that stays as it is.
fn convert_each(fields: &mut Object, key: &'static str, convert: impl Fn(&Json) -> Option<Json>) {
    if let Some(items) = fields.get(key).and_then(Json::items) {
        let converted = items.into_iter().map(|item| convert(&item).unwrap_or(item));
        fields.set(key, Json::array(&converted.collect::<Vec<_>>()));
    }
}

/// Returns `None` if the client knows this type of content.
fn older_block(block: &Json, client: Version) -> Option<Json> {
    let fields = block.object()?;
    match fields.text("type")?.as_str() {
        "resource_link" => {
            let parts = ["name", "uri", "description"].map(|key| fields.text(key));
            let parts: Vec<_> = parts.into_iter().flatten().collect();
            Some(text_block(&format!("Resource: {}", parts.join(" "))))
        }
        "audio" if client < Version::V2025_03_26 => {
            let mut resource = Object::default().with("uri", Json::of("audio:content"));
            resource.set("mimeType", fields.get("mimeType")?.clone());
            resource.set("blob", fields.get("data")?.clone());
            let block = Object::default().with("type", Json::of("resource"));
            Some(block.with("resource", resource.to_json()).to_json())
        }
        _ => None,
    }
}

/// In the legacy era, structured content is an object.
fn wrap_output(fields: &mut Object) {
    let Some(output) = fields.get("structuredContent").cloned() else {
        return;
    };
    if output.is_object() {
        return;
    }
    let content = fields.get("content").and_then(Json::items);
    if content.unwrap_or_default().is_empty() {
        fields.set("content", Json::array([&text_block(&output.to_string())]));
    }
    let wrapped = Object::default().with("result", output);
    fields.set("structuredContent", wrapped.to_json());
}

fn text_block(text: &str) -> Json {
    Json::of(&json!({"type": "text", "text": text}))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn for_client(client: Version, given: &Value) -> Value {
        let converted = result(Json::of(given), Version::MODERN, client);
        converted.parse().unwrap()
    }

    #[test]
    fn output_that_is_no_object_is_wrapped_for_a_legacy_client() {
        let given = json!({"content": [], "structuredContent": [1]});
        assert_eq!(for_client(Version::MODERN, &given), given);
        assert_eq!(
            for_client(Version::V2025_11_25, &given),
            json!({"content": [{"type": "text", "text": "[1]"}], "structuredContent": {"result": [1]}})
        );
    }

    #[test]
    fn content_of_a_later_version_becomes_content_that_the_client_knows() {
        let link = json!({"type": "resource_link", "uri": "x://a", "name": "a"});
        let audio = json!({"type": "audio", "mimeType": "audio/wav", "data": "AA=="});
        let as_text = json!({"type": "text", "text": "Resource: a x://a"});
        let given = json!({"content": [link, audio]});
        assert_eq!(for_client(Version::V2025_06_18, &given), given);
        assert_eq!(
            for_client(Version::V2025_03_26, &given),
            json!({"content": [as_text, audio]})
        );
        let oldest = for_client(Version::V2024_11_05, &given);
        assert_eq!(oldest["content"][1]["resource"]["blob"], "AA==");

        let prompt = json!({"messages": [{"role": "user", "content": link}]});
        assert_eq!(
            for_client(Version::V2025_03_26, &prompt),
            json!({"messages": [{"role": "user", "content": as_text}]})
        );
    }
}
