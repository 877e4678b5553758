//! Which services a configuration asks for. Pure, so that start-up is just a change from nothing.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use model::Config;

use crate::Abilities;
use crate::launch::Launch;
use crate::service::Policy;

pub struct Wanted {
    /// `None` while it is disabled, switched off or misconfigured.
    pub launch: Option<Launch>,
    pub policy: Policy,
}

/// By name, in file order. Of entries that share a name, the one that runs stands for it.
pub fn wanted<'c>(
    config: &'c Config,
    abilities: Abilities,
    folder: &Path,
) -> IndexMap<&'c str, Wanted> {
    let mut services: IndexMap<&str, Wanted> = IndexMap::new();
    for (index, service) in config.services.iter().enumerate() {
        let runs =
            config.mcp.enable && service.enabled && config.problems_of(index).next().is_none();
        if runs {
            services.shift_remove(service.key());
        } else if service.key().is_empty() || services.contains_key(service.key()) {
            continue;
        }
        let settings = config.settings_of(service);
        let launch =
            runs.then(|| Launch::new(service, &settings, &config.mcp.client, abilities, folder));
        services.insert(
            service.key(),
            Wanted {
                launch,
                policy: Policy::new(service, settings),
            },
        );
    }
    services
}

/// The services that orphaned settings cannot be meant for: those whose name is older than the orphan.
pub fn vouched_for(config: &Config, before: &BTreeSet<String>) -> BTreeSet<String> {
    let has_orphans = !config.orphaned_settings().is_empty();
    let names = config.services.iter().map(|service| service.key());
    let has_filter = |name: &str| {
        config
            .settings
            .services
            .get(name)
            .is_some_and(|own| own.has_filter())
    };
    names
        .filter(|name| !has_orphans || before.contains(*name) || has_filter(name))
        .map(str::to_owned)
        .collect()
}
