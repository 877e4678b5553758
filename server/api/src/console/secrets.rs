//! Stores the values behind `${secret:NAME}`. Nothing here gives one back.

use std::sync::Arc;
use std::time::SystemTime;

use config::{Change, Edit, Path, Scrub, Snapshot};
use hub::{Principal, SECRETS, SecretId};
use model::api::{Failure, NewSecret, Saved, SecretMove, SecretMoved, SecretRow};
use model::secret::secrets_in;
use model::{Code, File, Secret, Service};

use super::services::servers;
use super::{Console, Pick, Write};
use crate::error::{config_failure, invalid_field};

const MOST_VALUE_KIB: usize = 64;

/// A field, and the part of its text that is to be stored.
#[derive(Clone, PartialEq)]
struct Movable {
    service: String,
    path: Path,
    text: String,
    secret: String,
}

impl Console {
    /// The values of keys that are gone are left out.
    pub async fn secrets(self: &Arc<Self>) -> Result<Vec<SecretRow>, Failure> {
        let ids = self
            .blocking(|console| SecretId::all(&*console.hub.storage()))
            .await?;
        let now = self.snapshot();
        let settings = &now.config.settings;
        let name_of = |number| {
            let mut keys = settings.keys.keys();
            keys.find(|name| {
                Principal::of_key_named(name, settings).is_some_and(|key| key.number() == number)
            })
        };
        let row = |id: SecretId| {
            let key = match id.key {
                Some(number) => Some(name_of(number)?.clone()),
                None => None,
            };
            Some(SecretRow { name: id.name, key })
        };
        Ok(ids.into_iter().filter_map(row).collect())
    }

    /// The services that use it connect again.
    pub async fn set_secret(
        self: &Arc<Self>,
        name: &str,
        secret: NewSecret,
    ) -> Result<(), Failure> {
        let id = self.secret_id(name, secret.key.as_deref())?;
        self.blocking(move |console| {
            console.write_secret(&id, &secret.value)?;
            console.reload();
            Ok(())
        })
        .await?
    }

    pub async fn remove_secret(
        self: &Arc<Self>,
        name: &str,
        key: Option<&str>,
    ) -> Result<(), Failure> {
        let file = self.secret_id(name, key)?.file();
        self.blocking(move |console| {
            if !console.data.path(&file).exists() {
                return Err(Failure::new(404, Code::NotFound));
            }
            console
                .data
                .remove(&file)
                .map_err(|error| console.unwritable(&file, &error))?;
            console.reload();
            Ok(())
        })
        .await?
    }

    /// Stores a field's secret, and leaves a reference in the file and in every earlier version of it.
    pub async fn move_to_secret(
        self: &Arc<Self>,
        pick: Pick,
        wanted: SecretMove,
        write: Write,
    ) -> Result<SecretMoved, Failure> {
        let id = self.secret_id(&wanted.name, None)?;
        let reference = format!("${{secret:{}}}", id.name);
        let field_name = wanted.field.clone();
        let find = move |console: &Self, now: &Snapshot| {
            let index = console.position(&pick, now)?;
            let found = movable(
                &now.config.services[index],
                servers().index(index),
                &wanted.field,
            );
            found.ok_or_else(|| invalid_field(File::Config, "field", Code::NothingToMove))
        };
        let field = find(self, &self.snapshot())?;
        let secret = field.secret.clone();
        let scrub = Scrub {
            service: field.service.clone(),
            field: field_name,
            secret: secret.clone(),
            reference: reference.clone(),
        };
        let edit = Edit::Set(
            field.path.clone(),
            field.text.replace(&secret, &reference).into(),
        );
        let plan = move |console: &Self, now: &Snapshot| {
            if find(console, now)? != field {
                return Err(Failure::new(412, Code::NothingToMove));
            }
            let mut change = Change::default();
            change.push(now.config.services_file(), edit.clone());
            Ok(change)
        };

        // The value is stored before the file refers to it, but only once that save is known to be allowed.
        let trial = Write {
            dry_run: true,
            ..write.clone()
        };
        let saved = self.save(trial, plan.clone()).await?;
        let (is_dry_run, value) = (write.dry_run, secret.clone());
        self.blocking(move |console| match console.data.read(&id.file()) {
            Ok(Some(other)) if other != value.as_bytes() => Err(invalid_field(
                File::Config,
                "name",
                Code::NameInUse.with("name", id.name),
            )),
            _ if is_dry_run => Ok(()),
            _ => console.write_secret(&id, &value),
        })
        .await??;
        if is_dry_run {
            return Ok(SecretMoved {
                remains: false,
                saved,
            });
        }
        let saved = self.save(write, plan).await?;
        let scrubbed = self.blocking(move |console| console.store.scrub_history(&scrub));
        Ok(SecretMoved {
            remains: scrubbed.await?.map_err(config_failure)?,
            // The version before is now the same.
            saved: Saved {
                undo: None,
                ..saved
            },
        })
    }

    pub(super) fn remove_secrets_of(&self, key: &Principal) {
        let storage = self.hub.storage();
        for id in SecretId::all(&*storage) {
            if id.key == Some(key.number()) {
                storage.remove(&id.file());
            }
        }
    }

    /// Each write replaces a file, and so changes the folder.
    pub(super) fn secrets_modified(&self) -> Option<SystemTime> {
        self.data.path(SECRETS).metadata().ok()?.modified().ok()
    }

    fn secret_id(&self, name: &str, key: Option<&str>) -> Result<SecretId, Failure> {
        let number_of =
            |key: &str| match Principal::of_key_named(key, &self.snapshot().config.settings) {
                Some(key) => Ok(key.number()),
                None => Err(Failure::new(404, Code::NoSuchKey.with("name", key))),
            };
        let id = SecretId::new(name, key.map(number_of).transpose()?);
        id.ok_or_else(|| invalid_field(File::Config, "name", Code::SecretNameInvalid))
    }

    fn write_secret(&self, id: &SecretId, value: &str) -> Result<(), Failure> {
        if value.is_empty() || value.contains('\0') || value.len() > MOST_VALUE_KIB << 10 {
            let reason = Code::SecretValueInvalid.with("most", MOST_VALUE_KIB);
            return Err(invalid_field(File::Config, "value", reason));
        }
        let written = self.data.write(&id.file(), value.as_bytes());
        written.map_err(|error| self.unwritable(&id.file(), &error))
    }

    fn unwritable(&self, file: &str, error: &std::io::Error) -> Failure {
        config_failure(config::Error::Unwritable(config::unwritable(
            &self.data.path(file),
            error,
        )))
    }
}

/// Where a text has one secret part, such as a URL's key, only that moves.
fn movable(service: &Service<Secret>, entry: Path, field: &str) -> Option<Movable> {
    let mut parts = Vec::new();
    service.map_texts(&mut |text, place| parts.push(secrets_in(text, place)));
    let mut texts = service.texts().into_iter().zip(parts);
    let ((_, text), parts) = texts.find(|((own, _), _)| own == field)?;
    let text = text.expose();
    let secret = match &*parts {
        [only] if text.matches(only.expose()).count() == 1 => only.expose(),
        _ => text,
    };
    let secret = secret.strip_prefix("Bearer ").unwrap_or(secret);
    let path = match field.split_once('.') {
        Some(("args", index)) => entry.key("args").index(index.parse().ok()?),
        Some((table, name)) => entry.key(table).key(name),
        None => entry.key(field),
    };
    (!secret.is_empty() && !secret.contains("${")).then(|| Movable {
        service: service.key().to_owned(),
        path,
        text: text.to_owned(),
        secret: secret.to_owned(),
    })
}
