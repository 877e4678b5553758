//! Import in two steps, a preview and its confirmation; and export.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use hub::launch::references;
use import::{Draft, Found};
use model::api::{
    Accepted, Candidate, CatalogPage, Export, ExportRequest, Failure, Preview, Saved, Source,
    Standing, VariableUse,
};
use model::forms::ServiceForm;
use model::{Code, Config, File, Problem, Secret, Service, Transport};
use parking_lot::Mutex;
use serde_json::Value;

use super::services::plan_additions;
use super::template::json;
use super::{Console, Pick, Write};
use crate::error::{bad_request, invalid};

const MOST_PREVIEWS: usize = 8;

/// The drafts stay here, so that their secrets need not visit the browser.
#[derive(Default)]
pub struct Previews(Mutex<VecDeque<(String, Arc<[Draft]>)>>);

impl Console {
    pub async fn preview_import(&self, source: Source, reveal: bool) -> Result<Preview, Failure> {
        let Found { drafts, skipped } = self.importer.read(source).await?;
        let mut known = Known::of(&self.snapshot().config);
        let candidate = |draft: &Draft| {
            let (standing, name) = known.place(draft);
            let service = if reveal {
                draft.service.revealed()
            } else {
                draft.service.hidden(&mut |secret| self.masker.mask(secret))
            };
            Candidate {
                variables: variables(&draft.service, &service),
                form: ServiceForm::new(service, draft.settings.clone()),
                standing,
                name,
                placeholders: draft.placeholders.clone(),
                vendor_fields: draft.vendor.keys().cloned().collect(),
            }
        };
        let preview = Preview {
            id: hub::random_token(),
            services: drafts.iter().map(candidate).collect(),
            skipped,
        };
        let mut previews = self.previews.0.lock();
        previews.truncate(MOST_PREVIEWS - 1);
        previews.push_front((preview.id.clone(), drafts.into()));
        Ok(preview)
    }

    pub async fn confirm_import(
        self: &Arc<Self>,
        id: &str,
        accepted: Vec<Accepted>,
        write: Write,
    ) -> Result<Saved, Failure> {
        let drafts = self
            .previews
            .0
            .lock()
            .iter()
            .find(|(known, _)| known == id)
            .map(|(_, drafts)| drafts.clone());
        let drafts = drafts.ok_or_else(|| Failure::new(404, Code::PreviewExpired))?;
        self.save(write, move |_, now| {
            let (mut known, mut bodies) = (Known::of(&now.config), Vec::new());
            for Accepted {
                index,
                name,
                values,
            } in accepted
            {
                let draft = drafts
                    .get(index)
                    .ok_or_else(|| bad_request("the preview has no such index"))?;
                let refuse = |reason| {
                    invalid(vec![Problem::new(
                        File::Config,
                        draft.service.name.clone(),
                        reason,
                    )])
                };
                if known.present(draft).is_some() {
                    continue;
                }
                if name.trim().is_empty() || known.by_name.contains_key(name.trim()) {
                    return Err(refuse(if name.trim().is_empty() {
                        Code::SettingsNeedName.into()
                    } else {
                        Code::NameInUse.with("name", name)
                    }));
                }
                known.add_draft(name.trim(), draft);
                let (service, settings) = draft.filled(&values).map_err(refuse)?;
                let mut body = json(&ServiceForm::new(Service { name, ..service }, settings));
                if !draft.vendor.is_empty() {
                    body["settings"]["vendor"] = storable(&Value::Object(draft.vendor.clone()));
                }
                bodies.push(body);
            }
            plan_additions(now, &bodies)
        })
        .await
    }

    /// A form may have been filled from a preview, masks and all.
    pub(super) fn previewed_secrets(&self) -> Vec<Secret> {
        self.previews
            .0
            .lock()
            .iter()
            .flat_map(|(_, drafts)| drafts.iter())
            .flat_map(|draft| draft.service.secrets())
            .collect()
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
        let config = &now.config;
        let chosen = match &request.services {
            Some(names) => names
                .iter()
                .map(|name| self.position(&Pick::Name(name.clone()), &now))
                .collect::<Result<Vec<_>, _>>()?,
            None => (0..config.services.len()).collect(),
        };
        let services: Vec<_> = chosen
            .into_iter()
            .map(|index| {
                (
                    &config.services[index],
                    config.settings_of(&config.services[index]),
                )
            })
            .collect();
        import::export(&services, request.format, request.secrets)
            .map_err(|reason| Failure::new(409, reason))
    }
}

/// The services that are there, and those that come earlier in the same import.
#[derive(Default)]
struct Known {
    /// Each name's command line or URL.
    by_name: HashMap<String, String>,
    /// Names by import id, and by the whole of how they connect.
    by_identity: HashMap<String, String>,
}

impl Known {
    fn of(config: &Config) -> Self {
        let mut known = Self::default();
        for service in &config.services {
            let (name, import_id) = (
                service.key().to_owned(),
                config.settings_of(service).import_id,
            );
            known.by_identity.extend(
                import_id
                    .into_iter()
                    .chain([connection(service)])
                    .map(|identity| (identity, name.clone())),
            );
            known.by_name.insert(name, target(service));
        }
        known
    }

    /// Two entries of one source that connect alike are still two, if their names differ.
    fn add_draft(&mut self, name: &str, draft: &Draft) {
        self.by_name.insert(name.to_owned(), target(&draft.service));
        self.by_identity.extend(
            draft
                .settings
                .import_id
                .clone()
                .map(|id| (id, name.to_owned())),
        );
    }

    fn present(&self, draft: &Draft) -> Option<String> {
        let (service, name) = (&draft.service, draft.service.key());
        let identical = draft
            .settings
            .import_id
            .iter()
            .chain([&connection(service)])
            .find_map(|identity| self.by_identity.get(identity))
            .cloned();
        identical
            .or_else(|| (self.by_name.get(name) == Some(&target(service))).then(|| name.to_owned()))
    }

    fn place(&mut self, draft: &Draft) -> (Standing, String) {
        if let Some(name) = self.present(draft) {
            return (Standing::Present, name);
        }
        let wanted = draft.service.key();
        let names = std::iter::once(wanted.to_owned())
            .chain((2..).map(|number| format!("{wanted}-{number}")));
        let free = { names }
            .find(|name| !self.by_name.contains_key(name))
            .unwrap_or_default();
        self.add_draft(&free, draft);
        (
            if free == wanted {
                Standing::New
            } else {
                Standing::Clash
            },
            free,
        )
    }
}

fn target(service: &Service<Secret>) -> String {
    let service = service.revealed();
    if service.transport == Transport::Stdio {
        json(&(service.command, service.args)).to_string()
    } else {
        service.url
    }
}

fn connection(service: &Service<Secret>) -> String {
    let Service {
        env,
        headers,
        authorization,
        ..
    } = service.revealed();
    format!(
        "{}{}",
        target(service),
        json(&(env, headers, authorization))
    )
}

fn variables(stored: &Service<Secret>, service: &Service<String>) -> Vec<VariableUse> {
    let host = || {
        service
            .url
            .split('/')
            .nth(2)
            .unwrap_or(&service.url)
            .rsplit('@')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let sent_to = if service.transport == Transport::Stdio {
        service.command.clone()
    } else {
        host()
    };
    let all = json(&stored.revealed()).to_string();
    let mut names: Vec<_> = references(&all).map(|reference| reference.name).collect();
    names.sort_unstable();
    names.dedup();
    names
        .into_iter()
        .map(|name| VariableUse {
            name: name.to_owned(),
            sent_to: sent_to.clone(),
        })
        .collect()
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
