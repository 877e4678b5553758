//! Every version of the two files. Each is `history/<id>-<revision>`: a line of JSON about it, then one of its texts.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use model::api::{Failure, Origin, Version};
use model::{Code, File, Message};
use serde::{Deserialize, Serialize};

use crate::snapshot::Texts;
use crate::source::{first_fault_line, is_blank};
use crate::summary::summary;
use crate::{DataFolder, Snapshot};

const MOST_VERSIONS: usize = 200;
const MOST_BYTES: u64 = 64 << 20;

pub struct History<'d>(pub(crate) &'d DataFolder);

/// A version that is to be restored.
pub(crate) struct Recalled {
    pub files: Snapshot,
    pub is_readable: bool,
    /// It is the one just before the present one.
    pub is_undo: bool,
    /// And the present one is no hand edit, so going back to its very bytes loses nothing else.
    pub undoes_a_save: bool,
    /// MaiBot's file was deleted or emptied at some time after it.
    pub was_lost_since: bool,
}

struct Stored {
    id: u64,
    revision: String,
    path: PathBuf,
}

/// The first line of a stored version.
#[derive(Serialize, Deserialize)]
struct About {
    #[serde(flatten)]
    version: Version,
    /// MaiBot's file is gone or empty, and not because its last service was deleted.
    #[serde(default)]
    is_lost: bool,
}

impl History<'_> {
    /// Newest first.
    pub fn versions(&self) -> Vec<Version> {
        self.stored()
            .iter()
            .filter_map(Stored::about)
            .map(|about| about.version)
            .collect()
    }

    /// The version before this one, then this one. Before the first there is an empty one.
    pub fn step(&self, id: u64) -> Result<(Snapshot, Snapshot), Failure> {
        let mut from = self
            .stored()
            .into_iter()
            .skip_while(|stored| stored.id != id);
        let version = from
            .next()
            .and_then(|stored| stored.snapshot())
            .ok_or_else(|| no_such_version(id))?;
        let before = from
            .find_map(|stored| stored.snapshot())
            .unwrap_or_default();
        Ok((before, version))
    }

    pub(crate) fn recall(&self, id: u64, now: &Snapshot) -> Result<Recalled, Failure> {
        let stored = self.stored();
        let position = stored
            .iter()
            .position(|stored| stored.id == id)
            .ok_or_else(|| no_such_version(id))?;
        let files = stored[position]
            .snapshot()
            .ok_or_else(|| no_such_version(id))?;
        let is_readable = files.is_sound() && !stored[position].is_lost();
        let was_lost_since = stored[..position].iter().any(Stored::is_lost);
        let is_undo = position == 1 && stored[0].revision == now.revision;
        let undoes_a_save = is_undo && stored[0].is_a_save();
        Ok(Recalled {
            files,
            is_readable,
            is_undo,
            undoes_a_save,
            was_lost_since,
        })
    }

    /// `now`, with the last text that was understood in place of a file that is broken or has been lost.
    pub(crate) fn last_understood(&self, now: &Snapshot) -> Snapshot {
        let mut understood = now.clone();
        for file in File::BOTH {
            let source = &now.sources[file];
            let is_missing = file == File::Config && source.is_blank();
            if source.is_sound() && !is_missing {
                continue;
            }
            let mut texts = self
                .stored()
                .into_iter()
                .filter_map(|stored| stored.text(file));
            if let Some(text) =
                texts.find(|text| !is_blank(text) && first_fault_line(file, text).is_none())
            {
                understood = understood.with_text(file, text);
            }
        }
        understood
    }

    /// Whether the file is empty in the newest version because a save left it so, perhaps another process's.
    pub(crate) fn was_emptied_by_a_save(&self, file: File) -> bool {
        let empty = self
            .stored()
            .into_iter()
            .take_while(|stored| stored.text(file).is_some_and(|text| is_blank(&text)));
        empty
            .last()
            .is_some_and(|first_empty| first_empty.is_a_save())
    }

    /// The id of these files' version, which is added unless it is the newest. Call it under the lock.
    pub(crate) fn found(&self, now: &Snapshot) -> u64 {
        match self.stored().first() {
            Some(newest) if newest.revision == now.revision => newest.id,
            newest => {
                let changes = newest
                    .and_then(Stored::texts)
                    .map(|texts| summary(&now.with_texts(texts), now));
                self.add(
                    now,
                    Origin::Hand,
                    changes.unwrap_or_else(|| vec![Code::VersionFirst.into()]),
                )
            }
        }
    }

    /// A version that cannot be stored is reported, and holds up no save.
    pub(crate) fn add(&self, files: &Snapshot, origin: Origin, summary: Vec<Message>) -> u64 {
        let stored = self.stored();
        let id = stored.first().map_or(1, |newest| newest.id + 1);
        let at = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |since| since.as_millis() as u64);
        let is_lost = files.sources.config.is_blank()
            && stored.first().is_some_and(|last| last.is_lost_by(origin));
        let version = Version {
            id,
            at,
            origin,
            summary,
            readable: files.is_sound() && !is_lost,
        };
        let about = About { version, is_lost };
        let lines = format!(
            "{}\n{}\n",
            serde_json::json!(about),
            serde_json::json!(files.texts())
        );
        if let Err(error) = self.0.write(
            &format!("history/{id:08}-{}", files.revision),
            lines.as_bytes(),
        ) {
            tracing::warn!("cannot add to the history: {error}");
            return id;
        }
        let mut bytes = lines.len() as u64;
        for (newer, older) in stored.iter().enumerate() {
            bytes += fs::metadata(&older.path).map_or(0, |metadata| metadata.len());
            // The one before always stays, so that the latest change can be undone.
            if newer > 0 && (newer + 1 >= MOST_VERSIONS || bytes > MOST_BYTES) {
                let _ = fs::remove_file(&older.path);
            }
        }
        id
    }

    fn stored(&self) -> Vec<Stored> {
        let read = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (id, revision) = name.split_once('-')?;
            Some(Stored {
                id: id.parse().ok()?,
                revision: revision.to_owned(),
                path: entry.path(),
            })
        };
        let entries = fs::read_dir(self.0.path("history"))
            .into_iter()
            .flatten()
            .flatten();
        let mut stored: Vec<_> = entries.filter_map(read).collect();
        stored.sort_by_key(|stored| std::cmp::Reverse(stored.id));
        stored
    }
}

impl Stored {
    fn about(&self) -> Option<About> {
        self.line(0)
    }

    fn texts(&self) -> Option<Texts> {
        self.line(1)
    }

    fn text(&self, file: File) -> Option<String> {
        Some(self.texts()?[file as usize].take().unwrap_or_default())
    }

    fn snapshot(&self) -> Option<Snapshot> {
        self.texts().map(Snapshot::of)
    }

    fn is_a_save(&self) -> bool {
        self.about()
            .is_some_and(|about| about.version.origin != Origin::Hand)
    }

    fn is_lost(&self) -> bool {
        self.about().is_some_and(|about| about.is_lost)
    }

    /// Whether MaiBot's file counts as lost if it is empty in the next version, which comes from `origin`.
    fn is_lost_by(&self, origin: Origin) -> bool {
        let Some(files) = self.snapshot() else {
            return false;
        };
        let config = &files.sources.config;
        if config.is_blank() {
            return self.is_lost();
        }
        origin == Origin::Hand || config.has_other_sections()
    }

    fn line<T: serde::de::DeserializeOwned>(&self, number: usize) -> Option<T> {
        let file = fs::File::open(&self.path).ok()?;
        serde_json::from_str(&BufReader::new(file).lines().nth(number)?.ok()?).ok()
    }
}

fn no_such_version(id: u64) -> Failure {
    Failure::new(404, Code::NoSuchVersion.with("id", id))
}
