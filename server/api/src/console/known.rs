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
    /// Names by import id, and by the whole of how they connect.
    by_identity: HashMap<String, String>,
}

impl Known {
    pub fn of(config: &Config) -> Self {
        let mut known = Self::default();
        for service in &config.services {
            let name = service.key().to_owned();
            if let Some(import_id) = config.settings_of(service).import_id {
                known.by_identity.insert(import_id, name.clone());
            }
            known.by_identity.insert(connection(service), name.clone());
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
            self.by_identity.insert(import_id.clone(), name.to_owned());
        }
    }

    /// The name under which the draft is there already.
    pub fn present(&self, draft: &Draft) -> Option<String> {
        let service = &draft.service;
        let connection = connection(service);
        let mut identities = draft.settings.import_id.iter().chain([&connection]);
        if let Some(name) = identities.find_map(|identity| self.by_identity.get(identity)) {
            return Some(name.clone());
        }
        let has_same_target = self.by_name.get(service.key()) == Some(&target(service));
        has_same_target.then(|| service.key().to_owned())
    }

    /// How the draft stands, and the name that it has or would get.
    pub fn place(&mut self, draft: &Draft) -> (Standing, String) {
        if let Some(name) = self.present(draft) {
            return (Standing::Present, name);
        }
        let wanted = draft.service.key();
        let standing = if self.has_name(wanted) {
            Standing::Clash
        } else {
            Standing::New
        };
        let name = self.free_name(wanted);
        self.add_draft(&name, draft);
        (standing, name)
    }

    /// The wanted name, or else the first free one of `wanted-2`, `wanted-3` and so on.
    fn free_name(&self, wanted: &str) -> String {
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
