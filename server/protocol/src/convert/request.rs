//! Converts a service's request for input, for a client of another version.

use serde_json::Value;

use crate::era::{Era, Version};
use crate::json::{Json, Object};
use crate::method::Method;

/// `id` is unique to this request.
pub fn input_request(method: &Method, params: &mut Object, id: &Json, client: Version) {
    let is_url = params.text("mode").as_deref() == Some("url");
    match method {
        Method::Elicit if is_url => {
            if client.era() == Era::Legacy && params.get("elicitationId").is_none() {
                params.set("elicitationId", id.clone());
            }
        }
        Method::Elicit if client < Version::V2025_11_25 => list_choices(params),
        Method::Sample if client < Version::V2025_11_25 => split_messages(params),
        _ => {}
    }
}

/// Before 2025-11-25, choices with titles are two lists instead of `oneOf`.
fn list_choices(params: &mut Object) {
    let mut schema: Value = params.parse("requestedSchema").unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return;
    };
    let mut is_changed = false;
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        if let Some(Value::Array(choices)) = property.shift_remove("oneOf") {
            let column = |key| choices.iter().map(|choice| choice[key].clone()).collect();
            property.insert("enum".to_owned(), column("const"));
            property.insert("enumNames".to_owned(), column("title"));
            is_changed = true;
        }
    }
    if is_changed {
        params.set("requestedSchema", Json::of(&schema));
    }
}

/// Before 2025-11-25, a message has one block of content.
fn split_messages(params: &mut Object) {
    let Some(messages) = params.get("messages").and_then(Json::items) else {
        return;
    };
    let mut split = Vec::new();
    for message in messages {
        let fields = message.object().unwrap_or_default();
        let Some(blocks) = fields.get("content").and_then(Json::items) else {
            split.push(message);
            continue;
        };
        for block in blocks {
            split.push(fields.clone().with("content", block).to_json());
        }
    }
    params.set("messages", Json::array(&split));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn converted(method: Method, given: &Value, client: Version) -> Value {
        let mut params = Json::of(given).object().unwrap();
        input_request(&method, &mut params, &Json::of("new"), client);
        params.to_json().parse().unwrap()
    }

    #[test]
    fn a_request_takes_the_form_of_the_clients_version() {
        let url = json!({"mode": "url", "url": "https://example.com"});
        assert_eq!(converted(Method::Elicit, &url, Version::MODERN), url);
        let legacy = converted(Method::Elicit, &url, Version::V2025_11_25);
        assert_eq!(legacy["elicitationId"], "new");

        let form = |choice| json!({"requestedSchema": {"properties": {"a": choice}}});
        let titled = form(json!({"oneOf": [{"const": "r", "title": "Red"}]}));
        assert_eq!(
            converted(Method::Elicit, &titled, Version::V2025_06_18),
            form(json!({"enum": ["r"], "enumNames": ["Red"]}))
        );

        let blocks =
            json!({"messages": [{"role": "user", "content": [{"text": "a"}, {"text": "b"}]}]});
        assert_eq!(
            converted(Method::Sample, &blocks, Version::V2025_06_18)["messages"],
            json!([{"role": "user", "content": {"text": "a"}}, {"role": "user", "content": {"text": "b"}}])
        );
    }
}
