//! One tool, analysed. This is the slow part, so it is done once per definition.

use std::collections::HashMap;

use serde_json::Value;

use crate::words::{Term, characters, compounds, identifiers, pairs, terms};

/// Name, service, description, parameter names, and what is said about the parameters.
pub const FIELDS: usize = 5;

const NAME_FIELD: usize = 0;

/// In the first three fields, the order of words means something.
const PROSE_FIELDS: usize = 3;

/// What is past this much of a text tells little, and would only cost time.
const MOST_TEXT_BYTES: usize = 8000;

pub struct Document {
    pub(crate) name: String,
    pub(crate) description: String,
    /// How often each term is in each field.
    pub(crate) counts: Vec<(Term, [u8; FIELDS])>,
    pub(crate) lengths: [f32; FIELDS],
    pub(crate) name_terms: Vec<Term>,
    pub(crate) service_terms: Vec<Term>,
}

impl Document {
    /// `tool` is its MCP definition.
    pub fn new(service: &str, name: &str, tool: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut parameters = String::new();
        let mut parameter_text = String::new();
        describe_parameters(&tool["inputSchema"], &mut parameters, &mut parameter_text);
        let description = text(&tool["description"]);
        let title = tool.get("title").unwrap_or(&tool["annotations"]["title"]);
        let about = format!("{} {description}", text(title));

        let mut counts = HashMap::<Term, [u8; FIELDS]>::new();
        let mut lengths = [0.0; FIELDS];
        let texts = [name, service, &about, &parameters, &parameter_text];
        for (field, text) in texts.into_iter().enumerate() {
            let text = &text[..text.floor_char_boundary(MOST_TEXT_BYTES)];
            let own = terms(text);
            lengths[field] = own.len() as f32;
            let phrases = pairs(&own).filter(|_| field < PROSE_FIELDS);
            let extras = phrases.chain(compounds(text)).chain(characters(text));
            for term in own.iter().copied().chain(extras) {
                let count = &mut counts.entry(term).or_default()[field];
                *count = count.saturating_add(1);
            }
        }
        for whole in identifiers(name) {
            counts.entry(whole).or_default()[NAME_FIELD] = 1;
        }
        // `acme_get_user` of the service "acme" is named `get_user`.
        let service_terms = terms(service);
        let mut name_terms = terms(name);
        if name_terms.iter().any(|term| !service_terms.contains(term)) {
            name_terms.retain(|term| !service_terms.contains(term));
        }
        Self {
            name: name.to_owned(),
            description,
            counts: counts.into_iter().collect(),
            lengths,
            name_terms,
            service_terms,
        }
    }
}

fn describe_parameters(schema: &Value, names: &mut String, text: &mut String) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        names.extend([name, " "]);
        let choices = property["enum"].as_array().into_iter().flatten();
        let parts = std::iter::once(&property["description"]).chain(choices);
        for part in parts.filter_map(Value::as_str) {
            text.extend([part, " "]);
        }
        describe_parameters(property.get("items").unwrap_or(property), names, text);
    }
}
