//! The two forms that belong to no one service: the client's, and the console's own settings.

use std::sync::Arc;

use config::{Change, Path, Snapshot};
use model::api::{Failure, Saved, SettingsForm};
use model::forms::{ClientForm, SamplingForm};
use model::secret::Place;
use model::{Code, File, Group, Root, SamplingSettings, is_plain_name};
use serde_json::Value;

use super::agents::drop_from_keys;
use super::template::{json, require_known_keys};
use super::{AtRevision, Console, Write};
use crate::error::{invalid, invalid_field};

impl Console {
    /// The client's form, with masks for its secrets.
    pub fn mcp(&self) -> AtRevision<ClientForm> {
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
        let mcp = now.config.mcp.clone();
        AtRevision::new(ClientForm { mcp, sampling }, &now)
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
            console.turn_paths_into_uris(&mut patch, &now.config.mcp.client.roots.items);

            // Only `sampling` belongs in the settings.
            let sampling = patch
                .as_object_mut()
                .and_then(|patch| patch.shift_remove_entry("sampling"));
            let settings_patch = Value::from_iter(sampling);
            let mut change = Change::default();
            let mut merge = |file, path: Path, patch: &Value| {
                change.merge(file, &path, now.raw(file, &path), patch, &template);
            };
            merge(File::Config, Path::of(&["mcp"]), &patch);
            merge(File::Settings, Path::default(), &settings_patch);
            Ok(change)
        })
        .await
    }

    /// A root that was not touched keeps its spelling.
    fn turn_paths_into_uris(&self, patch: &mut Value, stored: &[Root]) {
        let Some(Value::Array(roots)) = patch.pointer_mut("/client/roots/items") else {
            return;
        };
        for root in roots {
            if let Some(Value::String(given)) = root.get_mut("uri")
                && !stored.iter().any(|root| root.uri == *given)
            {
                *given = self.host.root_uri(given);
            }
        }
    }

    pub fn settings(&self) -> AtRevision<SettingsForm> {
        let now = self.snapshot();
        let settings = &now.config.settings;
        let mut catalog = settings.catalog.clone();
        let mut mirrors = settings.mirrors.clone();
        for url in [&mut catalog.url, &mut mirrors.npm, &mut mirrors.python]
            .into_iter()
            .flatten()
        {
            *url = self.masked(url, Place::Url);
        }
        let mask = |secret: &str| self.masked(secret, Place::Value);
        let form = SettingsForm {
            gateway: settings.gateway.clone(),
            discovery: settings.discovery.clone(),
            groups: settings.groups.clone(),
            catalog,
            mirrors,
            activity: settings.activity.clone(),
            alerts: settings.alerts.with_secrets(|secret| mask(secret.expose())),
            oidc: settings.oidc.masked(mask),
        };
        AtRevision::new(form, &now)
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
            let stored = now.raw(File::Settings, &root);
            let mut change = Change::default();
            change.merge(File::Settings, &root, stored, &patch, &template);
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
    let Some(Value::Object(groups)) = patch.get_mut("groups") else {
        return Ok(());
    };
    for (name, group) in groups {
        if now.config.settings.groups.contains_key(name) || !group.is_object() {
            continue;
        }
        if !is_plain_name(name) {
            let field = format!("groups.{name}");
            return Err(invalid_field(File::Settings, field, Code::NameNotPlain));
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
