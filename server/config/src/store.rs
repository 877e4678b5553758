//! The one write path: lock, reread, check the revision, patch, validate, write.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use model::api::Origin;
use model::{Choice, Code, File, Message, Problem};

use crate::by_file::ByFile;
use crate::data_folder::{unless_missing, unwritable};
use crate::journal::{Journal, Rewrite};
use crate::paths::check_size;
use crate::revise::patched;
use crate::scrub::Scrub;
use crate::source::{Condition, Source, is_blank};
use crate::stamp::{Stamps, stamp_of};
use crate::summary::{is_only_about_keys, summary};
use crate::{Change, DataFolder, Error, History, Paths, Snapshot};

/// Some editors truncate or delete a file before they write it. An emptied file is believed only after this long.
const VANISH_GRACE: Duration = Duration::from_secs(5);

pub struct Store {
    pub paths: Paths,
    pub data: DataFolder,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    snapshot: Arc<Snapshot>,
    /// These are what MaiBot's file has in the places that the snapshot has blank.
    stamps: Stamps,
    vanished_at: ByFile<Option<Instant>>,
}

pub struct Outcome {
    pub before: Arc<Snapshot>,
    pub after: Arc<Snapshot>,
    pub written: bool,
    /// The version whose restoring takes this back.
    pub undo: Option<u64>,
}

/// How a change is to be saved.
#[derive(Clone, Default)]
pub struct Write {
    /// Refuse if the files are no longer at this revision.
    pub revision: Option<String>,
    /// Stop just short of writing.
    pub dry_run: bool,
    pub origin: Origin,
    /// Who makes it, for the history.
    pub by: Option<String>,
}

impl Store {
    pub fn new(paths: Paths, data: DataFolder) -> Self {
        Self {
            paths,
            data,
            seen: Mutex::default(),
        }
    }

    /// The files as they are, even if they cannot be understood.
    pub fn current(&self) -> Arc<Snapshot> {
        let mut seen = self.seen();
        match Journal::lock(&self.data, &self.paths.config) {
            Ok(_journal) => self.reread(&mut seen),
            Err(reason) => {
                let last = &seen.snapshot.sources;
                let unreadable =
                    |file| last[file].unreadable(Problem::new(file, "", reason.clone()));
                let sources = ByFile::new(|file| Arc::new(unreadable(file)));
                Arc::new(seen.snapshot.with_sources(sources))
            }
        }
    }

    pub fn history(&self) -> History<'_> {
        History(&self.data)
    }

    /// Takes a secret out of every version. Returns whether the files themselves still have it.
    pub fn scrub_history(&self, scrub: &Scrub) -> Result<bool, Error> {
        let now = self.current();
        let _lock = Journal::lock(&self.data, &self.paths.config).map_err(Error::Unwritable)?;
        let remains = File::ALL
            .into_iter()
            .any(|file| scrub.is_in(now.text(file)));
        // Where the same text means something else too, a restore must bring that back as it was.
        let scrub = |text: &str| {
            if remains {
                scrub.in_its_field(text)
            } else {
                scrub.everywhere(text)
            }
        };
        let rewritten = self.history().rewrite(scrub);
        rewritten.map_err(|error| {
            Error::Unwritable(crate::data_folder::unwritable(
                &self.data.path("history"),
                &error,
            ))
        })?;
        Ok(remains)
    }

    /// Asks `plan` what to change in the files as they are now. A file that is broken holds up only the changes
    /// that touch it. `E` lets a plan fail for reasons of its own.
    pub fn save<E: From<Error>>(
        &self,
        write: &Write,
        plan: impl FnOnce(&Snapshot) -> Result<Change, E>,
    ) -> Result<Outcome, E> {
        self.replace(write, |before| {
            let change = plan(before)?;
            Ok(patched(before, &change)?)
        })
    }

    /// Like `save`, for a plan that works on text, and so can mend a file that is not understood.
    pub fn replace<E: From<Error>>(
        &self,
        write: &Write,
        plan: impl FnOnce(&Snapshot) -> Result<Snapshot, E>,
    ) -> Result<Outcome, E> {
        let mut seen = self.seen();
        let mut journal =
            Journal::lock(&self.data, &self.paths.config).map_err(Error::Unwritable)?;
        let before = self.reread(&mut seen);
        before.require_revision(write.revision.as_deref())?;
        let after = Arc::new(plan(&before)?);
        let rewrites = self.rewrites(&before, &after, &seen.stamps)?;
        if write.dry_run || rewrites.is_empty() {
            tracing::debug!(
                dry_run = write.dry_run,
                files = rewrites.len(),
                "a save wrote nothing"
            );
            return Ok(Outcome {
                before,
                after,
                written: false,
                undo: None,
            });
        }
        for rewrite in &rewrites {
            check_writable(&rewrite.path).map_err(Error::Unwritable)?;
        }
        let previous = self.history().record_if_new(&before);
        journal.commit(&rewrites, &mut |path, torn| {
            let file = File::ALL
                .into_iter()
                .find(|&file| self.paths.of(file) == path);
            let file = file.unwrap_or_default();
            self.history().record_if_new(&before.with_text(file, torn));
        })?;
        seen.snapshot = after.clone();

        let summary = summary(&before, &after);
        let undo = (!is_only_about_keys(&summary)).then_some(previous);
        let version = self
            .history()
            .add(&after, write.origin, write.by.clone(), summary);
        tracing::debug!(
            version,
            revision = %after.revision,
            origin = %write.origin.word(),
            files = rewrites.len(),
            "saved"
        );
        Ok(Outcome {
            before,
            after,
            written: true,
            undo,
        })
    }

    /// Gives the console's entry in MaiBot's file a new stamp. That makes no version or revision.
    pub fn stamp(&self, number: u64) -> Result<(), Error> {
        let mut seen = self.seen();
        let mut journal =
            Journal::lock(&self.data, &self.paths.config).map_err(Error::Unwritable)?;
        let now = self.reread(&mut seen);
        now.require_sound(File::Config)?;
        check_writable(&self.paths.config).map_err(Error::Unwritable)?;
        let stamped = |stamps: &Stamps| {
            let mut text = now.text(File::Config).to_owned();
            stamps.put_into(&mut text);
            Some(text)
        };
        let rewrite = Rewrite {
            path: self.paths.config.clone(),
            old: stamped(&seen.stamps),
            new: stamped(&Stamps::all(stamp_of(number))),
        };
        journal.commit(&[rewrite], &mut |_, torn| {
            self.history()
                .record_if_new(&now.with_text(File::Config, torn));
        })
    }

    /// A value that changes whenever any of the files may have, through any symlink. It is cheap enough to poll.
    pub fn fingerprint(&self) -> impl PartialEq + Send + use<> {
        let [config, services, settings] = File::ALL.map(|file| self.paths.of(file));
        [config, services, settings, self.paths.models()].map(|path| {
            let metadata = fs::metadata(path).ok()?;
            #[cfg(unix)]
            let identity = {
                use std::os::unix::fs::MetadataExt;
                (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
            };
            #[cfg(not(unix))]
            let identity = metadata.permissions().readonly();
            Some((metadata.len(), metadata.modified().ok(), identity))
        })
    }

    /// Why this file cannot be written, if it cannot.
    pub fn read_only(&self, file: File) -> Option<Message> {
        check_writable(&self.paths.of(file)).err()
    }

    /// MaiBot drops a change that comes within a second of its last reload; a later touch makes it look again.
    pub fn touch(&self) {
        let file = fs::File::options().write(true).open(&self.paths.config);
        if let Err(error) = file.and_then(|file| system::touch(&file)) {
            tracing::debug!("cannot touch the configuration: {error}");
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the same `Arc` for as long as nothing changes.
    fn reread(&self, seen: &mut Seen) -> Arc<Snapshot> {
        let last = seen.snapshot.clone();
        let sources = ByFile::new(|file| self.reread_one(file, &last.sources[file], seen));
        let has_changed = |file| !Arc::ptr_eq(&sources[file], &last.sources[file]);
        if File::ALL.into_iter().any(has_changed) {
            let now = last.with_sources(sources);
            tracing::debug!(
                revision = %now.revision,
                config = ?now.sources.config.condition,
                settings = ?now.sources.settings.condition,
                services = now.config.services.len(),
                problems = now.problems().len(),
                "read the files"
            );
            seen.snapshot = Arc::new(now);
        }
        let is_readable = |file| seen.snapshot.sources[file].condition != Condition::Unreadable;
        if File::ALL.into_iter().all(is_readable) {
            self.history().record_if_new(&seen.snapshot);
        }
        seen.snapshot.clone()
    }

    /// MaiBot's file is read first.
    fn reread_one(&self, file: File, last: &Arc<Source>, seen: &mut Seen) -> Arc<Source> {
        let read = self.paths.text(file).map(|(text, stamps)| {
            if file == File::Config {
                seen.stamps = stamps;
            }
            text
        });
        let next = match read {
            Err(problem) => last.unreadable(*problem),
            Ok(text) if self.has_vanished(file, last, text.as_deref(), seen) => {
                last.vanished(file, text)
            }
            Ok(text) if last.is_read_from(text.as_deref()) => return last.clone(),
            Ok(text) => last.followed_by(file, text),
        };
        let is_same = next.condition == last.condition
            && next.text == last.text
            && next.faults == last.faults;
        if is_same {
            last.clone()
        } else {
            Arc::new(next)
        }
    }

    /// Whether the file is gone or empty, and that is not to be believed. A missing `bot_config.toml` never is,
    /// and nor are missing services while MaiBot's file has the console's entry.
    fn has_vanished(&self, file: File, last: &Source, text: Option<&str>, seen: &mut Seen) -> bool {
        let since = &mut seen.vanished_at[file];
        let had_content = last
            .value
            .as_object()
            .is_some_and(|tables| !tables.is_empty());
        if !had_content || !is_blank(text.unwrap_or_default()) {
            *since = None;
            return false;
        }
        let may_be_saved = text.is_some() || file == File::Services;
        if may_be_saved && self.history().was_emptied_by_a_save(file) {
            return false;
        }
        let is_recent = since.get_or_insert_with(Instant::now).elapsed() < VANISH_GRACE;
        let is_needed = match file {
            File::Config => text.is_none(),
            File::Services => !seen.stamps.is_empty(),
            File::Settings => false,
        };
        is_recent || is_needed
    }

    fn rewrites(
        &self,
        before: &Snapshot,
        after: &Snapshot,
        stamps: &Stamps,
    ) -> Result<Vec<Rewrite>, Error> {
        let mut rewrites = Vec::new();
        for file in before.files_changed_in(after) {
            let old = &before.sources[file];
            if old.condition == Condition::Unreadable {
                before.require_sound(file)?;
            }
            let path = self.paths.of(file);
            let new = after.text(file);
            check_size(&path, new.len())
                .map_err(|reason| Error::Invalid(vec![Problem::new(file, "", reason)]))?;
            let is_deleted = file == File::Services && new.is_empty();
            let mut rewrite = Rewrite {
                path,
                old: old.text.clone(),
                new: (!is_deleted).then(|| new.to_owned()),
            };
            if file == File::Config {
                for text in rewrite.old.iter_mut().chain(&mut rewrite.new) {
                    stamps.put_into(text);
                }
            }
            rewrites.push(rewrite);
        }
        Ok(rewrites)
    }
}

/// Root could write a file that is marked read-only, but the mark says not to.
fn check_writable(path: &Path) -> Result<(), Message> {
    let failed = |error| unwritable(path, &error);
    match unless_missing(fs::metadata(path)).map_err(failed)? {
        Some(metadata) if metadata.permissions().readonly() => Err(Code::FileUnwritable
            .with("path", path.display())
            .with_message("cause", Code::FileReadOnly)),
        Some(_) => {
            system::patiently(|| fs::File::options().write(true).open(path)).map_err(failed)?;
            Ok(())
        }
        None => Ok(()),
    }
}
