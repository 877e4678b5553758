//! A type's default value as JSON says which keys a body may have, and which need not be written.

use config::same;
use model::api::Failure;
use model::{Code, File, Problem};
use serde::Serialize;
use serde_json::Value;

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
        .map(|path| Problem::new(File::Config, path, Code::UnknownKey))
        .collect();
    if problems.is_empty() {
        Ok(())
    } else {
        Err(invalid(problems))
    }
}

fn unknown_keys<'v>(
    body: &'v Value,
    template: &'v Value,
    existing: &'v Value,
) -> Box<dyn Iterator<Item = String> + 'v> {
    if let (Some(items), Some(template)) = (body.as_array(), template.get(0)) {
        return Box::new(
            items
                .iter()
                .flat_map(|item| unknown_keys(item, template, &Value::Null)),
        );
    }
    // An empty template is a table of the user's own keys, such as `env`.
    let Some(known) = template.as_object().filter(|known| !known.is_empty()) else {
        return Box::new(std::iter::empty());
    };
    Box::new(
        body.as_object()
            .into_iter()
            .flatten()
            .flat_map(move |(key, value)| match known.get(key) {
                Some(template) => unknown_keys(value, template, &existing[key])
                    .map(|inner| format!("{key}.{inner}"))
                    .collect(),
                None if existing[key].is_null() => vec![key.clone()],
                None => Vec::new(),
            }),
    )
}

/// `table` without its nulls and what only repeats a default.
pub fn without_defaults(table: &Value, template: &Value) -> Value {
    let Some(members) = table.as_object() else {
        return table.clone();
    };
    let said = members
        .iter()
        .filter(|(_, value)| !value.is_null())
        .filter_map(|(key, value)| {
            let (value, default) = (without_defaults(value, &template[key]), &template[key]);
            let is_empty_table =
                value.as_object().is_some_and(serde_json::Map::is_empty) && default.is_object();
            let repeats = is_empty_table || !default.is_null() && same(&value, default);
            (!repeats).then(|| (key.clone(), value))
        });
    Value::Object(said.collect())
}
