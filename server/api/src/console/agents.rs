//! How agents reach the console: groups and client keys.

use std::sync::Arc;

use config::{Change, Edit, Path, Snapshot};
use model::api::{Failure, KeyRow, NewKey, Saved};
use model::{ClientKey, Code, File, Problem, is_plain_name};

use super::template::{json, without_defaults};
use super::{Console, Write};
use crate::error::invalid;

impl Console {
    pub fn keys(&self) -> Vec<KeyRow> {
        let row = |(name, key): (String, ClientKey)| KeyRow {
            name,
            fingerprint: key.fingerprint(),
            groups: key.groups,
            metrics: key.metrics,
        };
        self.snapshot()
            .config
            .settings
            .keys
            .clone()
            .into_iter()
            .map(row)
            .collect()
    }

    pub async fn create_key(
        self: &Arc<Self>,
        wanted: KeyRow,
        write: Write,
    ) -> Result<NewKey, Failure> {
        let key = format!("mcpc_{}", hub::random_token());
        let stored = ClientKey {
            sha256: gateway::hash_key(&key),
            groups: wanted.groups,
            metrics: wanted.metrics,
        };
        let fingerprint = stored.fingerprint();
        let plan = move |_: &Self, now: &Snapshot| {
            let settings = &now.config.settings;
            let refuse =
                |path, reason| Err(invalid(vec![Problem::new(File::Settings, path, reason)]));
            if !is_plain_name(&wanted.name) {
                return refuse("name", Code::NameNotPlain.into());
            }
            if settings.keys.contains_key(&wanted.name) {
                return refuse("name", Code::NameInUse.with("name", &wanted.name));
            }
            if let Some(unknown) = stored
                .groups
                .iter()
                .flatten()
                .find(|group| !settings.groups.contains_key(*group))
            {
                return refuse("groups", Code::NoSuchGroup.with("name", unknown));
            }
            let mut change = Change::default();
            change.push(
                File::Settings,
                Edit::Set(
                    Path::of(&["keys", &wanted.name]),
                    without_defaults(&json(&stored), &json(&ClientKey::default())),
                ),
            );
            Ok(change)
        };
        Ok(NewKey {
            saved: self.save(write, plan).await?,
            key,
            fingerprint,
        })
    }

    pub async fn revoke_key(
        self: &Arc<Self>,
        name: String,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |_, now| {
            now.config
                .settings
                .keys
                .get(&name)
                .ok_or_else(|| Failure::new(404, Code::NotFound))?;
            let mut change = Change::default();
            change.push(File::Settings, Edit::Remove(Path::of(&["keys", &name])));
            Ok(change)
        })
        .await
    }
}

/// Without a new name the service leaves its groups, so that a later one of that name does not join them unseen.
pub(super) fn rename_in_groups(change: &mut Change, now: &Snapshot, old: &str, new: Option<&str>) {
    for (name, group) in &now.config.settings.groups {
        for (index, _) in group
            .services
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, member)| member.trim() == old)
        {
            let path = Path::of(&["groups", name, "services"]).index(index);
            change.push(
                File::Settings,
                new.map_or(Edit::Remove(path.clone()), |new| {
                    Edit::Set(path, new.into())
                }),
            );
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
        // From the end, so that earlier positions still hold.
        for (index, _) in groups
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, group)| is_dropped(group))
        {
            change.push(
                File::Settings,
                Edit::Remove(Path::of(&["keys", name, "groups"]).index(index)),
            );
        }
    }
}
