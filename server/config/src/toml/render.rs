//! New text, always TOML 1.0: MaiBot's parser refuses 1.1.

use serde_json::{Map, Value};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::Step;

pub fn value(value: &Value) -> String {
    match value {
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(self::value).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(table) if !table.is_empty() => {
            format!(
                "{{ {} }}",
                table
                    .iter()
                    .map(|(key, value)| pair(&[key], value))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        _ => value.to_string(),
    }
}

/// `new`, spelled like the `old` text that it replaces: 'literal' stays literal, 30 whole, and 30.0 a float.
pub fn value_like(new: &Value, old: &str) -> String {
    let kept = match new {
        Value::String(text) if old.starts_with('\'') => TomlStringBuilder::new(text)
            .as_literal()
            .map(|literal| literal.to_toml_value()),
        Value::Number(number) => number
            .as_f64()
            .filter(|n| n.fract() == 0.0 && n.abs() < 1e15)
            .and_then(|whole| {
                let was_whole = old.parse::<i64>().is_ok();
                old.parse::<f64>().ok().map(|_| {
                    if was_whole {
                        format!("{whole}")
                    } else {
                        format!("{whole:.1}")
                    }
                })
            }),
        _ => None,
    };
    kept.unwrap_or_else(|| value(new))
}

pub fn key(key: &str) -> String {
    key.to_toml_key()
}

pub fn pair(keys: &[&str], value: &Value) -> String {
    format!("{} = {}", dotted(keys), self::value(value))
}

pub fn section(path: &[Step], table: &Map<String, Value>, is_entry: bool, newline: &str) -> String {
    let name = dotted(&keys(path));
    let header = if is_entry {
        format!("[[{name}]]")
    } else {
        format!("[{name}]")
    };
    let lines = std::iter::once(header).chain(table.iter().map(|(key, value)| pair(&[key], value)));
    lines.map(|line| line + newline).collect()
}

pub fn keys(path: &[Step]) -> Vec<&str> {
    path.iter()
        .filter_map(|step| {
            if let Step::Key(key) = step {
                Some(key.as_str())
            } else {
                None
            }
        })
        .collect()
}

fn dotted(keys: &[&str]) -> String {
    keys.iter()
        .map(|name| key(name))
        .collect::<Vec<_>>()
        .join(".")
}
