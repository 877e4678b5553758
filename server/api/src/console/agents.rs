//! How agents reach the console: groups and client keys.

use std::sync::Arc;

use config::{Change, Edit, Path, Snapshot};
use model::api::{Failure, KeyRow, NewKey, Saved};
use model::{ClientKey, Code, File, Settings, is_plain_name, literal_pattern};
use serde_json::Value;

use super::contact::{free_name, new_key};
use super::template::{json, require_known_keys, without_defaults};
use super::{AtRevision, Console, Write};
use crate::error::{ApiError, bad_request, config_failure, invalid_field};

impl Console {
    pub fn keys(&self) -> AtRevision<Vec<KeyRow>> {
        let now = self.snapshot();
        let row = |(name, key): (&String, &ClientKey)| KeyRow {
            name: name.clone(),
            fingerprint: key.fingerprint(),
            groups: key.groups.clone(),
            metrics: key.metrics,
            maibot: key.maibot,
            expires: key.expires.clone(),
            rules: key.rules.clone(),
            ..KeyRow::default()
        };
        AtRevision::new(now.config.settings.keys.iter().map(row).collect(), &now)
    }

    /// Returns a name that no key has, made from a client's own.
    pub fn free_key_name(&self, client: &str) -> String {
        let words = client.split(|c: char| !c.is_ascii_alphanumeric());
        let mut wanted = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        wanted.truncate(40);
        let wanted = if wanted.is_empty() {
            "client".into()
        } else {
            wanted.to_lowercase()
        };
        let now = self.snapshot();
        free_name(&wanted, |name| now.config.settings.keys.contains_key(name))
    }

    /// `wanted` is a `KeyRow`.
    pub async fn create_key(
        self: &Arc<Self>,
        wanted: Value,
        write: Write,
    ) -> Result<NewKey, Failure> {
        require_known_keys(&wanted, &json(&KeyRow::default()), &Value::Null)?;
        let wanted: KeyRow = serde_json::from_value(wanted).map_err(bad_request)?;
        let key = new_key();
        let stored = ClientKey {
            sha256: gateway::hash_key(&key),
            groups: wanted.groups,
            metrics: wanted.metrics,
            maibot: wanted.maibot,
            expires: wanted.expires,
            rules: wanted.rules,
            ..ClientKey::default()
        };
        let fingerprint = stored.fingerprint();
        let plan = move |_: &Self, now: &Snapshot| {
            check_new_key(&wanted.name, &stored, &now.config.settings)?;
            let path = Path::of(&["keys", &wanted.name]);
            let table = without_defaults(&json(&stored), &json(&ClientKey::default()));
            let mut change = Change::default();
            change.push(File::Settings, Edit::Set(path, table));
            Ok(change)
        };
        let saved = self.save(write, plan).await?;
        Ok(NewKey {
            key,
            fingerprint,
            saved,
        })
    }

    /// `patch` is a JSON merge patch of its `KeyRow`.
    pub async fn patch_key(
        self: &Arc<Self>,
        name: String,
        patch: Value,
        write: Write,
    ) -> Result<Saved, Failure> {
        let mut template = json(&KeyRow::default());
        if let Value::Object(fields) = &mut template {
            fields.retain(|field, _| !matches!(field.as_str(), "name" | "fingerprint" | "oauth"));
        }
        require_known_keys(&patch, &template, &Value::Null)?;
        self.save(write, move |_, now| {
            let settings = &now.config.settings;
            if !settings.keys.contains_key(&name) {
                return Err(Failure::new(404, Code::NoSuchKey.with("name", name)));
            }
            let groups = patch["groups"].as_array().into_iter().flatten();
            check_groups(groups.filter_map(Value::as_str), settings)?;
            let path = Path::of(&["keys", &name]);
            let stored = now.raw(File::Settings, &path);
            let mut change = Change::default();
            change.merge(File::Settings, &path, stored, &patch, &template);
            Ok(change)
        })
        .await
    }

    pub async fn revoke_key(
        self: &Arc<Self>,
        name: String,
        write: Write,
    ) -> Result<Saved, Failure> {
        let key = hub::Principal::of_key_named(&name, &self.snapshot().config.settings);
        let plan = move |now: &Snapshot| {
            if !now.config.settings.keys.contains_key(&name) {
                let unknown = Failure::new(404, Code::NotFound);
                return Err(ApiError(now.broken().map_or(unknown, config_failure)));
            }
            Ok(config::revoked(now, &name)?)
        };
        let is_dry_run = write.dry_run;
        let saved = self
            .write(move |console| console.store.replace(&write, plan))
            .await?;
        if let Some(key) = key.filter(|_| !is_dry_run) {
            self.blocking(move |console| console.remove_secrets_of(&key))
                .await?;
        }
        Ok(saved)
    }
}

/// Without a new name the service leaves its groups and rules, so that a later one of that name does not join them unseen.
pub(super) fn rename_in_groups(change: &mut Change, now: &Snapshot, old: &str, new: Option<&str>) {
    for (name, group) in &now.config.settings.groups {
        // The list is edited from its end, so that earlier positions still hold.
        for (index, member) in group.services.iter().enumerate().rev() {
            if member.trim() != old {
                continue;
            }
            let path = Path::of(&["groups", name, "services"]).index(index);
            let edit = match new {
                Some(new) => Edit::Set(path, new.into()),
                None => Edit::Remove(path),
            };
            change.push(File::Settings, edit);
        }
    }
    rename_in_rules(change, &now.config.settings, old, new);
}

fn rename_in_rules(change: &mut Change, settings: &Settings, old: &str, new: Option<&str>) {
    let old = literal_pattern(old) + "/";
    for (table, name, rules) in settings.all_rules() {
        for (list, patterns) in rules.lists() {
            for (index, pattern) in patterns.iter().enumerate().rev() {
                let Some(tool) = pattern.strip_prefix(&old) else {
                    continue;
                };
                let path = Path::of(&[table, name, list]).index(index);
                let edit = match new {
                    Some(new) => Edit::Set(path, format!("{}/{tool}", literal_pattern(new)).into()),
                    None => Edit::Remove(path),
                };
                change.push(File::Settings, edit);
            }
        }
    }
}

/// Takes groups out of the keys that name them. A key that loses its last group stays limited, to nothing.
pub(super) fn drop_from_keys(
    change: &mut Change,
    now: &Snapshot,
    is_dropped: impl Fn(&str) -> bool,
) {
    for (name, key) in &now.config.settings.keys {
        let groups = key.groups.as_deref().unwrap_or_default();
        // The list is edited from its end, so that earlier positions still hold.
        for (index, group) in groups.iter().enumerate().rev() {
            if is_dropped(group) {
                let path = Path::of(&["keys", name, "groups"]).index(index);
                change.push(File::Settings, Edit::Remove(path));
            }
        }
    }
}

fn check_new_key(name: &str, key: &ClientKey, settings: &Settings) -> Result<(), Failure> {
    let refuse = |field, reason| Err(invalid_field(File::Settings, field, reason));
    if !is_plain_name(name) {
        return refuse("name", Code::NameNotPlain.into());
    }
    if settings.keys.contains_key(name) {
        return refuse("name", Code::NameInUse.with("name", name));
    }
    check_groups(key.groups.iter().flatten().map(String::as_str), settings)
}

fn check_groups<'g>(
    mut names: impl Iterator<Item = &'g str>,
    settings: &Settings,
) -> Result<(), Failure> {
    match names.find(|name| !settings.groups.contains_key(*name)) {
        Some(name) => Err(invalid_field(
            File::Settings,
            "groups",
            Code::NoSuchGroup.with("name", name),
        )),
        None => Ok(()),
    }
}
