//! The arguments of one tool that the admin has fixed.

use indexmap::IndexMap;
use protocol::{Json, Object};
use serde_json::Value;

pub struct Presets(Object);

impl Presets {
    pub fn new(values: &IndexMap<String, Value>) -> Self {
        let pairs = values.iter();
        Self(
            pairs
                .map(|(name, value)| (name.clone(), Json::of(value)))
                .collect(),
        )
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.members().map(|(name, _)| name)
    }

    /// Returns the tool's definition, with none of them in its schema.
    pub fn without_them(&self, definition: &Json) -> Json {
        let fields = definition.object().unwrap_or_default();
        let mut schema = fields.object("inputSchema").unwrap_or_default();
        if let Some(properties) = schema.object("properties") {
            schema.set("properties", self.others_of(&properties).to_json());
        }
        if let Some(mut required) = schema.parse::<Vec<String>>("required") {
            required.retain(|name| !self.covers(name));
            schema.set("required", Json::of(&required));
        }
        fields.with("inputSchema", schema.to_json()).to_json()
    }

    /// Returns the agent's arguments, with these in place of any that it gave.
    pub fn over(&self, arguments: Option<&Json>) -> Json {
        let given = arguments.and_then(Json::object).unwrap_or_default();
        let mut all = self.others_of(&given);
        for (name, value) in self.0.members() {
            all.set(name.to_owned(), value.clone());
        }
        all.to_json()
    }

    fn others_of(&self, members: &Object) -> Object {
        let others = members.members().filter(|(name, _)| !self.covers(name));
        others
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .collect()
    }

    /// Some servers take a name in any case, and Go's take `ſ` for `s`.
    fn covers(&self, name: &str) -> bool {
        let folded = |name: &str| name.to_uppercase().to_lowercase();
        let name = folded(name);
        self.names().any(|own| folded(own) == name)
    }
}
