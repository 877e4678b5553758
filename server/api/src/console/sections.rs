//! The two forms that belong to no one service: the client's, and the console's own settings.

use std::sync::Arc;

use config::{Change, Path};
use model::api::{ClientForm, Failure, Saved, SettingsForm};
use model::secret::Place;
use model::{File, Root, Settings};
use serde_json::Value;

use super::template::{json, require_known_keys};
use super::{Console, Write};
use crate::error::invalid;

impl Console {
    /// With the revision that it is from.
    pub fn mcp(&self) -> (Value, String) {
        let now = self.snapshot();
        let sampling = &now.config.settings.sampling;
        let mut form = json(&ClientForm { mcp: now.config.mcp.clone(), sampling: sampling.clone() });
        form["sampling"]["base_url"] = json(&sampling.base_url.as_ref().map(|url| self.masked(url, Place::Url)));
        form["sampling"]["api_key"] = self.masked(sampling.api_key.expose(), Place::Value);
        (form, now.revision.clone())
    }

    /// `patch` is a JSON merge patch of the form, which spans both files.
    pub async fn patch_mcp(self: &Arc<Self>, mut patch: Value, write: Write) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let mut template = json(&ClientForm::default());
            template["client"]["roots"]["items"] = json(&[Root::default()]);
            template["sampling"]["api_key"] = "".into();
            require_known_keys(&patch, &template, &Value::Null)?;
            console.masker.unmask(&mut patch, || now.config.secrets()).map_err(invalid)?;
            for root in patch.pointer_mut("/client/roots/items").and_then(Value::as_array_mut).into_iter().flatten() {
                if let Some(Value::String(given)) = root.get_mut("uri") {
                    *given = console.host.root_uri(given);
                }
            }

            let (mut change, mcp, root) = (Change::default(), Path::of(&["mcp"]), Path::default());
            let own: Value =
                patch.as_object_mut().and_then(|patch| patch.shift_remove_entry("sampling")).into_iter().collect();
            change.merge(File::Config, &mcp, now.raw(File::Config, &mcp), &patch, &template);
            change.merge(File::Settings, &root, now.raw(File::Settings, &root), &own, &template);
            Ok(change)
        })
        .await
    }

    pub fn settings(&self) -> (Value, String) {
        let now = self.snapshot();
        let Settings { gateway, discovery, groups, catalog, activity, .. } = now.config.settings.clone();
        let url = catalog.url.as_ref().map(|url| self.masked(url, Place::Url));
        let mut form = json(&SettingsForm { gateway, discovery, groups, catalog, activity });
        form["catalog"]["url"] = json(&url);
        (form, now.revision.clone())
    }

    /// `patch` is a JSON merge patch of the form.
    pub async fn patch_settings(self: &Arc<Self>, mut patch: Value, write: Write) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let (mut change, root, template) = (Change::default(), Path::default(), json(&SettingsForm::default()));
            require_known_keys(&patch, &template, &Value::Null)?;
            console.masker.unmask(&mut patch, || now.config.secrets()).map_err(invalid)?;
            change.merge(File::Settings, &root, now.raw(File::Settings, &root), &patch, &template);
            Ok(change)
        })
        .await
    }
}
