//! One version of a client's file, in JSON or TOML. An edit gives a new version and writes nothing.

use std::path::{Path, PathBuf};

use config::Edit;
use import::{Client, Draft};
use model::{Code, Message};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::disk;
use crate::json::Json;

#[derive(Clone)]
pub struct ClientFile {
    pub client: &'static Client,
    pub path: PathBuf,
    /// `None` if the file does not exist.
    pub text: Option<String>,
    root: Value,
}

impl ClientFile {
    pub fn read(client: &'static Client, path: &Path) -> Result<Self, Message> {
        Self::parse(client, path, disk::read(path)?)
    }

    pub fn parse(
        client: &'static Client,
        path: &Path,
        text: Option<String>,
    ) -> Result<Self, Message> {
        let file = Self {
            client,
            path: path.to_owned(),
            root: parse_value(path, text.as_deref().unwrap_or_default())?,
            text,
        };
        file.check_shape()?;
        Ok(file)
    }

    pub fn is_toml(&self) -> bool {
        is_toml(&self.path)
    }

    /// Tells this version from any other.
    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(self.body()))
    }

    /// The keys that lead to the servers.
    pub fn place(&self) -> &'static [&'static str] {
        self.client.place(&self.root)
    }

    /// The value at these keys, or null.
    pub fn get(&self, keys: &[&str]) -> &Value {
        config::Path::of(keys).get(&self.root)
    }

    pub fn servers(&self) -> impl Iterator<Item = (&str, &Value)> {
        let members = self.get(self.place()).as_object().into_iter().flatten();
        let servers = members.filter(|(_, entry)| entry.is_object());
        servers.map(|(name, entry)| (name.as_str(), entry))
    }

    /// The entry of this name, or null.
    pub fn server(&self, name: &str) -> &Value {
        &self.get(self.place())[name]
    }

    pub fn draft(&self, name: &str) -> Result<Draft, Message> {
        self.client.draft(&self.path, &self.root, name)
    }

    pub fn is_switched_off(&self, name: &str) -> bool {
        let entry = self.server(name);
        // Gemini CLI has these two lists of servers.
        let is_in = |list| Some(self.root["mcp"][list].as_array()?.contains(&name.into()));
        entry["enabled"] == false
            || entry["disabled"] == true
            || is_in("excluded") == Some(true)
            || is_in("allowed") == Some(false)
    }

    pub fn with_server(&self, name: &str, entry: &Value) -> Result<Self, Message> {
        if self.server(name) == entry {
            return Ok(self.clone());
        }
        let place = self.place();
        let edit = Edit::Set(config::Path::of(place).key(name), entry.clone());
        self.edited(edit, |json| json.set(place, name, entry))
    }

    /// With a server as an earlier version has it.
    pub fn with_server_from(&self, earlier: &Self, name: &str) -> Result<Self, Message> {
        let place = self.place();
        let entry = earlier.server(name);
        match Json::parse(earlier.body()) {
            Ok(source) if earlier.place() == place => {
                let edit = Edit::Set(config::Path::of(place).key(name), entry.clone());
                self.edited(edit, |json| json.copy(place, name, &source))
            }
            _ => self.with_server(name, entry),
        }
    }

    /// Without a member of the table at `place`. A comment above it stays.
    pub fn without(&self, place: &[&str], name: &str) -> Result<Self, Message> {
        let edit = Edit::RemoveKeepingHeading(config::Path::of(place).key(name));
        self.edited(edit, |json| json.remove(place, name))
    }

    /// Makes an edit in the file's own syntax, and checks that the new text means just that.
    fn edited(&self, edit: Edit, in_json: impl FnOnce(&Json)) -> Result<Self, Message> {
        let refused = || Code::ClientEditRefused.with("path", self.path.display());
        let mut expected = self.root.clone();
        config::apply_to_value(&mut expected, &edit).ok_or_else(refused)?;
        let text = if self.is_toml() {
            config::patch(self.body(), &[edit]).ok()
        } else {
            let json = Json::parse(self.body()).ok();
            json.inspect(|json| in_json(json)).map(|json| json.text())
        };
        text.and_then(|text| Self::parse(self.client, &self.path, Some(text)).ok())
            .filter(|edited| config::same(&edited.root, &expected))
            .ok_or_else(refused)
    }

    fn body(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Anything but a table on the way to the servers would be overwritten.
    fn check_shape(&self) -> Result<(), Message> {
        let place = self.place();
        let is_in_the_way = |value: &Value| !value.is_object() && !value.is_null();
        if (0..=place.len()).any(|depth| is_in_the_way(self.get(&place[..depth]))) {
            return Err(Code::ClientFileShape
                .with("path", self.path.display())
                .with("name", place.join(".")));
        }
        Ok(())
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml")
}

fn parse_value(path: &Path, text: &str) -> Result<Value, Message> {
    let broken = |syntax: &str, line: usize, cause: String| {
        Code::SourceBroken
            .with("path", path.display())
            .with("line", line)
            .with("syntax", syntax)
            .with("cause", cause)
    };
    if is_toml(path) {
        return config::parse_value(text).map_err(|error| broken("TOML", error.line, error.cause));
    }
    Json::parse(text).map(|json| json.value()).map_err(|error| {
        let line = error.line_display();
        let cause = model::syntax_cause(&error.kind().to_string(), text, line);
        broken("JSON", line, cause)
    })
}
