//! A service as it would be imported.

use std::sync::LazyLock;

use indexmap::IndexMap;
use model::api::{Placeholder, Skipped};
use model::{Code, Instances, Message, Secret, Service, ServiceSettings};
use regex::Regex;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// What clients fill in by themselves or ask for, and what READMEs leave to the reader.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"\$\{(?:input:|user_config\.)[^{}]+\}|\$?\{\{ *[\w.]+ *\}\}";
    let editors = r"\$\{(?:workspaceFolder(?:Basename)?|userHome|pathSeparator|/)\}";
    Regex::new(&format!(r"{named}|{editors}|<[\w -]{{1,40}}>$")).expect("the pattern is fixed")
});

/// These packages keep all their data in one file, which two processes would overwrite.
const KEEP_ONE_FILE: [&str; 2] = ["@modelcontextprotocol/server-memory", "mcp-server-sqlite"];

#[derive(Clone)]
pub struct Draft {
    /// The service is always disabled.
    pub service: Service<Secret>,
    pub settings: ServiceSettings,
    /// The fields that mean nothing to us. They may hold secrets.
    pub vendor: Map<String, Value>,
    pub placeholders: Vec<Placeholder>,
}

#[derive(Default)]
pub struct Found {
    pub drafts: Vec<Draft>,
    pub skipped: Vec<Skipped>,
}

impl Draft {
    /// `declared` describes the placeholders that the source knows about.
    pub(crate) fn new(
        service: Service<Secret>,
        settings: ServiceSettings,
        vendor: Map<String, Value>,
        declared: &[Placeholder],
    ) -> Self {
        let mut texts: Vec<String> = settings
            .cwd
            .iter()
            .chain(&settings.env_file)
            .cloned()
            .collect();
        service.map_texts(&mut |text, _| texts.push(text.to_owned()));
        let found: indexmap::IndexSet<_> = texts
            .iter()
            .flat_map(|text| PLACEHOLDER.find_iter(text))
            .map(|found| found.as_str())
            .collect();
        let describe = |text: &str| {
            let known = declared.iter().find(|known| known.text == text).cloned();
            known.unwrap_or_else(|| Placeholder {
                text: text.to_owned(),
                default: usual_value(text),
                ..Placeholder::default()
            })
        };
        let placeholders = found.into_iter().map(describe).collect();
        let outline =
            serde_json::to_vec(&service.hidden(&mut |_| String::new())).unwrap_or_default();
        let keeps_one_file = |text: &String| KEEP_ONE_FILE.iter().any(|name| text.contains(name));
        let instances = if texts.iter().any(keeps_one_file) {
            Instances::Shared
        } else {
            settings.instances
        };
        let settings = ServiceSettings {
            pinned: true,
            instances,
            import_id: Some(hex::encode(&Sha256::digest(outline)[..8])),
            ..settings
        };
        Self {
            service,
            settings,
            vendor,
            placeholders,
        }
    }

    /// A placeholder without a value stays, to be filled in before the service is enabled.
    pub fn filled(
        &self,
        values: &IndexMap<String, String>,
    ) -> Result<(Service<String>, ServiceSettings), Message> {
        let value = |text: &str| values.get(text).filter(|value| !value.is_empty());
        if let Some(missing) = self
            .placeholders
            .iter()
            .find(|known| known.required && value(&known.text).is_none())
        {
            return Err(Code::ValueRequired.with("name", &missing.text));
        }
        let fill = |text: &str| {
            let filled = PLACEHOLDER.replace_all(text, |found: &regex::Captures<'_>| {
                value(&found[0])
                    .map_or(&found[0], String::as_str)
                    .to_owned()
            });
            filled.into_owned()
        };
        let service = self.service.map_texts(&mut |text, _| fill(text));
        let settings = ServiceSettings {
            cwd: self.settings.cwd.as_deref().map(fill),
            env_file: self.settings.env_file.as_deref().map(fill),
            ..self.settings.clone()
        };
        Ok((service, settings))
    }
}

impl Found {
    pub(crate) fn extend(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.skipped.extend(other.skipped);
    }

    /// Takes one of several sources. One that fails is noted, and the rest go on.
    pub(crate) fn add(&mut self, name: &str, read: Result<Self, Message>) {
        match read {
            Ok(found) => self.extend(found),
            Err(why) => self.skipped.push(Skipped::new(name, name, why)),
        }
    }
}

fn usual_value(placeholder: &str) -> String {
    match placeholder {
        "${userHome}" => std::env::home_dir()
            .unwrap_or_default()
            .display()
            .to_string(),
        "${/}" | "${pathSeparator}" => std::path::MAIN_SEPARATOR.into(),
        _ => String::new(),
    }
}
