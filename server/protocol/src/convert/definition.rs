//! Repairs a definition. The official clients reject a whole list for one field of the wrong type.

use serde_json::Value;

use super::schema;
use crate::json::{Json, Object};
use crate::kind::Kind;

/// What a strict client requires of a value.
enum Shape {
    Text,
    OneOf(&'static [&'static str]),
    Switch,
    Number,
    /// A number from 0 to 1.
    Share,
    DateTime,
    AnyObject,
    /// An object. An optional field that is beyond repair is left out.
    Fields(&'static [Field]),
    /// An array. An item that is beyond repair is left out.
    List(&'static Shape),
    InputSchema,
    OutputSchema,
}

struct Field {
    name: &'static str,
    shape: Shape,
    is_required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_required: true,
    }
}

const fn optional(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_required: false,
    }
}

const EVERY_KIND: &[Field] = &[
    required("name", Shape::Text),
    optional("title", Shape::Text),
    optional("description", Shape::Text),
    optional("icons", Shape::List(&Shape::Fields(ICON))),
    optional("_meta", Shape::AnyObject),
];

const ICON: &[Field] = &[
    required("src", Shape::Text),
    optional("mimeType", Shape::Text),
    optional("sizes", Shape::List(&Shape::Text)),
    optional("theme", Shape::OneOf(&["light", "dark"])),
];

const TOOL: &[Field] = &[
    required("inputSchema", Shape::InputSchema),
    optional("outputSchema", Shape::OutputSchema),
    optional("annotations", Shape::Fields(HINTS)),
    optional("execution", Shape::Fields(EXECUTION)),
];

const HINTS: &[Field] = &[
    optional("title", Shape::Text),
    optional("readOnlyHint", Shape::Switch),
    optional("destructiveHint", Shape::Switch),
    optional("idempotentHint", Shape::Switch),
    optional("openWorldHint", Shape::Switch),
];

const EXECUTION: &[Field] = &[optional(
    "taskSupport",
    Shape::OneOf(&["required", "optional", "forbidden"]),
)];

const PROMPT: &[Field] = &[optional("arguments", Shape::List(&Shape::Fields(ARGUMENT)))];

const ARGUMENT: &[Field] = &[
    required("name", Shape::Text),
    optional("title", Shape::Text),
    optional("description", Shape::Text),
    optional("required", Shape::Switch),
];

const RESOURCE: &[Field] = &[
    optional("mimeType", Shape::Text),
    optional("size", Shape::Number),
    optional("annotations", Shape::Fields(ANNOTATIONS)),
];

const ANNOTATIONS: &[Field] = &[
    optional(
        "audience",
        Shape::List(&Shape::OneOf(&["user", "assistant"])),
    ),
    optional("priority", Shape::Share),
    optional("lastModified", Shape::DateTime),
];

/// Returns the definition's fields and its text, or `None` if it is beyond repair.
pub fn repaired(kind: Kind, definition: &Json) -> Option<(Object, Json)> {
    let mut fields = definition.object()?;
    let (own_fields, default) = match kind {
        Kind::Tool => (TOOL, Some(("inputSchema", Json::EMPTY_OBJECT))),
        Kind::Prompt => (PROMPT, None),
        Kind::Resource | Kind::Template => {
            (RESOURCE, Some(("name", fields.get(kind.key())?.clone())))
        }
    };
    let mut is_changed = false;
    if let Some((name, value)) = default
        && fields.get(name).is_none_or(|given| *given == Json::NULL)
    {
        fields.set(name, value);
        is_changed = true;
    }
    is_changed |= repair_fields(&mut fields, EVERY_KIND)?;
    is_changed |= repair_fields(&mut fields, own_fields)?;
    let text = if is_changed {
        fields.to_json()
    } else {
        definition.clone()
    };
    Some((fields, text))
}

/// Returns whether anything changed, or `None` if a required field is beyond repair.
fn repair_fields(object: &mut Object, fields: &[Field]) -> Option<bool> {
    let mut is_changed = false;
    for field in fields {
        let given = object.get(field.name);
        let repaired = given.and_then(|given| repair(given, &field.shape));
        if repaired.is_none() && field.is_required {
            return None;
        }
        if repaired.as_ref() == given {
            continue;
        }
        is_changed = true;
        match repaired {
            Some(repaired) => object.set(field.name, repaired),
            None => drop(object.remove(field.name)),
        }
    }
    Some(is_changed)
}

fn repair(value: &Json, shape: &Shape) -> Option<Json> {
    let fits = match shape {
        Shape::Text => value.is_text(),
        Shape::AnyObject => value.is_object(),
        Shape::OneOf(words) => words.contains(&value.parse::<String>()?.as_str()),
        Shape::Number => value.parse::<f64>()?.fract() == 0.0,
        Shape::Share => (0.0..=1.0).contains(&value.parse::<f64>()?),
        Shape::DateTime => {
            let text: String = value.parse()?;
            text.contains('T') && chrono::DateTime::parse_from_rfc3339(&text).is_ok()
        }
        Shape::Switch => return switch(value).map(|on| Json::of(&on)),
        Shape::InputSchema => return schema::input(value),
        Shape::OutputSchema => return schema::output(value),
        Shape::Fields(fields) => {
            let mut object = value.object()?;
            if repair_fields(&mut object, fields)? {
                return Some(object.to_json());
            }
            true
        }
        Shape::List(shape) => {
            let items = value.items()?;
            let repaired = items.iter().filter_map(|item| repair(item, shape));
            let repaired: Vec<_> = repaired.collect();
            if repaired != items {
                return Some(Json::array(&repaired));
            }
            true
        }
    };
    fits.then(|| value.clone())
}

fn switch(value: &Json) -> Option<bool> {
    match value.parse()? {
        Value::Bool(on) => Some(on),
        Value::String(text) => text.to_ascii_lowercase().parse().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(kind: Kind, given: Value, expected: Value) {
        let repaired = repaired(kind, &Json::of(&given));
        let repaired = repaired.and_then(|(_, text)| text.parse::<Value>());
        assert_eq!(repaired.unwrap_or_default(), expected);
    }

    #[test]
    fn a_sound_definition_keeps_its_text() {
        let text = r#"{ "name": "a", "x": null, "annotations": { "readOnlyHint": true },
            "inputSchema": {"type": "object", "properties": {"n": {"maximum": 1e400}}} }"#;
        let given = Json::from_text(text).unwrap();
        assert_eq!(repaired(Kind::Tool, &given).unwrap().1, given);
    }

    #[test]
    fn what_a_strict_client_would_reject_is_repaired_or_left_out() {
        check(
            Kind::Tool,
            json!({"name": "a", "description": null, "title": 7, "outputSchema": null, "_meta": [],
                "icons": [{"src": "x", "sizes": "48x48"}, {}],
                "annotations": {"readOnlyHint": "True", "destructiveHint": "maybe", "own": 1}}),
            json!({"name": "a", "inputSchema": {"type": "object"}, "icons": [{"src": "x"}],
                "annotations": {"readOnlyHint": true, "own": 1}}),
        );
        check(
            Kind::Prompt,
            json!({"name": "a", "arguments": [{"name": "b", "required": "false", "description": null}]}),
            json!({"name": "a", "arguments": [{"name": "b", "required": false}]}),
        );
        check(
            Kind::Resource,
            json!({"uri": "x://a", "size": "3", "mimeType": null,
                "annotations": {"priority": 5, "lastModified": "2026-01-01 10:00", "audience": ["user", "all"]}}),
            json!({"uri": "x://a", "name": "x://a", "annotations": {"audience": ["user"]}}),
        );
        check(Kind::Tool, json!({"name": 7}), Value::Null);
        check(Kind::Template, json!({"name": "a"}), Value::Null);
    }
}
