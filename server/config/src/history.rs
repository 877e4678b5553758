//! Every version of the files. Each is `history/<id>-<revision>`: a line of JSON about it, then one of its texts.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use model::api::{Origin, Version};
use model::{Code, File, Message};
use serde::{Deserialize, Serialize};

use crate::snapshot::Texts;
use crate::source::{first_fault_line, is_blank};
use crate::summary::summary;
use crate::{DataFolder, Error, Snapshot};

const MOST_VERSIONS: usize = 200;
const MOST_BYTES: u64 = 64 << 20;

pub struct History<'d>(pub(crate) &'d DataFolder);

/// A version that is to be restored.
pub(crate) struct Recalled {
    pub files: Snapshot,
    pub is_readable: bool,
    /// This version is the one just before the present one.
    pub is_undo: bool,
    /// This is an undo of a save, not of a hand edit, so going back to its very bytes loses nothing else.
    pub undoes_a_save: bool,
    /// MaiBot's file was deleted or emptied at some time after it.
    pub was_lost_since: bool,
}

struct Stored {
    id: u64,
    revision: String,
    path: PathBuf,
}

/// The second line of a stored version: a JSON array of MaiBot's text, the settings', and the services'
/// if they have a file.
#[derive(Serialize, Deserialize)]
struct StoredTexts(
    Option<String>,
    Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<String>,
);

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
    /// Every version, newest first.
    pub fn versions(&self) -> Vec<Version> {
        self.stored()
            .iter()
            .filter_map(Stored::about)
            .map(|about| about.version)
            .collect()
    }

    /// The version before this one, then this one. Before the first there is an empty one.
    pub fn step(&self, id: u64) -> Result<(Snapshot, Snapshot), Error> {
        let mut from = self
            .stored()
            .into_iter()
            .skip_while(|stored| stored.id != id);
        let version = from
            .next()
            .and_then(|stored| stored.snapshot())
            .ok_or(Error::NoSuchVersion(id))?;
        let before = from
            .find_map(|stored| stored.snapshot())
            .unwrap_or_default();
        Ok((before, version))
    }

    pub(crate) fn recall(&self, id: u64, now: &Snapshot) -> Result<Recalled, Error> {
        let stored = self.stored();
        let position = stored
            .iter()
            .position(|stored| stored.id == id)
            .ok_or(Error::NoSuchVersion(id))?;
        let files = stored[position]
            .snapshot()
            .ok_or(Error::NoSuchVersion(id))?;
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

    pub fn files_of(&self, id: u64, now: &Snapshot) -> Result<Snapshot, Error> {
        Ok(self.recall(id, now)?.files)
    }

    /// The version before MaiBot was last routed, and then the one that routed it.
    pub(crate) fn routing_step(&self) -> Option<(Snapshot, Snapshot)> {
        let is_routing = |version: &Version| version.summary.contains(&Code::VersionRouted.into());
        let id = self.versions().into_iter().find(is_routing)?.id;
        self.step(id).ok()
    }

    /// `now`, with the last text that was understood in place of a file that is broken or has been lost.
    pub(crate) fn last_understood(&self, now: &Snapshot) -> Snapshot {
        let mut understood = now.clone();
        for file in File::ALL {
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

    /// Adds these files as a hand edit unless they are the newest version, and returns their version's id.
    /// Call it under the lock.
    pub(crate) fn record_if_new(&self, now: &Snapshot) -> u64 {
        match self.stored().first() {
            Some(newest) if newest.revision == now.revision => newest.id,
            newest => {
                let changes = match newest.and_then(Stored::texts) {
                    Some(texts) => summary(&now.with_texts(texts), now),
                    None => vec![Code::VersionFirst.into()],
                };
                self.add(now, Origin::Hand, None, changes)
            }
        }
    }

    /// A version that cannot be stored is reported, and holds up no save.
    pub(crate) fn add(
        &self,
        files: &Snapshot,
        origin: Origin,
        by: Option<String>,
        summary: Vec<Message>,
    ) -> u64 {
        let stored = self.stored();
        let id = stored.first().map_or(1, |newest| newest.id + 1);

        let is_lost = files.sources.config.is_blank()
            && stored.first().is_some_and(|last| last.is_lost_by(origin));
        let version = Version {
            id,
            at: model::now_ms(),
            origin,
            by,
            summary,
            readable: files.is_sound() && !is_lost,
        };
        let lines = lines_of(&About { version, is_lost }, files.texts());
        let name = file_name(id, &files.revision);
        if let Err(error) = self.0.write(&name, lines.as_bytes()) {
            tracing::warn!("cannot add to the history: {error}");
            return id;
        }
        remove_oldest(&stored, lines.len() as u64);
        id
    }

    /// Rewrites every version of the files that have services. Call it under the lock.
    pub(crate) fn rewrite(&self, change: impl Fn(&str) -> String) -> io::Result<()> {
        for stored in self.stored() {
            let (Some(about), Some(mut texts)) = (stored.about(), stored.texts()) else {
                continue;
            };
            let before = lines_of(&about, texts.clone());
            for file in [File::Config, File::Services] {
                texts[file] = texts[file].as_deref().map(&change);
            }
            let after = lines_of(&about, texts);
            if after != before {
                self.0
                    .write(&file_name(stored.id, &stored.revision), after.as_bytes())?;
            }
        }
        Ok(())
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
        let StoredTexts(config, settings, services) = self.line(1)?;
        Some(Texts {
            config,
            services,
            settings,
        })
    }

    fn text(&self, file: File) -> Option<String> {
        let mut texts = self.texts()?;
        Some(texts[file].take().unwrap_or_default())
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
        let line = BufReader::new(file).lines().nth(number)?.ok()?;
        serde_json::from_str(&line).ok()
    }
}

fn file_name(id: u64, revision: &str) -> String {
    format!("history/{id:08}-{revision}")
}

fn lines_of(about: &About, texts: Texts) -> String {
    let services = texts.services.filter(|text| !text.is_empty());
    let texts = StoredTexts(texts.config, texts.settings, services);
    format!(
        "{}\n{}\n",
        serde_json::json!(about),
        serde_json::json!(texts)
    )
}

/// Keeps the history within its limits, once a version of `added_bytes` has joined the `earlier` ones.
fn remove_oldest(earlier: &[Stored], added_bytes: u64) {
    let mut bytes = added_bytes;
    for (position, version) in earlier.iter().enumerate() {
        bytes += fs::metadata(&version.path).map_or(0, |metadata| metadata.len());
        let is_over_limit = position + 1 >= MOST_VERSIONS || bytes > MOST_BYTES;
        // The one before always stays, so that the latest change can be undone.
        if position > 0 && is_over_limit {
            let _ = fs::remove_file(&version.path);
        }
    }
}
