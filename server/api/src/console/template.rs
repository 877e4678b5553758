//! A type's default value as JSON says which keys a body may have, and which need not be written.

use config::same;
use model::api::Failure;
use model::{File, Message, Problem, unknown_key};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::{bad_request, invalid};

pub fn json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("our own types have string keys")
}

/// The console adds no key of its own to a file, since MaiBot would delete it. One that is there may stay.
pub fn require_known_keys(body: &Value, template: &Value, existing: &Value) -> Result<(), Failure> {
    if !body.is_object() {
        return Err(bad_request("the body must be a JSON object"));
    }
    let problems: Vec<_> = unknown_keys(body, template, existing)
        .into_iter()
        .map(|(path, reason)| Problem::new(File::Config, path, reason))
        .collect();
    if problems.is_empty() {
        Ok(())
    } else {
        Err(invalid(problems))
    }
}

/// The dotted path of each key of `body` that neither the template nor the file has, and a suggestion.
fn unknown_keys(body: &Value, template: &Value, existing: &Value) -> Vec<(String, Message)> {
    let mut unknown = Vec::new();
    if let Some(items) = body.as_array()
        && let Some(template) = template.get(0)
    {
        for item in items {
            unknown.extend(unknown_keys(item, template, &Value::Null));
        }
        return unknown;
    }
    // An empty template is a table of the user's own keys, such as `env`.
    let Some(known) = template.as_object().filter(|known| !known.is_empty()) else {
        return unknown;
    };
    for (key, value) in body.as_object().into_iter().flatten() {
        if let Some(template) = known.get(key) {
            for (inner, reason) in unknown_keys(value, template, &existing[key]) {
                unknown.push((format!("{key}.{inner}"), reason));
            }
        } else if existing[key].is_null() {
            let names: Vec<_> = known.keys().collect();
            unknown.push((key.clone(), unknown_key(key, &names)));
        }
    }
    unknown
}

/// `table` without its nulls and what only repeats a default.
pub fn without_defaults(table: &Value, template: &Value) -> Value {
    let Some(members) = table.as_object() else {
        return table.clone();
    };
    let mut kept = Map::new();
    for (key, value) in members {
        let default = &template[key];
        let value = without_defaults(value, default);
        let is_empty_table = default.is_object() && value.as_object().is_some_and(Map::is_empty);
        let is_default = !default.is_null() && same(&value, default);
        if !value.is_null() && !is_empty_table && !is_default {
            kept.insert(key.clone(), value);
        }
    }
    Value::Object(kept)
}
