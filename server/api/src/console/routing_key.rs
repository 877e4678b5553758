//! The key that a routed MaiBot has. No revoked key ever comes back, so it is made anew when needed.

use config::{Change, Edit, Path, Snapshot};
use hub::Principal;
use model::{AuthMode, Config, File, Routing};
use serde_json::json;

use super::contact::{free_name, new_key};
use super::services::{FORM, servers};

const KEY_NAME: &str = "maibot";

/// Returns the key that the console's entry in MaiBot's file opens the endpoint with.
pub fn maibots_key(config: &Config) -> Option<Principal> {
    gateway::principal_of_key(token_of(config)?, &config.settings)
}

/// Makes the key follow a step from `before`: it ends with the routing, begins with it, and otherwise
/// stays the one that it was. A key that begins gets the limits that it had in `model`.
pub fn with_key_following(
    before: &Snapshot,
    after: Snapshot,
    model: &Snapshot,
) -> Result<Snapshot, config::Error> {
    let working_token = maibots_key(&before.config).and(token_of(&before.config));
    match (before.is_routed(), after.is_routed()) {
        (true, false) => {
            let mut change = Change::default();
            for name in routing_keys(&after.config) {
                change.push(File::Settings, Edit::Remove(Path::of(&["keys", name])));
            }
            config::patched(&after, &change)
        }
        (false, true) => with_key(&after, None, model),
        (true, true) if working_token.is_some() && after.is_sound() => {
            with_key(&after, working_token, model)
        }
        _ => Ok(after),
    }
}

/// The files with a key in the console's entry that works: the one that it has, else `token`, else a
/// new one.
pub fn with_key(
    files: &Snapshot,
    token: Option<&str>,
    model: &Snapshot,
) -> Result<Snapshot, config::Error> {
    let config = &files.config;
    let entry = config.routing.as_ref().and_then(Routing::entry);
    let Some((index, _)) = entry.filter(|_| maibots_key(config).is_none()) else {
        return Ok(files.clone());
    };
    let mut change = Change::default();
    let token = token.map_or_else(|| renew(&mut change, config, model), str::to_owned);
    let path = servers().index(index);
    let patch = json!({"authorization": {"mode": AuthMode::Bearer, "bearer_token": token}});
    change.merge(
        File::Config,
        &path,
        files.raw(File::Config, &path),
        &patch,
        &FORM,
    );
    config::patched(files, &change)
}

/// Yields the names of the keys that routing has made. There is one, unless it was copied by hand.
pub fn routing_keys(config: &Config) -> impl Iterator<Item = &str> {
    let keys = config.settings.keys.iter();
    keys.filter(|(_, key)| key.routing)
        .map(|(name, _)| name.as_str())
}

/// A key that is still there keeps its name and its limits.
fn renew(change: &mut Change, config: &Config, model: &Snapshot) -> String {
    let token = new_key();
    let sha256 = json!(gateway::hash_key(&token));
    if let Some(name) = routing_keys(config).next() {
        change.push(
            File::Settings,
            Edit::Set(Path::of(&["keys", name, "sha256"]), sha256),
        );
        return token;
    }
    let mut stored = match routing_keys(&model.config).next() {
        Some(name) => model
            .raw(File::Settings, &Path::of(&["keys", name]))
            .clone(),
        None => json!({"sha256": "", "maibot": true, "routing": true}),
    };
    stored["sha256"] = sha256;
    let name = free_name(KEY_NAME, |name| config.settings.keys.contains_key(name));
    change.push(
        File::Settings,
        Edit::Set(Path::of(&["keys", &name]), stored),
    );
    token
}

fn token_of(config: &Config) -> Option<&str> {
    let (_, entry) = config.routing.as_ref()?.entry()?;
    let access = &entry.authorization;
    (access.mode == AuthMode::Bearer).then(|| access.bearer_token.expose().trim())
}
