//! The one write path: lock, reread, check the revision, patch, validate, write.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use model::api::{Failure, Origin};
use model::{Code, File, Message, Problem};

use crate::data_folder::{unless_missing, unwritable};
use crate::journal::{Journal, Rewrite};
use crate::revise::patched;
use crate::snapshot::{Texts, revision_of};
use crate::summary::summary;
use crate::{Broken, Change, DataFolder, History, Paths, Snapshot};

/// Some editors truncate or delete a file before they write it. An emptied file is believed only after this long.
const VANISH_GRACE: Duration = Duration::from_secs(5);

pub struct Store {
    pub paths: Paths,
    pub data: DataFolder,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    snapshot: Option<Arc<Snapshot>>,
    vanished_at: Option<Instant>,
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
}

impl Store {
    pub fn new(paths: Paths, data: DataFolder) -> Self {
        Self { paths, data, seen: Mutex::default() }
    }

    pub fn load(&self) -> Result<Arc<Snapshot>, Broken> {
        let mut seen = self.seen();
        let _journal = Journal::lock(&self.data, &self.paths.config).map_err(|reason| Broken {
            revision: "unreadable".into(),
            problems: vec![Problem::new(File::Config, "", reason)],
        })?;
        self.reread(&mut seen)
    }

    pub fn history(&self) -> History<'_> {
        History(&self.data)
    }

    /// The files as they are, even if they cannot be understood.
    pub fn current(&self) -> Result<Arc<Snapshot>, Failure> {
        self.load().or_else(|broken| self.mendable(broken))
    }

    /// Asks `plan` what to change in the files as they are now.
    pub fn save(
        &self,
        write: &Write,
        plan: impl FnOnce(&Snapshot) -> Result<Change, Failure>,
    ) -> Result<Outcome, Failure> {
        self.write(write, |broken| Err(not_understood(broken)), |before| patched(before, &plan(before)?))
    }

    /// Like `save`, for a plan that works on text, and so can mend files that are not understood.
    pub fn replace(
        &self,
        write: &Write,
        plan: impl FnOnce(&Snapshot) -> Result<Snapshot, Failure>,
    ) -> Result<Outcome, Failure> {
        self.write(write, |broken| self.mendable(broken), plan)
    }

    fn write(
        &self,
        write: &Write,
        if_broken: impl FnOnce(Broken) -> Result<Arc<Snapshot>, Failure>,
        plan: impl FnOnce(&Snapshot) -> Result<Snapshot, Failure>,
    ) -> Result<Outcome, Failure> {
        let mut seen = self.seen();
        let mut journal = Journal::lock(&self.data, &self.paths.config).map_err(cannot_write)?;
        let before = self.reread(&mut seen).or_else(if_broken)?;
        if write.revision.as_ref().is_some_and(|expected| *expected != before.revision) {
            return Err(Failure::new(412, Code::Stale));
        }
        let after = Arc::new(plan(&before)?);
        if write.dry_run || after.texts == before.texts {
            return Ok(Outcome { before, after, written: false, undo: None });
        }
        let rewrites = self.rewrites(&before.texts, &after.texts)?;
        let (previous, summary) = (self.history().found(&before), summary(&before, &after));
        // Editors take no lock, so look once more as late as possible.
        if self.paths.texts().ok().as_ref() != Some(&before.texts) {
            return Err(Failure::new(412, Code::Stale));
        }
        journal.commit(&rewrites).map_err(cannot_write)?;
        seen.snapshot = Some(after.clone());
        let undo = (before.is_readable() && summary != [Code::VersionKeys.into()]).then_some(previous);
        self.history().add(&after, write.origin, summary);
        Ok(Outcome { before, after, written: true, undo })
    }

    /// Not a file that an editor is in the middle of writing.
    fn mendable(&self, broken: Broken) -> Result<Arc<Snapshot>, Failure> {
        let vanished = broken.problems.iter().any(|problem| problem.reason.code == Code::FileVanished);
        let is_waiting = vanished && self.paths.config.exists();
        let texts = self.paths.texts().ok().filter(|_| !is_waiting).ok_or_else(|| not_understood(broken))?;
        Ok(Arc::new(Snapshot::unreadable(texts)))
    }

    /// Changes whenever any of the files may have, through any symlink. Cheap enough to poll.
    pub fn fingerprint(&self) -> impl PartialEq + Send + use<> {
        [&self.paths.config, &self.paths.settings, &self.paths.models()].map(|path| {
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

    /// Why `bot_config.toml` cannot be written, if it cannot.
    pub fn read_only(&self) -> Option<Message> {
        check_writable(&self.paths.config).err()
    }

    /// MaiBot drops a change that comes within a second of its last reload; a later touch makes it look again.
    pub fn touch(&self) {
        let file = fs::File::options().write(true).open(&self.paths.config);
        if let Err(error) = file.and_then(|file| file.set_modified(SystemTime::now())) {
            tracing::debug!("cannot touch the configuration: {error}");
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reread(&self, seen: &mut Seen) -> Result<Arc<Snapshot>, Broken> {
        let texts = self.paths.texts()?;
        if let Some(last) = &seen.snapshot {
            let emptied = |&file: &File| {
                !last.text(file).is_empty() && texts[file as usize].as_deref().unwrap_or_default().is_empty()
            };
            match File::BOTH.into_iter().find(emptied) {
                Some(file) => {
                    let waiting = seen.vanished_at.get_or_insert_with(Instant::now).elapsed() < VANISH_GRACE;
                    if waiting || file == File::Config && texts[0].is_none() {
                        let problems = vec![Problem::new(file, "", Code::FileVanished)];
                        return Err(Broken { revision: revision_of(&texts), problems });
                    }
                }
                None => seen.vanished_at = None,
            }
            if last.texts == texts {
                // A broken version may have come and gone.
                self.history().found(last);
                return Ok(last.clone());
            }
        }
        let parsed =
            Snapshot::parse(texts.clone()).inspect_err(|_| _ = self.history().found(&Snapshot::unreadable(texts)))?;
        self.history().found(&parsed);
        Ok(seen.snapshot.insert(Arc::new(parsed)).clone())
    }

    fn rewrites(&self, before: &Texts, after: &Texts) -> Result<Vec<Rewrite>, Failure> {
        let changed = File::BOTH.into_iter().filter(|&file| before[file as usize] != after[file as usize]);
        let rewrite = |file| {
            let path = self.paths.of(file);
            check_writable(path).map_err(cannot_write)?;
            let (old, new) = (before[file as usize].clone(), after[file as usize].clone());
            Ok(Rewrite { path: path.to_owned(), old, new: new.unwrap_or_default() })
        };
        changed.map(rewrite).collect()
    }
}

/// Root could write a file that is marked read-only, but the mark says not to.
fn check_writable(path: &Path) -> Result<(), Message> {
    let checked = unless_missing(fs::metadata(path)).and_then(|metadata| match metadata {
        Some(metadata) if metadata.permissions().readonly() => Err(std::io::Error::other("the file is read-only")),
        Some(_) => fs::File::options().write(true).open(path).map(drop),
        None => Ok(()),
    });
    checked.map_err(|error| unwritable(path, &error))
}

fn cannot_write(reason: Message) -> Failure {
    Failure::new(409, reason)
}

fn not_understood(broken: Broken) -> Failure {
    Failure::new(409, Code::FileBroken).with(broken.problems)
}
