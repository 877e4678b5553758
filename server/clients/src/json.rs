//! Edits JSON with comments. Every byte that an edit is not about stays.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObjectProp, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

const BOM: char = '\u{feff}';

/// Editors allow comments and last commas. No client reads the rest of JSON5.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Json {
    has_bom: bool,
    root: CstRootNode,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        Ok(Self {
            has_bom: text.starts_with(BOM),
            root: CstRootNode::parse(text.strip_prefix(BOM).unwrap_or(text), &SYNTAX)?,
        })
    }

    /// Null for a text that has only comments, or nothing.
    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        format!("{bom}{}", self.root)
    }

    pub fn set(&self, place: &[&str], name: &str, value: &Value) {
        self.put(place, name, input(value));
    }

    /// Takes a member from another text as it is written there, comments and all.
    pub fn copy(&self, place: &[&str], name: &str, from: &Self) {
        if let Some(value) = from.member(place, name).and_then(|member| member.value()) {
            // The tree has no input for raw text, but prints a number just as it is given.
            self.put(place, name, CstInputValue::Number(value.to_string()));
        }
    }

    pub fn remove(&self, place: &[&str], name: &str) {
        if let Some(member) = self.member(place, name) {
            member.remove();
        }
    }

    fn put(&self, place: &[&str], name: &str, value: CstInputValue) {
        let mut object = self.root.object_value_or_set();
        for key in place {
            object = object.object_value_or_set(key);
        }
        match object.get(name) {
            Some(member) => member.set_value(value),
            None => drop(object.append(name, value)),
        }
    }

    fn member(&self, place: &[&str], name: &str) -> Option<CstObjectProp> {
        let mut object = self.root.object_value()?;
        for key in place {
            object = object.object_value(key)?;
        }
        object.get(name)
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(table) => {
            let members = table.iter().map(|(key, value)| (key.clone(), input(value)));
            CstInputValue::Object(members.collect())
        }
    }
}
