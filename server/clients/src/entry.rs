//! Tells the console's entry from other servers, in any client's spelling.

use serde_json::Value;

/// Each text in the entry that could be a client key.
pub fn keys_in(entry: &Value) -> impl Iterator<Item = &str> {
    let texts = texts_in(entry).into_iter();
    texts.map(|text| text.trim_start_matches("Bearer "))
}

/// Whether the entry names this endpoint, or one of its groups.
pub fn leads_to(entry: &Value, endpoint: &str) -> bool {
    texts_in(entry).into_iter().any(|text| {
        let text = text.replacen("//localhost:", "//127.0.0.1:", 1);
        let rest = text.strip_prefix(endpoint);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(table) => table.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}
