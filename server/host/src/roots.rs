//! Roots as services get them: always `file://` URIs, however the admin wrote them.

use std::path::Path;

use hub::launch::full_path;
use model::Root;
use protocol::Json;
use serde_json::json;
use url::Url;

/// The result of `roots/list`.
pub fn list(roots: &[Root], folder: &Path) -> Json {
    let roots: Vec<_> = roots
        .iter()
        .map(|root| json!({"uri": uri(&root.uri, folder), "name": root.name}))
        .collect();
    Json::of(&json!({"roots": roots}))
}

/// A relative path starts at `folder`. What is no root at all stays as it is, for the validator to
/// name.
pub fn uri(given: &str, folder: &Path) -> String {
    let text = given.trim();
    let uri = match Root::scheme(text).as_deref() {
        None if !text.is_empty() => of_path(text, folder),
        Some("file") => of_file_uri(&text["file:".len()..], folder),
        _ => None,
    };
    uri.unwrap_or_else(|| given.to_owned())
}

fn of_path(path: &str, folder: &Path) -> Option<String> {
    Url::from_file_path(full_path(path, folder))
        .ok()
        .map(String::from)
}

/// `rest` is what follows `file:`. It is already percent-encoded.
fn of_file_uri(rest: &str, folder: &Path) -> Option<String> {
    if let Some(in_home) = rest
        .strip_prefix("//~")
        .filter(|after| after.is_empty() || after.starts_with('/'))
    {
        return Some(of_path("~", folder)? + in_home);
    }
    match rest {
        "" => None,
        _ if rest.starts_with("//") => Some(format!("file:{rest}")),
        _ if rest.starts_with('/') => Some(format!("file://{rest}")),
        _ => Some(format!("{}/{rest}", Url::from_file_path(folder).ok()?)),
    }
}
