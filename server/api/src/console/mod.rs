//! Joins the files to the connections. Browser, API and CLI all change things through here.

mod agents;
mod alerts;
mod cached;
mod clients;
mod contact;
mod costs;
mod history;
mod hosting;
mod imports;
pub(crate) mod insight;
mod known;
mod maibot_limits;
mod metrics;
mod pending;
mod pick;
mod playground;
mod routing;
mod routing_key;
mod secrets;
mod sections;
mod services;
mod stamping;
mod state;
mod storage;
mod switch;
mod template;
mod tools;
mod watch;

use std::sync::Arc;

pub use config::Write;
use config::{Change, DataFolder, Masker, Outcome, Paths, Snapshot, Store};
pub use contact::ADDRESS_FILE;
use host::Host;
use hub::Hub;
use model::api::{Failure, Saved};
use model::{File, Message};
use parking_lot::{Mutex, RwLock};
pub use pick::Pick;
use record::Record;
use tokio::sync::Notify;
pub use tools::ToolQuery;

use self::cached::{Files, Polled};
use self::pending::{Previews, SignIns, Trials};
use crate::Site;
use crate::error::{ApiError, config_failure, internal};

pub struct Console {
    pub(crate) store: Store,
    data: DataFolder,
    pub hub: Arc<Hub>,
    pub host: Arc<Host>,
    sign_ins: SignIns,
    masker: Masker,
    site: Option<Site>,
    files: RwLock<Arc<Files>>,
    /// This lock is held from reading the files until the hub has them, so that it gets versions in order.
    turn: Mutex<()>,
    polled: Mutex<Option<Arc<Polled>>>,
    saved: Notify,
    pub importer: import::Importer,
    previews: Previews,
    trials: Trials,
    /// This says why a routed MaiBot could not be told of its tools, the last time that was tried.
    stamp_failure: Mutex<Option<Message>>,
}

pub struct Options {
    pub paths: Paths,
    pub data: DataFolder,
    pub reaper: Option<hub::reaper::Reaper>,
    /// `None` for a command that only edits the files: it starts no service.
    pub site: Option<Site>,
}

/// Something that was read from the files, and the revision that they had then.
pub struct AtRevision<T> {
    pub body: T,
    pub revision: String,
}

impl<T> AtRevision<T> {
    fn new(body: T, files: &Snapshot) -> Self {
        Self {
            body,
            revision: files.revision.clone(),
        }
    }
}

impl Console {
    /// Reads the files and starts connecting.
    pub fn open(options: Options) -> std::io::Result<Arc<Self>> {
        let Options {
            paths,
            data,
            reaper,
            site,
        } = options;
        let folder: std::path::PathBuf =
            paths.settings.parent().map(Into::into).unwrap_or_default();
        let host = Host::new(folder.clone());
        let own = site.clone();
        let is_own_url =
            Box::new(move |url: &str| own.as_ref().is_some_and(|site| site.is_own_endpoint(url)));
        let storage = Arc::new(storage::DataStorage(data.clone()));
        let places = hub::launch::Places {
            data: data.path(""),
            files: File::ALL.map(|file| paths.of(file).to_owned()).into(),
        };
        let record_file = data.path("record.sqlite");
        let console = Self {
            data: data.clone(),
            masker: Masker::new(
                data.read_or_create("mask-key", hub::random_token)?
                    .as_bytes(),
            ),
            store: Store::new(paths, data),
            hub: Hub::new(hub::Options {
                folder,
                storage,
                record: Arc::new(Record::new(record_file)),
                places,
                reaper,
                host: host.clone(),
                is_own_url,
            }),
            host,
            sign_ins: SignIns::default(),
            site,
            files: RwLock::default(),
            turn: Mutex::default(),
            polled: Mutex::default(),
            saved: Notify::new(),
            trials: Trials::default(),
            stamp_failure: Mutex::default(),
            importer: import::Importer::new(import::Endpoints::from_environment()),
            previews: Previews::default(),
        };
        console.reload();
        Ok(Arc::new(console))
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.files.read().good.clone()
    }

    /// Unlike `snapshot`, never a version that the files have moved on from.
    pub fn readable(&self) -> Result<Arc<Snapshot>, Failure> {
        let now = self.snapshot();
        match now.broken() {
            Some(broken) => Err(config_failure(broken)),
            None => Ok(now),
        }
    }

    /// Returns once the change is on disk, without waiting for connections.
    pub(crate) async fn save(
        self: &Arc<Self>,
        write: Write,
        plan: impl FnOnce(&Self, &Snapshot) -> Result<Change, Failure> + Send + 'static,
    ) -> Result<Saved, Failure> {
        self.write(move |console| {
            console.store.save(&write, |now| {
                plan(console, now).map_err(|failure| match now.broken() {
                    // What was not found may well be in the broken file.
                    Some(broken) if failure.status == 404 => ApiError(config_failure(broken)),
                    _ => ApiError(failure),
                })
            })
        })
        .await
    }

    async fn write(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<Outcome, ApiError> + Send + 'static,
    ) -> Result<Saved, Failure> {
        self.blocking(move |console| {
            let _turn = console.turn.lock();
            let outcome = work(console);
            console.adopt(console.store.current());
            console.hub.end_save();
            let Outcome {
                before,
                after,
                written,
                undo,
            } = outcome
                .map_err(|ApiError(failure)| failure)
                .inspect_err(log_refusal)?;
            if written && after.text(File::Config) != before.text(File::Config) {
                console.saved.notify_one();
            }
            let on_disk = if written { &after } else { &before };
            Ok(Saved {
                revision: on_disk.revision.clone(),
                diff: console.masker.diff(&before, &after),
                undo,
            })
        })
        .await?
    }

    /// Runs work that may wait for the disk on another thread, so that relaying goes on.
    pub(crate) async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let console = self.clone();
        tokio::task::spawn_blocking(move || work(&console))
            .await
            .map_err(internal)
    }

    fn reload(&self) -> Arc<Snapshot> {
        let _turn = self.turn.lock();
        let now = self.store.current();
        self.adopt(now.clone());
        now
    }

    fn adopt(&self, now: Arc<Snapshot>) {
        let old = self.files.read().clone();
        let new = Files {
            read_only: self.store.read_only(now.config.services_file()),
            good: now,
        };
        let changed = !Arc::ptr_eq(&old.good, &new.good);
        if let Some(site) = &self.site {
            site.trust_routed_host(&new.good.config);
            if old.problems() != new.problems() {
                for problem in new
                    .problems()
                    .iter()
                    .filter(|problem| !old.problems().contains(problem))
                {
                    tracing::warn!("{}", self.store.paths.describe(problem));
                }
            }
            let models_changed = self
                .host
                .apply(&new.good.config, || self.store.paths.read_models());
            let secrets_changed = self.hub.read_secrets();
            if changed || models_changed || secrets_changed {
                self.hub.apply(&new.good.config, new.good.is_sound());
            }
        }
        if changed || old.read_only != new.read_only {
            *self.files.write() = Arc::new(new);
        }
    }
}

/// The texts of problems may quote what was typed, so only their fields and codes are logged.
fn log_refusal(failure: &Failure) {
    let problems = failure.problems.iter();
    let problems: Vec<_> = problems.map(|one| (&one.path, one.reason.code)).collect();
    tracing::debug!(cause = ?failure.reason.code, ?problems, "refused a save");
}
