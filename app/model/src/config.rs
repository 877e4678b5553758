//! What the files say together.

use std::collections::HashSet;

use crate::secret::{Place, secrets_in};
use crate::{
    ActivitySettings, File, MOST_KEPT_DAYS, MOST_KEPT_MEGABYTES, Mcp, Problem, Routing, Secret,
    Service, ServiceSettings, Settings,
};

/// The files, as far as they could be understood, and all that is wrong with them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub mcp: Mcp,
    pub services: Vec<Service<Secret>>,
    pub settings: Settings,
    pub problems: Vec<Problem>,
    /// MaiBot connects to `services` too: they are in a file that has an `[inner]` section.
    pub shared_with_maibot: bool,
    /// This is set while `services` are in a file of their own.
    pub routing: Option<Routing>,
}

impl Config {
    /// Returns the file that has `services`.
    pub fn services_file(&self) -> File {
        match self.routing {
            Some(_) => File::Services,
            None => File::Config,
        }
    }

    pub fn is_watched_by_maibot(&self) -> bool {
        self.shared_with_maibot || self.routing.is_some()
    }

    pub fn settings_of<T>(&self, service: &Service<T>) -> ServiceSettings {
        self.settings
            .services
            .get(service.key())
            .cloned()
            .unwrap_or_default()
    }

    pub fn secrets(&self) -> Vec<Secret> {
        let Settings {
            sampling,
            services,
            catalog,
            mirrors,
            alerts,
            oidc,
            ..
        } = &self.settings;
        let mut secrets: Vec<_> = self.services.iter().flat_map(Service::secrets).collect();
        secrets.extend(services.values().map(|own| own.oauth_client_secret.clone()));
        let own = [
            &sampling.api_key,
            &alerts.webhook_url,
            &alerts.signing_secret,
            &oidc.client_secret,
        ];
        secrets.extend(own.map(Secret::clone));
        let urls = [
            &sampling.base_url,
            &catalog.url,
            &mirrors.npm,
            &mirrors.python,
        ];
        for url in urls.into_iter().flatten() {
            secrets.extend(secrets_in(url, Place::Url));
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

    /// While the record's limits may have been misread, it deletes nothing that they might keep.
    pub fn activity(&self, is_sound: bool) -> ActivitySettings {
        let mut activity = self.settings.activity.clone();
        let is_about_it = |problem: &Problem| problem.path.starts_with("activity");
        if !is_sound || self.settings.unreadable || self.problems.iter().any(is_about_it) {
            activity.keep_days.get_or_insert(MOST_KEPT_DAYS);
            activity.max_megabytes.get_or_insert(MOST_KEPT_MEGABYTES);
        }
        activity
    }

    pub fn problems_of(&self, index: usize) -> impl Iterator<Item = &Problem> {
        self.problems
            .iter()
            .filter(move |problem| problem.service == Some(index))
    }
}
