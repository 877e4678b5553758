//! Adding, changing and removing services.

use std::sync::{Arc, LazyLock};

use config::{Change, Edit, Path, Snapshot};
use model::api::{Failure, Saved, TestResult};
use model::forms::ServiceForm;
use model::secret::{Place, hide};
use model::{Code, File, Secret, Service, Transport};
use serde_json::{Map, Value, json};

use super::agents::rename_in_groups;
use super::pick::{Pick, named};
use super::template::{json, require_known_keys, without_defaults};
use super::{AtRevision, Console, Write};
use crate::error::{bad_request, invalid, invalid_field};

pub(super) static FORM: LazyLock<Value> = LazyLock::new(|| json(&ServiceForm::default()));

impl Console {
    /// The service as a `ServiceForm`, without the settings that only repeat a default.
    pub fn service(&self, pick: &Pick, reveal: bool) -> Result<AtRevision<Value>, Failure> {
        let now = self.snapshot();
        let stored = &now.config.services[self.position(pick, &now)?];
        let service = self.shown(stored, reveal);
        let mut form = ServiceForm::new(service, now.config.settings_of(stored));
        let secret = form.settings.plain.oauth_client_secret.expose();
        form.settings.oauth_client_secret = if reveal {
            secret.into()
        } else {
            self.masked(secret, Place::Value)
        };
        let mut form = json(&form);
        form["settings"] = without_defaults(&form["settings"], &FORM["settings"]);
        Ok(AtRevision::new(form, &now))
    }

    pub fn running(&self, pick: &Pick) -> Result<Arc<hub::Service>, Failure> {
        let now = self.snapshot();
        // Of entries that share a name, the hub has the one that runs.
        let name = match pick {
            Pick::Name(name) => name.trim(),
            Pick::Entry(_) | Pick::Index(_) => {
                now.config.services[self.position(pick, &now)?].key()
            }
        };
        self.hub
            .service(name)
            .ok_or_else(|| Failure::new(404, Code::NoSuchService.with("name", name)))
    }

    /// `body` is a JSON merge patch of the default form, so that each bad field gets a problem of its own.
    pub async fn add_service(
        self: &Arc<Self>,
        body: Value,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let body = console.accept(body, now, &Value::Null)?;
            console.refuse_loop(&body, None)?;
            plan_additions(now, &[body])
        })
        .await
    }

    /// `patch` is a JSON merge patch of the form.
    pub async fn patch_service(
        self: &Arc<Self>,
        pick: Pick,
        patch: Value,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let index = console.position(&pick, now)?;
            let stored = &now.config.services[index];
            let path = servers().index(index);
            let file = now.config.services_file();
            let mut patch = console.accept(patch, now, now.raw(file, &path))?;
            console.refuse_loop(&patch, Some(stored))?;
            let settings = patch
                .as_object_mut()
                .and_then(|patch| patch.shift_remove("settings"));

            let mut change = Change::default();
            change.merge(file, &path, now.raw(file, &path), &patch, &FORM);
            let name = patch.get("name").map_or(stored.key(), |name| {
                name.as_str().unwrap_or_default().trim()
            });
            plan_settings(&mut change, now, Some(index), name, settings)?;
            if name != stored.key() && named(&now.config, stored.key()).count() == 1 {
                rename_in_groups(&mut change, now, stored.key(), Some(name));
                console.hub.expect_rename(stored.key(), name);
            }
            Ok(change)
        })
        .await
    }

    pub async fn remove_service(
        self: &Arc<Self>,
        pick: Pick,
        keep_heading: bool,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let index = console.position(&pick, now)?;
            let name = now.config.services[index].key();
            let mut change = Change::default();
            let remove = if keep_heading {
                Edit::RemoveKeepingHeading
            } else {
                Edit::Remove
            };
            change.push(now.config.services_file(), remove(servers().index(index)));
            if named(&now.config, name).count() == 1 {
                rename_in_groups(&mut change, now, name, None);
                if now.config.settings.services.contains_key(name) {
                    change.push(File::Settings, Edit::Remove(settings_path(name)));
                }
            }
            Ok(change)
        })
        .await
    }

    pub async fn move_service(
        self: &Arc<Self>,
        pick: Pick,
        to: usize,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let from = console.position(&pick, now)?;
            if to >= now.config.services.len() {
                return Err(bad_request("`to` is past the last service"));
            }
            let array = servers();
            let mut change = Change::default();
            change.push(now.config.services_file(), Edit::Move { array, from, to });
            Ok(change)
        })
        .await
    }

    /// Connects to a draft without saving it.
    pub async fn test_service(&self, draft: Value) -> Result<TestResult, Failure> {
        let now = self.snapshot();
        let mut draft = self.accept(draft, &now, &Value::Null)?;
        draft["enabled"] = true.into();
        self.refuse_loop(&draft, None)?;
        let (service, settings, mut problems) = model::read_service(&draft);
        problems.retain(|problem| problem.reason.code != Code::NameRequired);
        if !problems.is_empty() {
            return Err(invalid(problems));
        }
        Ok(self
            .hub
            .test(&service, settings, &now.config.mcp.client)
            .await)
    }

    /// The service with masks for its secrets, or with the secrets themselves.
    pub(super) fn shown(&self, service: &Service<Secret>, reveal: bool) -> Service<String> {
        if reveal {
            service.revealed()
        } else {
            service.hidden(&mut |secret| self.masker.mask(secret))
        }
    }

    pub(super) fn masked(&self, text: &str, place: Place<'_>) -> String {
        hide(text, place, &mut |secret| self.masker.mask(secret))
    }

    /// A body with only known keys, and with stored secrets in place of its masks.
    fn accept(&self, mut body: Value, now: &Snapshot, existing: &Value) -> Result<Value, Failure> {
        require_known_keys(&body, &FORM, existing)?;
        let known_secrets = || [now.config.secrets(), self.previewed_secrets()].concat();
        self.masker
            .unmask(&mut body, known_secrets)
            .map_err(invalid)?;
        Ok(body)
    }

    /// Refuses to make the console a service of itself. What `body` leaves out is taken from the stored service.
    fn refuse_loop(&self, body: &Value, stored: Option<&Service<Secret>>) -> Result<(), Failure> {
        let Some(site) = &self.site else {
            return Ok(());
        };
        let (asked, _, _) = model::read_service(body);
        let source_of = |field: &str| match stored {
            Some(stored) if body.get(field).is_none() => stored,
            _ => &asked,
        };
        let is_remote = source_of("transport").transport != Transport::Stdio;
        let url = source_of("url").url.expose();
        if asked.enabled && is_remote && site.is_own_endpoint(url) {
            return Err(invalid_field(File::Config, "url", Code::UrlIsConsole));
        }
        Ok(())
    }
}

pub(super) fn plan_additions(now: &Snapshot, bodies: &[Value]) -> Result<Change, Failure> {
    let mut change = Change::default();
    let mut entries = Vec::new();
    let mut new_settings = Map::new();
    for body in bodies {
        // These three are written even when they are the default, so that the entry explains itself.
        let mut entry = json!({"name": "", "enabled": true, "transport": Transport::Stdio});
        let mut settings = None;
        if let Value::Object(fields) = without_defaults(body, &FORM) {
            for (key, value) in fields {
                if key == "settings" {
                    settings = Some(value);
                } else {
                    entry[key] = value;
                }
            }
        }
        let name = entry["name"].as_str().unwrap_or_default().trim();
        let is_new = !name.is_empty()
            && !now.config.settings.services.contains_key(name)
            && named(&now.config, name).next().is_none();
        match settings {
            Some(settings) if is_new => {
                new_settings.insert(name.to_owned(), settings);
            }
            settings => plan_settings(&mut change, now, None, name, settings)?,
        }
        entries.push(entry);
    }
    if !entries.is_empty() {
        let end = now.config.services.len();
        change.push(
            now.config.services_file(),
            Edit::Insert(servers(), end, entries),
        );
    }
    if !new_settings.is_empty() {
        let services = Path::of(&["services"]);
        change.push(File::Settings, Edit::Extend(services, new_settings));
    }
    Ok(change)
}

/// Settings are stored by name, so they move when the service at `index` comes to be called `name`.
pub(super) fn plan_settings(
    change: &mut Change,
    now: &Snapshot,
    index: Option<usize>,
    name: &str,
    patch: Option<Value>,
) -> Result<(), Failure> {
    let shared = |name| named(&now.config, name).any(|other| Some(other) != index);
    let old_name = index.map_or(name, |index| now.config.services[index].key());
    let old = now.raw(File::Settings, &settings_path(old_name));
    let target = settings_path(name);
    let before = change.edit_count();

    if old_name != name && !old.is_null() {
        if !now.raw(File::Settings, &target).is_null() {
            change.push(File::Settings, Edit::Remove(target.clone()));
        }
        // Another service of the old name keeps the settings, so they are copied instead of moved.
        let edit = if shared(old_name) {
            Edit::Set(target, old.clone())
        } else {
            Edit::Rename(settings_path(old_name), name.into())
        };
        change.push(File::Settings, edit);
    }
    if let Some(patch) = patch {
        let services = Path::of(&["services"]);
        let old = json!({name: old});
        let patch = json!({name: patch});
        let defaults = json!({name: FORM["settings"]});
        change.merge(File::Settings, &services, &old, &patch, &defaults);
    }
    if change.edit_count() > before && (name.is_empty() || shared(name)) {
        return Err(invalid_field(File::Config, "name", Code::SettingsNeedName));
    }
    Ok(())
}

pub(super) fn servers() -> Path {
    Path::of(&["mcp", "servers"])
}

pub(super) fn settings_path(name: &str) -> Path {
    Path::of(&["services", name])
}
