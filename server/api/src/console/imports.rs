//! Import in two steps, a preview and its confirmation; and export.

use std::sync::Arc;

use hub::launch::references;
use import::{Draft, Found};
use model::api::{
    Accepted, Candidate, CatalogPage, Export, ExportRequest, Failure, Preview, Saved, Source,
    VariableUse,
};
use model::forms::ServiceForm;
use model::secret::hide_in_command;
use model::{Code, File, Secret, Service, Transport};
use serde_json::Value;

use super::known::Known;
use super::services::plan_additions;
use super::template::json;
use super::{Console, Write};
use crate::error::{bad_request, import_failure, invalid_field};

impl Console {
    pub async fn preview_import(&self, source: Source, reveal: bool) -> Result<Preview, Failure> {
        let Found { drafts, skipped } = self.importer.read(source).await.map_err(import_failure)?;
        let mut known = Known::of(&self.snapshot().config);
        let candidate = |known: &Known, draft: &Draft| {
            let (standing, name) = known.standing(draft);
            let service = if reveal {
                draft.service.revealed()
            } else {
                self.previewed(draft)
            };
            Candidate {
                variables: variables(&draft.service, &service),
                form: ServiceForm::new(service, draft.settings.clone()),
                standing,
                name,
                free_name: known.free_name(draft.service.key()),
                is_variant: draft.is_variant,
                placeholders: draft.placeholders.clone(),
                vendor_fields: draft.vendor.keys().cloned().collect(),
            }
        };
        let mut services = Vec::new();
        // Only one of a service's variants is added, so they do not compete for its name.
        for variants in drafts.chunk_by(|_, next| next.is_variant) {
            services.extend(variants.iter().map(|draft| candidate(&known, draft)));
            known.place(&variants[0]);
        }
        let preview = Preview {
            id: hub::random_token(),
            services,
            skipped,
        };
        self.previews.keep(preview.id.clone(), drafts);
        Ok(preview)
    }

    /// Masks the secrets, but neither a placeholder nor anything that the command runs.
    fn previewed(&self, draft: &Draft) -> Service<String> {
        let mask = |secret: &str| {
            if draft.placeholders.iter().any(|open| open.text == secret) {
                secret.to_owned()
            } else {
                self.masker.mask(secret)
            }
        };
        let Service { command, args, .. } = draft.service.revealed();
        let (command, args) = hide_in_command(&command, &args, &mut |_, secret| mask(secret));
        Service {
            command,
            args,
            ..draft.service.hidden(&mut |secret| mask(secret))
        }
    }

    pub async fn confirm_import(
        self: &Arc<Self>,
        id: &str,
        accepted: Vec<Accepted>,
        write: Write,
    ) -> Result<Saved, Failure> {
        let Some(drafts) = self.previews.drafts_of(id) else {
            return Err(Failure::new(404, Code::PreviewExpired));
        };
        self.save(write, move |_, now| {
            let mut known = Known::of(&now.config);
            let mut bodies = Vec::new();
            for choice in accepted {
                let Some(draft) = drafts.get(choice.index) else {
                    return Err(bad_request("the preview has no such index"));
                };
                // Under a new name, a service that is present is wanted a second time.
                if known.present(draft).is_none() || !known.has_name(choice.name.trim()) {
                    bodies.push(body_of(draft, choice, &mut known)?);
                }
            }
            plan_additions(now, &bodies)
        })
        .await
    }

    /// A form may have been filled from a preview, masks and all.
    pub(super) fn previewed_secrets(&self) -> Vec<Secret> {
        let previews = self.previews.0.lock();
        let drafts = previews.iter().flat_map(|preview| preview.drafts.iter());
        drafts.flat_map(|draft| draft.service.secrets()).collect()
    }

    pub async fn catalog(
        &self,
        search: &str,
        cursor: Option<&str>,
    ) -> Result<CatalogPage, Failure> {
        let custom = self.snapshot().config.settings.catalog.url.clone();
        self.importer
            .catalog(custom.as_deref(), search, cursor)
            .await
            .map_err(|reason| Failure::new(502, reason))
    }

    pub fn export(&self, request: &ExportRequest) -> Result<Export, Failure> {
        let now = self.readable()?;
        import::export(&now.config, request).map_err(|reason| match reason.code {
            Code::NoSuchService => Failure::new(404, reason),
            _ => Failure::new(409, reason),
        })
    }
}

/// The body that adds an accepted draft, whose name is taken from then on.
pub(super) fn body_of(
    draft: &Draft,
    choice: Accepted,
    known: &mut Known,
) -> Result<Value, Failure> {
    let Accepted {
        name,
        values,
        sandbox,
        ..
    } = choice;
    let refuse = |reason| invalid_field(File::Config, &draft.service.name, reason);
    let key = name.trim();
    if key.is_empty() {
        return Err(refuse(Code::SettingsNeedName.into()));
    }
    if known.has_name(key) {
        return Err(refuse(Code::NameInUse.with("name", name)));
    }
    known.add_draft(key, draft);
    let (service, mut settings) = draft.filled(&values).map_err(refuse)?;
    settings.sandbox.take_if(|_| !sandbox);
    let mut body = json(&ServiceForm::new(Service { name, ..service }, settings));
    if !draft.vendor.is_empty() {
        body["settings"]["vendor"] = storable(&Value::Object(draft.vendor.clone()));
    }
    Ok(body)
}

/// The variables that a service refers to, each with the command or host that would get its value.
fn variables(stored: &Service<Secret>, shown: &Service<String>) -> Vec<VariableUse> {
    let sent_to = if shown.transport == Transport::Stdio {
        &shown.command
    } else {
        host_of(&shown.url)
    };
    let all = json(&stored.revealed()).to_string();
    let mut names: Vec<_> = references(&all).map(|reference| reference.name).collect();
    names.sort_unstable();
    names.dedup();
    names
        .into_iter()
        .map(|name| VariableUse {
            name: name.to_owned(),
            sent_to: sent_to.to_owned(),
        })
        .collect()
}

/// The URL may hold masks and variables, so it cannot be parsed.
fn host_of(url: &str) -> &str {
    let authority = url.split('/').nth(2).unwrap_or(url);
    authority.rsplit('@').next().unwrap_or_default()
}

/// TOML has no null, and no integer above `i64`.
fn storable(value: &Value) -> Value {
    match value {
        Value::Null => "null".into(),
        Value::Number(number) if number.is_u64() && !number.is_i64() => number.to_string().into(),
        Value::Array(items) => items.iter().map(storable).collect(),
        Value::Object(table) => table
            .iter()
            .map(|(key, member)| (key.as_str(), storable(member)))
            .collect(),
        _ => value.clone(),
    }
}
