//! What a form needs to know of a JSON Schema: which control suits a value, and what it starts as.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::ExactJson;

/// A schema that refers to itself would otherwise never end.
pub const MOST_SCHEMA_DEPTH: usize = 8;

/// One schema inside a document, with its references followed.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonSchema {
    document: Arc<ExactJson>,
    own: ExactJson,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SchemaKind {
    Object,
    List,
    Text,
    Number,
    Boolean,
    /// Several kinds, or none that it names.
    Any,
}

impl JsonSchema {
    pub fn new(document: ExactJson) -> Self {
        let root = Self {
            document: Arc::new(document),
            own: ExactJson::Null,
        };
        root.resolved(&root.document)
    }

    pub fn kind(&self) -> SchemaKind {
        let named = self.own.get("type");
        let names = named
            .items()
            .iter()
            .chain([named])
            .filter_map(ExactJson::as_str);
        match names.filter(|name| *name != "null").collect::<Vec<_>>()[..] {
            ["object"] => SchemaKind::Object,
            [] if self.own.get("properties").members().is_some() => SchemaKind::Object,
            ["array"] => SchemaKind::List,
            ["string"] => SchemaKind::Text,
            ["number" | "integer"] => SchemaKind::Number,
            ["boolean"] => SchemaKind::Boolean,
            _ => SchemaKind::Any,
        }
    }

    pub fn title(&self) -> Option<&str> {
        self.own.get("title").as_str()
    }

    pub fn description(&self) -> &str {
        self.own.get("description").as_str().unwrap_or_default()
    }

    pub fn default(&self) -> Option<&ExactJson> {
        Some(self.own.get("default")).filter(|default| !default.is_null())
    }

    pub fn property_names(&self) -> Vec<String> {
        self.own
            .get("properties")
            .members()
            .into_iter()
            .flat_map(IndexMap::keys)
            .cloned()
            .collect()
    }

    /// A property that it does not name may be anything.
    pub fn property(&self, name: &str) -> Self {
        self.resolved(self.own.get("properties").get(name))
    }

    pub fn requires(&self, name: &str) -> bool {
        self.own
            .get("required")
            .items()
            .iter()
            .any(|required| required.as_str() == Some(name))
    }

    pub fn item(&self) -> Self {
        self.resolved(self.own.get("items"))
    }

    /// The values that it may have, each with its title. Empty if it does not list them.
    pub fn choices(&self) -> Vec<(ExactJson, String)> {
        let titled = |value: &ExactJson, title: Option<&str>| {
            (
                value.clone(),
                title
                    .or(value.as_str())
                    .map_or_else(|| value.to_string(), str::to_owned),
            )
        };
        let names = self.own.get("enumNames").items();
        let listed = self
            .own
            .get("enum")
            .items()
            .iter()
            .chain(constant(&self.own))
            .enumerate();
        let listed = listed
            .map(|(index, value)| titled(value, names.get(index).and_then(ExactJson::as_str)));
        let branches = self
            .own
            .get("oneOf")
            .items()
            .iter()
            .chain(self.own.get("anyOf").items());
        let branches =
            branches.map(|branch| Some(titled(constant(branch)?, branch.get("title").as_str())));
        let mut choices: Vec<_> = listed
            .chain(branches.collect::<Option<Vec<_>>>().unwrap_or_default())
            .collect();
        // 1 and "1" would look the same, and "" like no choice at all.
        let mut seen = HashSet::from([""]);
        if !choices.iter().all(|(_, title)| seen.insert(title)) {
            for (value, title) in &mut choices {
                let is_own_title = value.as_str() != Some(title) && value.to_string() != *title;
                *title = match is_own_title {
                    true => format!("{title} ({value})"),
                    false => value.to_string(),
                };
            }
        }
        choices
    }

    /// What a person's answer starts as: the defaults, and no value that they did not choose.
    pub fn unanswered(&self) -> ExactJson {
        let member = |name: String| {
            let property = self.property(&name);
            let starts_empty = self.requires(&name) && property.kind() == SchemaKind::List;
            (starts_empty || property.default().is_some()).then(|| (name, property.initial()))
        };
        ExactJson::Object(
            self.property_names()
                .into_iter()
                .filter_map(member)
                .collect(),
        )
    }

    /// Its default, or else the least that fits. An object has the members that are required or have a default.
    pub fn initial(&self) -> ExactJson {
        self.initial_at(0)
    }

    fn initial_at(&self, depth: usize) -> ExactJson {
        if let Some(given) = self
            .default()
            .cloned()
            .or_else(|| Some(self.choices().into_iter().next()?.0))
        {
            return given;
        }
        match self.kind() {
            SchemaKind::Object => {
                let names = self
                    .property_names()
                    .into_iter()
                    .filter(|_| depth < MOST_SCHEMA_DEPTH);
                let member = |name: String| {
                    let property = self.property(&name);
                    let is_wanted = self.requires(&name) || property.default().is_some();
                    is_wanted.then(|| (name, property.initial_at(depth + 1)))
                };
                ExactJson::Object(names.filter_map(member).collect())
            }
            SchemaKind::List => ExactJson::List(Vec::new()),
            SchemaKind::Text => ExactJson::Text(String::new()),
            SchemaKind::Boolean => ExactJson::Bool(false),
            SchemaKind::Number => match self.own.get("minimum") {
                least @ ExactJson::Spelled(_) => least.clone(),
                _ => ExactJson::Spelled("0".into()),
            },
            SchemaKind::Any => ExactJson::Null,
        }
    }

    /// Follows `$ref`, merges `allOf`, and takes "X or null" for X.
    fn resolved(&self, schema: &ExactJson) -> Self {
        let mut own = schema.members().cloned().unwrap_or_default();
        for _ in 0..MOST_SCHEMA_DEPTH {
            let parts = self.take_parts(&mut own);
            if parts.is_empty() {
                break;
            }
            for (key, value) in parts.iter().filter_map(ExactJson::members).flatten() {
                match (own.get_mut(key), value) {
                    (Some(ExactJson::Object(known)), ExactJson::Object(more)) => {
                        known.extend(more.clone())
                    }
                    (Some(ExactJson::List(known)), ExactJson::List(more)) if key == "required" => {
                        known.extend(more.clone())
                    }
                    (Some(_), _) => {}
                    (None, _) => drop(own.insert(key.clone(), value.clone())),
                }
            }
        }
        Self {
            document: self.document.clone(),
            own: ExactJson::Object(own),
        }
    }

    /// Takes out the other schemas that this one consists of.
    fn take_parts(&self, own: &mut IndexMap<String, ExactJson>) -> Vec<ExactJson> {
        let mut parts = own
            .shift_remove("allOf")
            .unwrap_or_default()
            .items()
            .to_vec();
        if let Some(pointer) = own
            .shift_remove("$ref")
            .as_ref()
            .and_then(|target| target.as_str()?.strip_prefix('#'))
        {
            let steps = pointer
                .split('/')
                .skip(1)
                .map(|step| step.replace("~1", "/").replace("~0", "~"));
            let target = steps.fold(&*self.document, |schema, step| {
                match step.parse::<usize>() {
                    Ok(index) if index < schema.items().len() => &schema.items()[index],
                    _ => schema.get(&step),
                }
            });
            parts.insert(0, target.clone());
        }
        for key in ["anyOf", "oneOf"] {
            let branches = own
                .get(key)
                .map(ExactJson::items)
                .unwrap_or_default()
                .iter();
            let branches: Vec<_> = branches
                .filter(|branch| branch.get("type").as_str() != Some("null"))
                .cloned()
                .collect();
            if branches.len() == 1 {
                own.shift_remove(key);
                parts.extend(branches);
            }
        }
        parts
    }
}

fn constant(schema: &ExactJson) -> Option<&ExactJson> {
    schema.members()?.get("const")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schema(json: &str) -> JsonSchema {
        JsonSchema::new(ExactJson::parse(json).unwrap())
    }

    #[test]
    fn a_form_starts_with_exact_defaults_and_what_is_required() {
        let schema = schema(
            r##"{
                "$defs": {"size": {"type": "integer", "minimum": 3}},
                "properties": {
                    "id": {"type": "integer", "default": 123456789012345678901234567890},
                    "size": {"anyOf": [{"$ref": "#/$defs/size"}, {"type": "null"}]},
                    "colour": {"enum": ["red", "green"]},
                    "note": {"type": "string"}
                },
                "required": ["size", "colour"]
            }"##,
        );
        assert_eq!(
            schema.initial().to_string(),
            r#"{"id":123456789012345678901234567890,"size":3,"colour":"red"}"#
        );
        assert_eq!(
            schema.unanswered().to_string(),
            r#"{"id":123456789012345678901234567890}"#
        );
    }

    #[test]
    fn choices_that_would_look_alike_are_spelled_out() {
        let titles = |json| {
            schema(json)
                .choices()
                .into_iter()
                .map(|(_, title)| title)
                .collect::<Vec<_>>()
        };
        assert_eq!(titles(r#"{"enum": ["a", 1]}"#), ["a", "1"]);
        assert_eq!(titles(r#"{"enum": [1, "1"]}"#), ["1", r#""1""#]);
        assert_eq!(titles(r#"{"enum": ["", "a"]}"#), [r#""""#, r#""a""#]);
        assert_eq!(
            titles(r#"{"enum": [1, 2], "enumNames": ["X", "X"]}"#),
            ["X (1)", "X (2)"]
        );
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        let initial =
            schema(r##"{"properties": {"next": {"$ref": "#"}}, "required": ["next"]}"##).initial();
        assert_eq!(
            initial.to_string().matches("next").count(),
            MOST_SCHEMA_DEPTH
        );
    }
}
