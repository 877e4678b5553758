//! Takes a secret out of the text of earlier versions.

use serde_json::Value;

use crate::toml::{Edit, Path, parse_value, patch};

/// A shorter value may well be part of other text.
const SHORTEST_UNIQUE: usize = 8;

pub struct Scrub {
    pub service: String,
    /// Such as `env.TOKEN` or `args.2`.
    pub field: String,
    pub secret: String,
    pub reference: String,
}

impl Scrub {
    /// Whether the secret is in this text, however TOML has quoted it.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.spellings()
            .iter()
            .any(|spelling| text.contains(spelling))
    }

    /// Also reaches comments, earlier names of the service, and text that does not parse.
    pub(crate) fn everywhere(&self, text: &str) -> String {
        if self.secret.len() < SHORTEST_UNIQUE {
            return self.in_its_field(text);
        }
        let replace = |text: String, spelling: &String| text.replace(spelling, &self.reference);
        self.spellings()
            .iter()
            .fold(self.in_its_field(text), replace)
    }

    pub(crate) fn in_its_field(&self, text: &str) -> String {
        let file = parse_value(text).unwrap_or_default();
        let entries = file["mcp"]["servers"].as_array().into_iter().flatten();
        let mut edits = Vec::new();
        for (index, entry) in entries.enumerate() {
            if entry["name"].as_str().map(str::trim) != Some(&self.service) {
                continue;
            }
            let (path, value) = self.place_in(entry, &Path::of(&["mcp", "servers"]).index(index));
            if let Some(old) = value.as_str().filter(|old| old.contains(&self.secret)) {
                edits.push(Edit::Set(
                    path,
                    old.replace(&self.secret, &self.reference).into(),
                ));
            }
        }
        patch(text, &edits).unwrap_or_else(|_| text.to_owned())
    }

    fn place_in<'v>(&self, entry: &'v Value, path: &Path) -> (Path, &'v Value) {
        match self.field.split_once('.') {
            Some(("args", index)) => {
                let index: usize = index.parse().unwrap_or_default();
                (path.key("args").index(index), &entry["args"][index])
            }
            Some((table, name)) => (path.key(table).key(name), &entry[table][name]),
            None => (path.key(&self.field), &entry[&self.field]),
        }
    }

    fn spellings(&self) -> [String; 3] {
        let quoted = Value::from(&*self.secret).to_string();
        let escaped = quoted[1..quoted.len() - 1].to_owned();
        [
            escaped,
            self.secret.clone(),
            self.secret.replace('\n', "\r\n"),
        ]
    }
}
