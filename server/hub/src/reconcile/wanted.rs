//! Which services a configuration asks for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use model::{Config, Secret, Settings, Transport, resembles};
use protocol::{Abilities, Json};
use sha2::{Digest, Sha256};

use crate::launch::{Launch, full_path};
use crate::secrets::Secrets;
use crate::tuning::Tuning;

/// The services by name, in file order.
pub type WantedServices = IndexMap<Arc<str>, Wanted>;

#[derive(Clone)]
pub struct Wanted {
    /// There is no launch while the service is disabled, switched off or misconfigured.
    pub launch: Option<Arc<Launch>>,
    pub tuning: Arc<Tuning>,
    /// This is a hash of its command line or URL, by which it is known under another name.
    pub target: String,
}

/// Of entries that share a name, the one that runs stands for it. A service that is not among the
/// `known` names is withheld.
pub fn wanted(
    config: &Config,
    known: &BTreeSet<String>,
    secrets: &Secrets,
    abilities: Abilities,
    folder: &Path,
) -> WantedServices {
    let projects = project_folders(&config.settings, folder);
    let has_sandbox = |name: &String| config.settings.services[name].sandbox.is_some();
    let has_orphaned_sandbox = config.orphaned_settings().iter().any(has_sandbox);
    let mut services = WantedServices::new();
    for (index, entry) in config.services.iter().enumerate() {
        let name = entry.key();
        let is_valid = config.problems_of(index).next().is_none();
        let may_have_lost_sandbox =
            has_orphaned_sandbox && !known.contains(name) && entry.transport == Transport::Stdio;
        let runs = config.mcp.enable && entry.enabled && is_valid && !may_have_lost_sandbox;
        if runs {
            services.shift_remove(name);
        } else if name.is_empty() || services.contains_key(name) {
            continue;
        }
        let settings = config.settings_of(entry);
        let launch =
            runs.then(|| Launch::new(entry, &settings, &config.mcp.client, abilities, folder));
        let launch = launch.map(|launch| launch.with_secrets(secrets, &settings));
        let mut tuning = Tuning::new(entry, settings);
        tuning.keys_with_secrets = launch
            .iter()
            .flat_map(|launch| launch.secrets.keys())
            .collect();
        tuning.withheld = !known.contains(name);
        tuning.is_shared_with_maibot = config.shared_with_maibot;
        let wanted = Wanted {
            launch: launch.map(|launch| Arc::new(launch.among(&projects))),
            tuning: Arc::new(tuning),
            target: target_of(entry),
        };
        services.insert(name.into(), wanted);
    }
    services
}

/// A blank entry would stand for the settings' own folder, so it counts for nothing.
pub fn project_folders(settings: &Settings, folder: &Path) -> Vec<PathBuf> {
    let given = settings.gateway.project_folders.iter();
    let given = given
        .map(|path| path.trim())
        .filter(|path| !path.is_empty());
    given.map(|path| full_path(path, folder)).collect()
}

/// Returns the services that orphaned settings cannot be meant for: those with a filter of their own,
/// and those that were known `before` there were orphans, unless an orphan's name looks like a slip
/// for theirs.
pub fn known_names(config: &Config, before: &BTreeSet<String>) -> BTreeSet<String> {
    let orphans = config.orphaned_settings();
    let may_be_meant = |name: &str| {
        let is_meant = |orphan: &String| !before.contains(name) || resembles(orphan, name);
        orphans.iter().any(is_meant)
    };
    let has_filter = |name: &str| {
        let own = config.settings.services.get(name);
        own.is_some_and(|own| own.has_filter())
    };
    let names = config.services.iter().map(|service| service.key());
    names
        .filter(|name| has_filter(name) || !may_be_meant(name))
        .map(str::to_owned)
        .collect()
}

fn target_of(entry: &model::Service<Secret>) -> String {
    let mut parts = Vec::new();
    if entry.transport == Transport::Stdio {
        parts.push(entry.command.expose());
        parts.extend(entry.args.iter().map(Secret::expose));
    } else {
        parts.push(entry.url.expose());
    }
    hex::encode(Sha256::digest(Json::of(&parts).as_bytes()))
}
