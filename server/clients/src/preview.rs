//! Shows how a client's file changes, without its secrets.
//!
//! Only the entries that change are shown. The lines around them may hold anything, such as a model's API key.

use config::{Edit, Masker, Path};
use model::secret::{Place, hide};
use serde_json::{Value, json};

use crate::file::ClientFile;

/// A unified diff in the file's own syntax. It is empty if no server differs.
pub fn masked_diff(before: &ClientFile, after: &ClientFile, masker: &Masker) -> String {
    config::unified_diff(
        &differing(before, after, masker),
        &differing(after, before, masker),
    )
}

/// The servers of `file` that `other` does not have just so.
fn differing(file: &ClientFile, other: &ClientFile, masker: &Masker) -> String {
    let mut text = String::new();
    for (name, entry) in file.servers() {
        if other.server(name) == entry {
            continue;
        }
        let fields = entry.as_object().into_iter().flatten();
        let entry: Value = fields
            .map(|(field, value)| (field.as_str(), masked(value, field, masker)))
            .collect();
        if file.is_toml() {
            let edit = Edit::Set(Path::of(file.place()).key(name), entry);
            text += &config::patch("", &[edit]).unwrap_or_else(|_| format!("{name}\n"));
        } else {
            text += &format!("{}: {entry:#}\n", json!(name));
        }
    }
    text
}

/// A text is taken for a secret unless its field is known to hold something else.
fn masked(value: &Value, field: &str, masker: &Masker) -> Value {
    let hidden = |text: &str, place: Place<'_>| hide(text, place, &mut |text| masker.mask(text));
    match (field, value) {
        ("type" | "transport" | "cwd", Value::String(_)) => value.clone(),
        ("url" | "httpUrl", Value::String(url)) => hidden(url, Place::Url).into(),
        ("command", Value::String(line)) => hidden(line, Place::Argument { previous: "" }).into(),
        ("command" | "args", Value::Array(words)) => {
            let mut previous = "";
            let mut shown = Vec::new();
            for word in words {
                shown.push(match word.as_str() {
                    Some(word) => hidden(word, Place::Argument { previous }).into(),
                    None => all_masked(word, masker),
                });
                previous = word.as_str().unwrap_or_default();
            }
            shown.into()
        }
        (_, Value::Number(_)) => value.clone(),
        _ => all_masked(value, masker),
    }
}

fn all_masked(value: &Value, masker: &Masker) -> Value {
    match value {
        Value::String(text) => hide(text, Place::Value, &mut |text| masker.mask(text)).into(),
        Value::Number(number) => masker.mask(&number.to_string()).into(),
        Value::Array(items) => items.iter().map(|item| all_masked(item, masker)).collect(),
        Value::Object(table) => table
            .iter()
            .map(|(key, value)| (key.as_str(), all_masked(value, masker)))
            .collect(),
        Value::Bool(_) | Value::Null => value.clone(),
    }
}
