//! JSON whose numbers keep their spelling, so that a long integer or a float is shown and sent as it is.

use indexmap::IndexMap;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// Deeper values are kept as text, so that no input overflows the stack.
const MOST_DEPTH: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ExactJson {
    #[default]
    Null,
    Bool(bool),
    /// A number, or any other JSON as it was typed. Text that is not JSON fails to serialise.
    Spelled(String),
    Text(String),
    List(Vec<ExactJson>),
    Object(IndexMap<String, ExactJson>),
}

impl ExactJson {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// Null if this is no object, or has no such member.
    pub fn get(&self, key: &str) -> &Self {
        self.members()
            .and_then(|members| members.get(key))
            .unwrap_or(&Self::Null)
    }

    pub fn members(&self) -> Option<&IndexMap<String, Self>> {
        match self {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }

    /// Empty if this is no list.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }

    /// For comparing and checking. Long numbers are rounded.
    pub fn rounded(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    fn read(json: &str, depth: usize) -> serde_json::Result<Self> {
        let nested = |raw: &RawValue| Self::read(raw.get(), depth + 1);
        Ok(match json.as_bytes().first() {
            Some(b'n') => Self::Null,
            Some(b't' | b'f') => Self::Bool(json == "true"),
            // Half of a surrogate pair is JSON, but no Rust text.
            Some(b'"') => serde_json::from_str(json)
                .map_or_else(|_| Self::Spelled(json.to_owned()), Self::Text),
            Some(b'[') if depth < MOST_DEPTH => {
                let items: Vec<&RawValue> = serde_json::from_str(json)?;
                Self::List(items.into_iter().map(nested).collect::<Result<_, _>>()?)
            }
            Some(b'{') if depth < MOST_DEPTH => {
                let mut members = IndexMap::new();
                for (key, value) in serde_json::from_str::<IndexMap<String, &RawValue>>(json)? {
                    members.insert(key, nested(value)?);
                }
                Self::Object(members)
            }
            _ => Self::Spelled(json.to_owned()),
        })
    }
}

impl<'de> Deserialize<'de> for ExactJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::read(raw.get(), 0).map_err(D::Error::custom)
    }
}

impl Serialize for ExactJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Spelled(json) => {
                let raw: &RawValue = serde_json::from_str(json).map_err(S::Error::custom)?;
                raw.serialize(serializer)
            }
            Self::Text(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(members) => members.serialize(serializer),
        }
    }
}

/// With `{:#}`, over several lines.
impl std::fmt::Display for ExactJson {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let json = match self {
            Self::Spelled(json) => Ok(json.clone()),
            _ if out.alternate() => serde_json::to_string_pretty(self),
            _ => serde_json::to_string(self),
        };
        out.write_str(&json.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_spelling() {
        let json = r#"{"a":[0.9238795325112867,123456789012345678901234567890,1.0,1e400],"b":{"c":null,"d":"\ud800"}}"#;
        let value = ExactJson::parse(json).unwrap();
        assert_eq!(value.to_string(), json);
        assert_eq!(ExactJson::parse(&format!("{value:#}")).unwrap(), value);
    }

    #[test]
    fn text_that_is_not_json_is_never_sent() {
        assert!(
            serde_json::to_string(&ExactJson::List(vec![ExactJson::Spelled("48,85".into())]))
                .is_err()
        );
    }

    #[test]
    fn deep_nesting_is_kept_as_text() {
        let json = "[".repeat(5000) + &"]".repeat(5000);
        assert_eq!(ExactJson::parse(&json).unwrap().to_string(), json);
    }
}
