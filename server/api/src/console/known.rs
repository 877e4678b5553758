//! Whether a service that is being imported is new, is there already, or has a name that is taken.

use std::collections::HashMap;

use import::Draft;
use model::api::Standing;
use model::{Config, Secret, Service, Transport};

use super::template::json;

/// The services that are there, and those that come earlier in the same import.
#[derive(Default)]
pub struct Known {
    /// Each name's command line or URL.
    by_name: HashMap<String, String>,
    /// Names by the whole of how they connect.
    by_connection: HashMap<String, String>,
    /// The name and the secrets of each service that came from one entry of a source.
    by_import: HashMap<String, Vec<(String, Vec<Secret>)>>,
}

impl Known {
    pub fn of(config: &Config) -> Self {
        let mut known = Self::default();
        for service in &config.services {
            let name = service.key().to_owned();
            if let Some(import_id) = config.settings_of(service).import_id {
                known.add_import(import_id, &name, service);
            }
            known
                .by_connection
                .insert(connection(service), name.clone());
            known.by_name.insert(name, target(service));
        }
        known
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Two entries of one source that connect alike are still two, if their names differ.
    pub fn add_draft(&mut self, name: &str, draft: &Draft) {
        self.by_name.insert(name.to_owned(), target(&draft.service));
        if let Some(import_id) = &draft.settings.import_id {
            self.add_import(import_id.clone(), name, &draft.service);
        }
    }

    fn add_import(&mut self, import_id: String, name: &str, service: &Service<Secret>) {
        let imported = self.by_import.entry(import_id).or_default();
        imported.push((name.to_owned(), service.secrets()));
    }

    /// The name under which the draft is there already. With another token, it is another service.
    pub fn present(&self, draft: &Draft) -> Option<String> {
        if let Some(name) = self.by_connection.get(&connection(&draft.service)) {
            return Some(name.clone());
        }
        let mut given = draft.service.secrets();
        let is_open = |secret: &Secret| {
            draft
                .placeholders
                .iter()
                .any(|open| secret.expose().contains(&open.text))
        };
        given.retain(|secret| !is_open(secret));
        let imported = self.by_import.get(draft.settings.import_id.as_ref()?)?;
        let same = imported
            .iter()
            .find(|(_, secrets)| given.iter().all(|secret| secrets.contains(secret)));
        same.map(|(name, _)| name.clone())
    }

    /// The name of a service that is the draft but for its secrets.
    pub fn namesake(&self, draft: &Draft) -> Option<String> {
        let name = draft.service.key();
        (self.by_name.get(name) == Some(&target(&draft.service))).then(|| name.to_owned())
    }

    /// How the draft stands, and the name that it has or would get.
    pub fn standing(&self, draft: &Draft) -> (Standing, String) {
        let wanted = draft.service.key();
        match self.present(draft) {
            Some(name) => (Standing::Present, name),
            None if self.has_name(wanted) => (Standing::Clash, self.free_name(wanted)),
            None => (Standing::New, wanted.to_owned()),
        }
    }

    /// Like `standing`, and takes that name.
    pub fn place(&mut self, draft: &Draft) -> (Standing, String) {
        let (standing, name) = self.standing(draft);
        if standing != Standing::Present {
            self.add_draft(&name, draft);
        }
        (standing, name)
    }

    /// The wanted name, or else the first free one of `wanted-2`, `wanted-3` and so on.
    pub fn free_name(&self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while self.has_name(&name) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }
}

/// The command line or the URL.
fn target(service: &Service<Secret>) -> String {
    let service = service.revealed();
    if service.transport == Transport::Stdio {
        json(&(service.command, service.args)).to_string()
    } else {
        service.url
    }
}

/// The target, and all that is sent to it.
fn connection(service: &Service<Secret>) -> String {
    let revealed = service.revealed();
    let sent = json(&(revealed.env, revealed.headers, revealed.authorization));
    format!("{}{sent}", target(service))
}
