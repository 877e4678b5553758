//! Every version of the two files. Each is `history/<id>-<revision>`: a line of JSON about it, then one of its texts.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use model::api::{Origin, Version};
use model::{Code, Message};

use crate::snapshot::Texts;
use crate::summary::summary;
use crate::{DataFolder, Snapshot};

const MOST_VERSIONS: usize = 200;
const MOST_BYTES: u64 = 64 << 20;

pub struct History<'d>(pub(crate) &'d DataFolder);

struct Stored {
    id: u64,
    revision: String,
    path: PathBuf,
}

impl History<'_> {
    /// Newest first.
    pub fn versions(&self) -> Vec<Version> {
        self.stored().iter().filter_map(|stored| stored.line(0)).collect()
    }

    /// A version, and the one before it.
    pub fn step(&self, id: u64) -> Option<(Snapshot, Option<Snapshot>)> {
        let mut from = self.stored().into_iter().skip_while(|stored| stored.id != id);
        Some((from.next()?.snapshot()?, from.find_map(|stored| stored.snapshot())))
    }

    /// The id of these files' version, which is added unless it is the newest. Call it under the lock.
    pub(crate) fn found(&self, now: &Snapshot) -> u64 {
        match self.stored().first() {
            Some(newest) if newest.revision == now.revision => newest.id,
            newest => {
                let changes = newest.and_then(Stored::snapshot).map(|before| summary(&before, now));
                self.add(now, Origin::Hand, changes.unwrap_or_else(|| vec![Code::VersionFirst.into()]))
            }
        }
    }

    /// A version that cannot be stored is reported, and holds up no save.
    pub(crate) fn add(&self, files: &Snapshot, origin: Origin, summary: Vec<Message>) -> u64 {
        let stored = self.stored();
        let id = stored.first().map_or(1, |newest| newest.id + 1);
        let at = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64);
        let version = Version { id, at, origin, summary, readable: files.is_readable() };
        let lines = format!("{}\n{}\n", serde_json::json!(version), serde_json::json!(files.texts));
        if let Err(error) = self.0.write(&format!("history/{id:08}-{}", files.revision), lines.as_bytes()) {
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
            Some(Stored { id: id.parse().ok()?, revision: revision.to_owned(), path: entry.path() })
        };
        let entries = fs::read_dir(self.0.path("history")).into_iter().flatten().flatten();
        let mut stored: Vec<_> = entries.filter_map(read).collect();
        stored.sort_by_key(|stored| std::cmp::Reverse(stored.id));
        stored
    }
}

impl Stored {
    fn line<T: serde::de::DeserializeOwned>(&self, number: usize) -> Option<T> {
        serde_json::from_str(&BufReader::new(File::open(&self.path).ok()?).lines().nth(number)?.ok()?).ok()
    }

    fn snapshot(&self) -> Option<Snapshot> {
        let texts: Texts = self.line(1)?;
        Some(Snapshot::parse(texts.clone()).unwrap_or_else(|_| Snapshot::unreadable(texts)))
    }
}
