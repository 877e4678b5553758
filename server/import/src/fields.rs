//! The fields of one entry, read by any of their spellings.

use std::sync::LazyLock;

use indexmap::IndexMap;
use model::{Code, Message};
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::dialect::Dialect;

/// Each field is taken out as it is understood. What is left is the vendor's.
pub struct Fields {
    /// The key as written and its value, by the key in lower case without `_` and `-`.
    rest: IndexMap<String, (String, Value)>,
    pub dialect: Dialect,
}

impl Fields {
    pub fn new(table: &Map<String, Value>, dialect: Dialect) -> Self {
        let mut rest = IndexMap::new();
        for (key, value) in flattened(table) {
            if value.is_null() || *value == "" {
                continue;
            }
            let mut spelling = key.to_lowercase().replace(['_', '-'], "");
            if rest.contains_key(&spelling) {
                // A second field of one spelling is kept too, and `first` finds it by the part before the space.
                spelling = format!("{spelling} {key}");
            }
            rest.insert(spelling, (key, value.clone()));
        }
        Self { rest, dialect }
    }

    pub fn has(&self, spelling: &str) -> bool {
        self.rest.contains_key(spelling)
    }

    /// Looks at a field without taking it.
    pub fn peek(&self, spelling: &str) -> Option<&Value> {
        self.rest.get(spelling).map(|(_, value)| value)
    }

    /// The fields that were not taken, by their keys as written.
    pub fn into_rest(self) -> Map<String, Value> {
        self.rest.into_values().collect()
    }

    /// Removes every one of these fields.
    pub fn discard(&mut self, spellings: &[&str]) {
        self.rest
            .retain(|spelling, _| !spellings.contains(&spelling.as_str()));
    }

    fn first(&mut self, spellings: &[&str]) -> Option<(String, Value)> {
        let position = |wanted: &&str| {
            self.rest
                .keys()
                .position(|key| key.split(' ').next() == Some(wanted))
        };
        let index = spellings.iter().find_map(position)?;
        let (_, field) = self.rest.shift_remove_index(index)?;
        Some(field)
    }

    pub fn text(&mut self, spellings: &[&str]) -> Result<Option<String>, Message> {
        self.first(spellings)
            .map(|(key, value)| self.word(&key, &value))
            .transpose()
    }

    /// One text is a list of one.
    pub fn list(&mut self, spellings: &[&str]) -> Result<Option<Vec<String>>, Message> {
        let Some((key, value)) = self.first(spellings) else {
            return Ok(None);
        };
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice)
            .iter()
            .filter(|item| !item.is_null());
        items
            .map(|item| self.word(&key, item.get("name").unwrap_or(item)))
            .collect::<Result<_, _>>()
            .map(Some)
    }

    pub fn table(&mut self, spellings: &[&str]) -> Result<Map<String, Value>, Message> {
        let mut merged = Map::new();
        while let Some((key, value)) = self
            .first(spellings)
            .filter(|(_, value)| *value != json!([]))
        {
            let Value::Object(table) = &value else {
                return Err(unusable(&key, Code::NotTable));
            };
            for (name, value) in table {
                if !value.is_null() {
                    merged.insert(name.clone(), self.word(&key, value)?.into());
                }
            }
        }
        Ok(merged)
    }

    /// A timeout that is no positive number is left to the vendor's fields.
    pub fn seconds(&mut self, spellings: &[(&str, f64)]) -> Option<f64> {
        spellings.iter().find_map(|&(spelling, unit)| {
            let (_, value) = self.rest.get(spelling)?;
            let number = value
                .as_f64()
                .or_else(|| value.as_str()?.trim().parse().ok())
                .filter(|n: &f64| *n > 0.0 && n.is_finite())?;
            self.discard(&[spelling]);
            Some(number / unit)
        })
    }

    /// A scalar as text, with each client's way of naming a variable turned into `${NAME}`.
    fn word(&self, key: &str, value: &Value) -> Result<String, Message> {
        static PREFIXED: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"\$?\{env:([A-Za-z_]\w*(?::-[^}]*)?)\}|\$env:([A-Za-z_][A-Za-z0-9_]*)";
            Regex::new(pattern).expect("the pattern is fixed")
        });
        static BARE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$([A-Za-z_][A-Za-z0-9_]*)").expect("the pattern is fixed")
        });
        let text = match value {
            Value::String(text) if text.contains(['$', '{']) => {
                PREFIXED.replace_all(text, "$${$1$2}")
            }
            Value::String(text) => return Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => return Ok(value.to_string()),
            _ => return Err(unusable(key, Code::NotText)),
        };
        Ok(if self.dialect.bare_variables {
            BARE.replace_all(&text, "$${$1}").into_owned()
        } else {
            text.into_owned()
        })
    }
}

pub fn unusable(key: &str, cause: impl Into<Message>) -> Message {
    Code::FieldUnusable
        .with("name", key)
        .with_message("cause", cause)
}

/// The fields, with those of the inner tables that some clients have brought to the top.
fn flattened(table: &Map<String, Value>) -> Vec<(String, &Value)> {
    let mut flat = Vec::new();
    for (key, value) in table {
        match (key.as_str(), value.as_object()) {
            // Older Zed has `command: {path, args, env}`, and newer Cline has `transport: {type, url}`.
            ("command" | "transport", Some(inner)) => {
                for (name, value) in inner {
                    let name = if name == "path" { "command" } else { name };
                    flat.push((name.to_owned(), value));
                }
            }
            ("toolFilter" | "tool_filter" | "requestOptions" | "authorization", Some(inner)) => {
                for (name, value) in inner {
                    flat.push((format!("{key}.{name}"), value));
                }
            }
            _ => flat.push((key.clone(), value)),
        }
    }
    flat
}
