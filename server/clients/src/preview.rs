//! Shows how a client's file changes, without its secrets.
//!
//! Only the entries that change are shown. The lines around them may hold anything, such as a model's API key.

use config::{Edit, Masker, Path};
use model::secret::{Place, hide};
use serde_json::{Value, json};

use crate::file::ClientFile;

/// A unified diff in the file's own syntax, with a part for each server that differs.
pub fn masked_diff(before: &ClientFile, after: &ClientFile, masker: &Masker) -> String {
    let added = after
        .servers()
        .filter(|(name, _)| before.server(name).is_null());
    let mut diff = String::new();
    for (name, _) in added.chain(before.servers()) {
        if before.server(name) != after.server(name) {
            diff +=
                &config::unified_diff(&shown(before, name, masker), &shown(after, name, masker));
        }
    }
    diff
}

/// The masked text of one server, or nothing if the file does not have it.
fn shown(file: &ClientFile, name: &str, masker: &Masker) -> String {
    let Some(fields) = file.server(name).as_object() else {
        return String::new();
    };
    let entry: Value = fields
        .iter()
        .map(|(field, value)| (field.as_str(), masked(value, field, masker)))
        .collect();
    if file.is_toml() {
        let edit = Edit::Set(Path::of(file.place()).key(name), entry);
        config::patch("", &[edit]).unwrap_or_else(|_| format!("{name}\n"))
    } else {
        format!("{}: {entry:#}\n", json!(name))
    }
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
