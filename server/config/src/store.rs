//! The one write path: lock, reread, check the revision, patch, validate, write.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use model::api::Failure;
use model::{Code, File, Message, Problem};

use crate::data_folder::{unless_missing, unwritable};
use crate::journal::{Journal, Rewrite};
use crate::snapshot::{Texts, revision_of};
use crate::toml::{Layout, SyntaxError, apply_to_value, line_number, patch, same};
use crate::{Broken, Change, DataFolder, Snapshot};

const MOST_MIB: u64 = 16;

/// Some editors truncate or delete a file before they write it. An emptied file is believed only after this long.
const VANISH_GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Paths {
    pub config: PathBuf,
    pub settings: PathBuf,
}

impl Paths {
    pub fn of(&self, file: File) -> &Path {
        match file {
            File::Config => &self.config,
            File::Settings => &self.settings,
        }
    }

    /// `file:line: field: cause`, fit for a terminal.
    pub fn describe(&self, problem: &Problem) -> String {
        let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
        model::printable(&format!("{}{line}: {problem}", self.of(problem.file).display()))
    }

    /// Reads both files once, without a lock or a data folder.
    pub fn read(&self) -> Result<Snapshot, Broken> {
        Snapshot::parse(self.texts()?)
    }

    /// MaiBot's `model_config.toml`, which is only ever read. `None` if there is none.
    pub fn read_models(&self) -> Result<Option<serde_json::Value>, Message> {
        let text = read_text(File::Config, &self.models()).map_err(|problem| problem.reason)?;
        let broken = |error: SyntaxError| {
            Code::SourceBroken
                .with("path", "model_config.toml")
                .with("line", error.line)
                .with("syntax", "TOML")
                .with("cause", error.cause)
        };
        text.map(|text| crate::parse_value(&text).map_err(broken)).transpose()
    }

    fn models(&self) -> PathBuf {
        self.config.with_file_name("model_config.toml")
    }

    /// For when only the settings cannot be read.
    pub fn read_without_settings(&self) -> Option<Snapshot> {
        let mut snapshot = Snapshot::parse([read_text(File::Config, &self.config).ok()?, None]).ok()?;
        snapshot.config.settings.unreadable = true;
        Some(snapshot)
    }

    fn texts(&self) -> Result<Texts, Broken> {
        match File::BOTH.map(|file| read_text(file, self.of(file))) {
            [Ok(config), Ok(settings)] => Ok([config, settings]),
            failed => {
                let problems = failed.into_iter().filter_map(Result::err).map(|problem| *problem).collect();
                Err(Broken { revision: "unreadable".into(), problems })
            }
        }
    }
}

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

    /// Asks `plan` what to change in the files as they are now. A dry run stops just short of writing.
    pub fn save(
        &self,
        expected_revision: Option<&str>,
        dry_run: bool,
        plan: impl FnOnce(&Snapshot) -> Result<Change, Failure>,
    ) -> Result<Outcome, Failure> {
        let mut seen = self.seen();
        let mut journal = Journal::lock(&self.data, &self.paths.config).map_err(cannot_write)?;
        let before =
            self.reread(&mut seen).map_err(|broken| Failure::new(409, Code::FileBroken).with(broken.problems))?;
        if expected_revision.is_some_and(|expected| expected != before.revision) {
            return Err(Failure::new(412, Code::Stale));
        }
        let after = Arc::new(patched(&before, &plan(&before)?)?);
        if !dry_run {
            let rewrites = self.rewrites(&before.texts, &after.texts)?;
            // Editors take no lock, so look once more as late as possible.
            if self.paths.texts().ok().as_ref() != Some(&before.texts) {
                return Err(Failure::new(412, Code::Stale));
            }
            if !rewrites.is_empty() {
                journal.commit(&rewrites).map_err(cannot_write)?;
            }
            seen.snapshot = Some(after.clone());
        }
        Ok(Outcome { before, after })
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
                return Ok(last.clone());
            }
        }
        Ok(seen.snapshot.insert(Arc::new(Snapshot::parse(texts)?)).clone())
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

/// The files after a change, once it is valid and their text is known to mean just that.
fn patched(before: &Snapshot, change: &Change) -> Result<Snapshot, Failure> {
    let refused = || Failure::new(409, Code::EditRefused);
    let mut intended = before.values.clone();
    for (value, edits) in intended.iter_mut().zip(&change.edits) {
        edits.iter().try_for_each(|edit| apply_to_value(value, edit)).ok_or_else(refused)?;
    }
    let problems = model::new_problems(&before.config, &model::read_config(&intended[0], &intended[1]));
    if !problems.is_empty() {
        return Err(Failure::new(422, Code::Invalid).with(problems));
    }

    let mut texts = before.texts.clone();
    for file in File::BOTH.into_iter().filter(|&file| !change.edits[file as usize].is_empty()) {
        texts[file as usize] = Some(patch(before.text(file), &change.edits[file as usize]).map_err(|_| refused())?);
    }
    let after = Snapshot::parse(texts).map_err(|_| refused())?;
    let as_intended = intended.iter().zip(&after.values).all(|(intended, actual)| same(intended, actual));
    if !as_intended || !same_outside_mcp(before.text(File::Config), after.text(File::Config)) {
        return Err(refused());
    }
    Ok(after)
}

fn same_outside_mcp(before: &str, after: &str) -> bool {
    before == after
        || match (Layout::parse(before), Layout::parse(after)) {
            (Ok(old), Ok(new)) => {
                old.statements_outside(old.root.get("mcp")).eq(new.statements_outside(new.root.get("mcp")))
            }
            _ => false,
        }
}

fn read_text(file: File, path: &Path) -> Result<Option<String>, Box<Problem>> {
    let problem = |reason: Message| Box::new(Problem::new(file, "", reason));
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|opened| opened.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes));
    match unless_missing(read) {
        Err(error) => Err(problem(Code::FileUnreadable.with("path", path.display()).with("cause", error))),
        Ok(None) => Ok(None),
        Ok(Some(length)) if length as u64 > MOST_MIB << 20 => {
            Err(problem(Code::FileTooLarge.with("path", path.display()).with("most", MOST_MIB)))
        }
        Ok(Some(_)) => String::from_utf8(bytes).map(Some).map_err(|error| {
            let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            Box::new(Problem { line: Some(line_number(&valid, valid.len())), ..*problem(Code::NotUtf8.into()) })
        }),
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
