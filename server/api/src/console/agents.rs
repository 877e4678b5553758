//! How agents reach the console: groups and client keys.

use std::sync::Arc;

use config::{Change, Edit, Path, Snapshot};
use model::api::{Failure, KeyRow, NewKey, Saved};
use model::{ClientKey, Code, File, Settings, is_plain_name};

use super::contact::new_key;
use super::template::{json, without_defaults};
use super::{Console, Write};
use crate::error::{ApiError, config_failure, invalid_field};

impl Console {
    pub fn keys(&self) -> Vec<KeyRow> {
        let now = self.snapshot();
        let row = |(name, key): (&String, &ClientKey)| KeyRow {
            name: name.clone(),
            fingerprint: key.fingerprint(),
            groups: key.groups.clone(),
            metrics: key.metrics,
            maibot: key.maibot,
        };
        now.config.settings.keys.iter().map(row).collect()
    }

    pub async fn create_key(
        self: &Arc<Self>,
        wanted: KeyRow,
        write: Write,
    ) -> Result<NewKey, Failure> {
        let key = new_key();
        let stored = ClientKey {
            sha256: gateway::hash_key(&key),
            groups: wanted.groups,
            metrics: wanted.metrics,
            maibot: wanted.maibot,
            routing: false,
            discovery: None,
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

    pub async fn revoke_key(
        self: &Arc<Self>,
        name: String,
        write: Write,
    ) -> Result<Saved, Failure> {
        let plan = move |now: &Snapshot| {
            if !now.config.settings.keys.contains_key(&name) {
                let unknown = Failure::new(404, Code::NotFound);
                return Err(ApiError(now.broken().map_or(unknown, config_failure)));
            }
            Ok(config::revoked(now, &name)?)
        };
        self.write(move |console| console.store.replace(&write, plan))
            .await
    }
}

/// Without a new name the service leaves its groups, so that a later one of that name does not join them unseen.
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
    for group in key.groups.iter().flatten() {
        if !settings.groups.contains_key(group) {
            return refuse("groups", Code::NoSuchGroup.with("name", group));
        }
    }
    Ok(())
}
