//! What the two files say together.

use std::collections::HashSet;

use crate::secret::{self, Place};
use crate::{Mcp, Problem, Secret, Service, ServiceSettings, Settings};

/// Both files, as far as they could be understood, and all that is wrong with them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub mcp: Mcp,
    pub services: Vec<Service<Secret>>,
    pub settings: Settings,
    pub problems: Vec<Problem>,
    /// MaiBot reads the same file: it has an `[inner]` section.
    pub shared_with_maibot: bool,
}

impl Config {
    pub fn settings_of<T>(&self, service: &Service<T>) -> ServiceSettings {
        self.settings
            .services
            .get(service.key())
            .cloned()
            .unwrap_or_default()
    }

    pub fn secrets(&self) -> Vec<Secret> {
        let Settings {
            sampling, services, ..
        } = &self.settings;
        let mut secrets: Vec<_> = self.services.iter().flat_map(Service::secrets).collect();
        secrets.extend(services.values().map(|own| own.oauth_client_secret.clone()));
        secrets.push(sampling.api_key.clone());
        for url in sampling.base_url.iter().chain(&self.settings.catalog.url) {
            secret::hide(url, Place::Url, &mut |secret| {
                secrets.push(secret.to_owned().into());
                String::new()
            });
        }
        secrets
    }

    /// Settings that hold a filter and name no service.
    pub fn orphaned_settings(&self) -> Vec<String> {
        let names: HashSet<_> = self.services.iter().map(Service::key).collect();
        let orphans = self
            .settings
            .services
            .iter()
            .filter(|(name, own)| own.has_filter() && !names.contains(name.as_str()));
        orphans.map(|(name, _)| name.clone()).collect()
    }

    pub fn problems_of(&self, index: usize) -> impl Iterator<Item = &Problem> {
        self.problems
            .iter()
            .filter(move |problem| problem.service == Some(index))
    }
}
