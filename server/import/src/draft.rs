//! A service as it would be imported.

use indexmap::IndexMap;
use model::api::{Placeholder, Skipped};
use model::{Code, Instances, Message, Sandbox, Secret, Service, ServiceSettings};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::placeholder;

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
    /// It is another way to run the draft before it.
    pub is_variant: bool,
}

#[derive(Default)]
pub struct Found {
    pub drafts: Vec<Draft>,
    pub skipped: Vec<Skipped>,
}

impl Draft {
    /// `declared` describes the placeholders that the source knows about.
    pub(crate) fn new(
        mut service: Service<Secret>,
        settings: ServiceSettings,
        vendor: Map<String, Value>,
        declared: &[Placeholder],
    ) -> Self {
        tell_placeholders_apart(&mut service);
        let mut texts: Vec<String> = settings
            .cwd
            .iter()
            .chain(&settings.env_file)
            .cloned()
            .collect();
        service.map_texts(&mut |text, _| texts.push(text.to_owned()));
        let found: indexmap::IndexSet<_> = texts
            .iter()
            .flat_map(|text| placeholder::find(text))
            .collect();
        let describe = |text: &str| {
            let known = declared.iter().find(|known| known.text == text).cloned();
            known.unwrap_or_else(|| placeholder::guessed(text))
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
            is_variant: false,
        }
    }

    /// A placeholder without a value stays, to be filled in before the service is enabled.
    pub fn filled(
        &self,
        values: &IndexMap<String, String>,
    ) -> Result<(Service<String>, ServiceSettings), Message> {
        let known = |text: &str| self.placeholders.iter().find(|known| known.text == text);
        let value = |text: &str| {
            let given = values.get(text).or_else(|| Some(&known(text)?.default));
            given.map(String::as_str).filter(|value| !value.is_empty())
        };
        if let Some(missing) = self
            .placeholders
            .iter()
            .find(|known| known.required && value(&known.text).is_none())
        {
            return Err(Code::ValueRequired.with("name", &missing.text));
        }
        let unwanted = |text: &str| {
            let mut open = placeholder::find(text).filter(|text| value(text).is_none());
            open.find_map(|text| known(text).filter(|known| known.optional))
        };
        let fill = |text: &str| placeholder::fill(text, value);
        let mut service = self.service.map_texts(&mut |text, _| fill(text));
        service
            .env
            .retain(|name, _| unwanted(self.service.env[name].expose()).is_none());
        service
            .headers
            .retain(|name, _| unwanted(self.service.headers[name].expose()).is_none());
        for (index, word) in self.service.args.iter().enumerate().rev() {
            if let Some(open) = unwanted(word.expose()) {
                service
                    .args
                    .drain(index.saturating_sub(open.follows_flag.into())..=index);
            }
        }
        // People paste the token alone.
        for (name, typed) in &mut service.headers {
            let is_whole = known(self.service.headers[name].expose()).is_some();
            if is_whole && name.eq_ignore_ascii_case("authorization") && !typed.contains(' ') {
                typed.insert_str(0, "Bearer ");
            }
        }
        let settings = ServiceSettings {
            cwd: self.settings.cwd.as_deref().map(fill),
            env_file: self.settings.env_file.as_deref().map(fill),
            sandbox: self.settings.sandbox.as_ref().map(|sandbox| Sandbox {
                read: sandbox.read.iter().map(|path| fill(path)).collect(),
                write: sandbox.write.iter().map(|path| fill(path)).collect(),
                network: sandbox.network,
            }),
            ..self.settings.clone()
        };
        Ok((service, settings))
    }
}

/// A README writes `YOUR_API_KEY` for each of several keys, so each is asked for by its variable's name.
fn tell_placeholders_apart(service: &mut Service<Secret>) {
    let of_reader = |value: &Secret| {
        let first = placeholder::find(value.expose()).next()?;
        (!first.starts_with('$')).then(|| first.to_owned())
    };
    let mut counts = IndexMap::<String, usize>::new();
    for open in service
        .env
        .values()
        .chain(service.headers.values())
        .filter_map(of_reader)
    {
        *counts.entry(open).or_default() += 1;
    }
    for (name, value) in service.env.iter_mut().chain(&mut service.headers) {
        if let Some(open) = of_reader(value).filter(|open| counts[open] > 1) {
            *value = value
                .expose()
                .replace(&open, &placeholder::input(name))
                .into();
        }
    }
}

impl Found {
    pub(crate) fn is_empty(&self) -> bool {
        self.drafts.is_empty() && self.skipped.is_empty()
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.skipped.extend(other.skipped);
    }

    /// Takes drafts of one name for ways to run one service, and puts them together.
    pub(crate) fn with_variants(mut self) -> Self {
        let mut by_name: IndexMap<String, Vec<Draft>> = IndexMap::new();
        for mut draft in self.drafts {
            let ways = by_name.entry(draft.service.name.clone()).or_default();
            if ways.iter().all(|way| way.service != draft.service) {
                draft.is_variant = !ways.is_empty();
                ways.push(draft);
            }
        }
        self.drafts = by_name.into_values().flatten().collect();
        self
    }

    /// Takes one of several sources. One that fails is noted, and the rest go on.
    pub(crate) fn add(&mut self, name: &str, read: Result<Self, Message>) {
        match read {
            Ok(found) => self.extend(found),
            Err(why) => self.skipped.push(Skipped::new(name, name, why)),
        }
    }
}
