//! Repairs a tool's JSON Schemas.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::json::{Json, Object};

const HOLD_NAMED_SCHEMAS: [&str; 5] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "$defs",
    "definitions",
];

/// Each of these holds one schema or an array of them.
const HOLD_SCHEMAS: [&str; 15] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
];

const TYPES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];

/// Returns `None` if the schema is not for an object, so that no call could satisfy it.
pub fn input(schema: &Json) -> Option<Json> {
    let schema = for_object(schema)?;
    if !schema.contains("$ref") {
        return Some(schema);
    }
    let Some(root) = schema.parse::<Value>() else {
        return Some(schema);
    };
    // Without its reference a property takes any value, and the service still checks it.
    let mut repaired = root.clone();
    let mut ids = 0;
    visit(&mut repaired, &mut |keywords| {
        ids += usize::from(keywords.contains_key("$id"));
        let reference = keywords.get("$ref").and_then(Value::as_str);
        if reference.is_some_and(|to| to.starts_with("#/") && !resolves(to, &root)) {
            keywords.shift_remove("$ref");
        }
    });
    // Below an `$id` of its own, a reference starts from there and not from the root.
    let has_inner_id = ids > usize::from(root.get("$id").is_some());
    Some(if repaired == root || has_inner_id {
        schema
    } else {
        Json::of(&repaired)
    })
}

/// The TypeScript client compiles each output schema while it lists. One that it could not compile
/// is left out, since a repair might reject results that the service thinks valid.
pub fn output(schema: &Json) -> Option<Json> {
    // That client keeps schemas by `$id`, and would check one service's result against another's.
    let mut keywords = schema.object()?;
    let schema = match keywords.remove("$id") {
        Some(_) => &keywords.to_json(),
        None => schema,
    };
    let root = schema.parse::<Value>()?;
    let mut compiles = true;
    visit(&mut root.clone(), &mut |keywords| {
        compiles &= keywords
            .iter()
            .all(|(keyword, value)| is_sound(keyword, value, keywords, &root));
    });
    let is_untyped_object = root.get("type").is_none() && root.get("properties").is_some();
    if !compiles {
        None
    } else if root["type"] == "object" || is_untyped_object {
        for_object(schema)
    } else {
        Some(schema.clone())
    }
}

/// Only the modern era lets a tool's output be anything but an object.
pub fn has_modern_output(tool: &Object) -> bool {
    let schema = tool.object("outputSchema");
    schema.is_some_and(|schema| schema.text("type").as_deref() != Some("object"))
}

/// Repairs the three keywords that clients check in a schema for an object.
fn for_object(schema: &Json) -> Option<Json> {
    let mut keywords = schema.object()?;
    let mut is_changed = false;
    let declared: Value = keywords.parse("type").unwrap_or_default();
    if declared != "object" {
        let may_be_object = declared
            .as_array()
            .is_some_and(|types| types.contains(&json!("object")));
        if !declared.is_null() && !may_be_object {
            return None;
        }
        keywords.set("type", Json::of("object"));
        is_changed = true;
    }
    if let Some(properties) = keywords.get("properties").and_then(repaired_properties) {
        keywords.set("properties", properties);
        is_changed = true;
    }
    if let Some(required) = keywords.get("required")
        && required.parse::<Vec<String>>().is_none()
    {
        let mut names = required.items().unwrap_or_default();
        names.retain(Json::is_text);
        keywords.set("required", Json::array(&names));
        is_changed = true;
    }
    Some(if is_changed {
        keywords.to_json()
    } else {
        schema.clone()
    })
}

/// Returns `None` if they need no repair. PHP writes no properties as `[]`, and Go as `null`.
fn repaired_properties(properties: &Json) -> Option<Json> {
    let Some(properties) = properties.object() else {
        return Some(Json::EMPTY_OBJECT);
    };
    if properties.members().all(|(_, schema)| schema.is_object()) {
        return None;
    }
    let repair = |(name, schema): (&str, &Json)| {
        let schema = match schema.as_bytes() {
            b"false" => Json::of(&json!({"not": {}})),
            _ if schema.is_object() => schema.clone(),
            _ => Json::EMPTY_OBJECT,
        };
        (name.to_owned(), schema)
    };
    let repaired: Object = properties.members().map(repair).collect();
    Some(repaired.to_json())
}

/// Calls `each` for a schema and for every schema inside it.
fn visit(schema: &mut Value, each: &mut impl FnMut(&mut Map<String, Value>)) {
    let keywords = match schema {
        Value::Array(schemas) => return schemas.iter_mut().for_each(|one| visit(one, each)),
        Value::Object(keywords) => keywords,
        _ => return,
    };
    each(keywords);
    for (keyword, value) in keywords {
        if HOLD_SCHEMAS.contains(&keyword.as_str()) {
            visit(value, each);
        } else if HOLD_NAMED_SCHEMAS.contains(&keyword.as_str())
            && let Value::Object(named) = value
        {
            named.values_mut().for_each(|one| visit(one, each));
        }
    }
}

fn is_sound(keyword: &str, value: &Value, keywords: &Map<String, Value>, root: &Value) -> bool {
    let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    let is_schema = |schema: &Value| schema.is_object() || schema.is_boolean();
    let is_pattern = |pattern: &str| regress::Regex::with_flags(pattern, "u").is_ok();
    let is_list_of = |fits: &dyn Fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(fits))
    };
    match keyword {
        "$ref" => value.as_str().is_some_and(|to| resolves(to, root)),
        "type" => is_type(value) || is_list_of(&is_type),
        "required" => value.is_array(),
        "enum" => value.as_array().is_some_and(|choices| !choices.is_empty()),
        "format" => value.is_string(),
        "pattern" => value.as_str().is_some_and(is_pattern),
        "patternProperties" => value
            .as_object()
            .is_some_and(|named| named.keys().all(|pattern| is_pattern(pattern))),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf"
        | "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_number(),
        "allOf" | "anyOf" | "oneOf" => is_list_of(&is_schema),
        "formatMinimum"
        | "formatMaximum"
        | "formatExclusiveMinimum"
        | "formatExclusiveMaximum"
        | "$async"
        | "$id" => false,
        // These two come from JSON Schema's draft 4 and from OpenAPI.
        "id" => false,
        "nullable" => keywords.contains_key("type"),
        _ if HOLD_SCHEMAS.contains(&keyword) => is_schema(value) || is_list_of(&is_schema),
        _ if HOLD_NAMED_SCHEMAS.contains(&keyword) => value
            .as_object()
            .is_some_and(|named| named.values().all(is_schema)),
        _ => true,
    }
}

fn resolves(reference: &str, root: &Value) -> bool {
    let Some(pointer) = reference.strip_prefix('#') else {
        return false;
    };
    let pointer = percent_decode_str(pointer).decode_utf8_lossy();
    root.pointer(&pointer).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(repair: fn(&Json) -> Option<Json>, schema: &Value) -> Value {
        let repaired = repair(&Json::of(schema));
        repaired.and_then(|text| text.parse()).unwrap_or_default()
    }

    #[test]
    fn an_input_schema_is_repaired_unless_it_is_not_for_an_object() {
        let cases = [
            (json!({}), json!({"type": "object"})),
            (
                json!({"type": ["object", "null"], "properties": [], "required": null}),
                json!({"type": "object", "properties": {}, "required": []}),
            ),
            (
                json!({"type": "object", "properties": {"a": true, "A": false}, "required": ["a", 1]}),
                json!({"type": "object", "properties": {"a": {}, "A": {"not": {}}}, "required": ["a"]}),
            ),
            (
                json!({"type": "object", "$defs": {"a b": {}}, "properties": {
                    "$ref": {"$ref": "#/$defs/a%20b"}, "b": {"items": {"$ref": "#/$defs/B", "title": "B"}}}}),
                json!({"type": "object", "$defs": {"a b": {}}, "properties": {
                    "$ref": {"$ref": "#/$defs/a%20b"}, "b": {"items": {"title": "B"}}}}),
            ),
            (json!({"type": "string"}), Value::Null),
            (json!([]), Value::Null),
        ];
        for (given, expected) in cases {
            assert_eq!(after(input, &given), expected);
        }
    }

    #[test]
    fn an_id_keeps_its_references_but_never_names_an_output_schema() {
        let inner = json!({"$id": "urn:x", "$defs": {"y": {}}, "items": {"$ref": "#/$defs/y"}});
        let schema = json!({"type": "object", "properties": {"x": inner}});
        assert_eq!(after(input, &schema), schema);
        let named = json!({"$id": "https://example.com/result.json", "type": "object"});
        assert_eq!(after(output, &named), json!({"type": "object"}));
    }

    #[test]
    fn an_output_schema_that_cannot_be_compiled_is_left_out() {
        let with = |property| json!({"type": "object", "properties": {"id": property}});
        let broken = [
            json!({"$ref": "#/$defs/Gone"}),
            json!({"$ref": "https://example.com/a.json"}),
            json!({"type": "int"}),
            json!({"required": true}),
            json!({"pattern": "(?P<year>x)"}),
            json!({"anyOf": [{"exclusiveMinimum": true}]}),
            json!({"nullable": true}),
            json!({"type": "string", "formatMinimum": "2020-01-01"}),
            json!({"$async": true}),
            json!({"$id": "urn:out"}),
        ];
        for property in broken {
            assert_eq!(after(output, &with(property)), Value::Null);
        }
        let sound = [
            with(json!({"$ref": "#"})),
            with(json!({"type": ["string", "null"], "pattern": "^(?!x)\\p{L}+$"})),
            json!({"type": "array", "items": {"enum": [{"$ref": "only data"}]}}),
        ];
        for schema in sound {
            assert_eq!(after(output, &schema), schema);
        }
    }
}
