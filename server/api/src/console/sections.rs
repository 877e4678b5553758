//! The two forms that belong to no one service: the client's, and the console's own settings.

use std::sync::Arc;

use config::{Change, Path, Snapshot};
use model::api::{Failure, Saved, SettingsForm};
use model::forms::{ClientForm, SamplingForm};
use model::secret::Place;
use model::{Code, File, Group, Problem, Root, SamplingSettings, Settings, is_plain_name};
use serde_json::Value;

use super::agents::drop_from_keys;
use super::template::{json, require_known_keys};
use super::{Console, Write};
use crate::error::invalid;

impl Console {
    /// With the revision that it is from.
    pub fn mcp(&self) -> (ClientForm, String) {
        let now = self.snapshot();
        let sampling = &now.config.settings.sampling;
        let base_url = sampling
            .base_url
            .as_ref()
            .map(|url| self.masked(url, Place::Url));
        let sampling = SamplingForm {
            api_key: self.masked(sampling.api_key.expose(), Place::Value),
            plain: SamplingSettings {
                base_url,
                ..sampling.clone()
            },
        };
        (
            ClientForm {
                mcp: now.config.mcp.clone(),
                sampling,
            },
            now.revision.clone(),
        )
    }

    /// `patch` is a JSON merge patch of the form, which spans both files.
    pub async fn patch_mcp(
        self: &Arc<Self>,
        mut patch: Value,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let mut template = json(&ClientForm::default());
            template["client"]["roots"]["items"] = json(&[Root::default()]);
            require_known_keys(&patch, &template, &Value::Null)?;
            console
                .masker
                .unmask(&mut patch, || now.config.secrets())
                .map_err(invalid)?;
            let stored = &now.config.mcp.client.roots.items;
            for root in patch
                .pointer_mut("/client/roots/items")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                // A root that was not touched keeps its spelling.
                if let Some(Value::String(given)) = root.get_mut("uri")
                    && !stored.iter().any(|root| root.uri == *given)
                {
                    *given = console.host.root_uri(given);
                }
            }

            let (mut change, mcp, root) = (Change::default(), Path::of(&["mcp"]), Path::default());
            let own: Value = patch
                .as_object_mut()
                .and_then(|patch| patch.shift_remove_entry("sampling"))
                .into_iter()
                .collect();
            change.merge(
                File::Config,
                &mcp,
                now.raw(File::Config, &mcp),
                &patch,
                &template,
            );
            change.merge(
                File::Settings,
                &root,
                now.raw(File::Settings, &root),
                &own,
                &template,
            );
            Ok(change)
        })
        .await
    }

    pub fn settings(&self) -> (SettingsForm, String) {
        let now = self.snapshot();
        let Settings {
            gateway,
            discovery,
            groups,
            mut catalog,
            activity,
            ..
        } = now.config.settings.clone();
        catalog.url = catalog.url.map(|url| self.masked(&url, Place::Url));
        (
            SettingsForm {
                gateway,
                discovery,
                groups,
                catalog,
                activity,
            },
            now.revision.clone(),
        )
    }

    /// `patch` is a JSON merge patch of the form.
    pub async fn patch_settings(
        self: &Arc<Self>,
        mut patch: Value,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let template = json(&SettingsForm::default());
            require_known_keys(&patch, &template, &Value::Null)?;
            console
                .masker
                .unmask(&mut patch, || now.config.secrets())
                .map_err(invalid)?;
            prepare_new_groups(&mut patch, now)?;

            let root = Path::default();
            let mut change = Change::default();
            change.merge(
                File::Settings,
                &root,
                now.raw(File::Settings, &root),
                &patch,
                &template,
            );
            // A key is given a group, not its name: no later group of that name may open to it.
            drop_from_keys(&mut change, now, |group| {
                creates_or_deletes(&patch, now, group)
            });
            Ok(change)
        })
        .await
    }
}

/// Checks the name of each group that the patch creates, and gives it a list of services, so that it is written.
fn prepare_new_groups(patch: &mut Value, now: &Snapshot) -> Result<(), Failure> {
    let groups = patch
        .get_mut("groups")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten();
    for (name, group) in groups.filter(|(name, _)| !now.config.settings.groups.contains_key(*name))
    {
        if !group.is_object() {
            continue;
        }
        if !is_plain_name(name) {
            return Err(invalid(vec![Problem::new(
                File::Settings,
                format!("groups.{name}"),
                Code::NameNotPlain,
            )]));
        }
        if group["services"].is_null() {
            group["services"] = json(&Group::default().services);
        }
    }
    Ok(())
}

fn creates_or_deletes(patch: &Value, now: &Snapshot, group: &str) -> bool {
    match patch.get("groups") {
        Some(Value::Null) => true,
        Some(groups) => {
            let is_new = !now.config.settings.groups.contains_key(group);
            groups
                .get(group)
                .is_some_and(|patched| patched.is_null() || is_new)
        }
        None => false,
    }
}
