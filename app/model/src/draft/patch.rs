//! The JSON merge patch between two values.

use serde::Serialize;
use serde_json::{Map, Value};

use super::merge::member_path;

/// What changed, and nothing else (RFC 7396).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct MergePatch(Map<String, Value>);

impl MergePatch {
    pub fn between<T: Serialize>(old: &T, new: &T) -> Self {
        Self::repeating(old, new, &[])
    }

    /// The fields at `paths` are in the patch even if they have not changed, unless they are empty.
    pub fn repeating<T: Serialize>(old: &T, new: &T, paths: &[String]) -> Self {
        Self(changed_members(
            "",
            &super::json(old),
            &super::json(new),
            paths,
        ))
    }

    /// Sets one value, under these keys of nested tables.
    pub fn set(keys: &[&str], value: impl Serialize) -> Self {
        let mut patch = Value::Null;
        *keys.iter().fold(&mut patch, |table, key| &mut table[key]) = super::json(&value);
        Self(patch.as_object().cloned().unwrap_or_default())
    }

    /// Removes the key, whatever else the patch said about it.
    #[must_use]
    pub fn removing(mut self, key: &str) -> Self {
        self.0.insert(key.to_owned(), Value::Null);
        self
    }
}

/// A form shows nothing for a value that it cannot read, and sending that back would delete the value.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

fn changed_members(
    path: &str,
    old: &Value,
    new: &Value,
    repeated: &[String],
) -> Map<String, Value> {
    let old_keys = old.as_object().into_iter().flat_map(Map::keys);
    let mut patch: Map<_, _> = old_keys
        .filter(|key| new.get(key).is_none())
        .map(|key| (key.clone(), Value::Null))
        .collect();
    for (key, value) in new.as_object().into_iter().flatten() {
        let path = member_path(path, key);
        let is_repeated = repeated.contains(&path);
        if value.is_object() && old[key].is_object() {
            let inner = changed_members(&path, &old[key], value, repeated);
            if !inner.is_empty() || is_repeated && !is_empty(value) {
                patch.insert(key.clone(), inner.into());
            }
        } else if *value != old[key] || is_repeated && !is_empty(value) {
            patch.insert(key.clone(), value.clone());
        }
    }
    patch
}
