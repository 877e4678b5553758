//! Writes in place, because MaiBot watches the inode, and stays crash-safe by noting each write first.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::Message;
use serde::{Deserialize, Serialize};
use system::open_private;

use crate::data_folder::{DataFolder, unless_missing, unwritable};
use crate::error::Error;
use crate::in_place::Held;

#[derive(Serialize, Deserialize)]
pub struct Rewrite {
    pub path: PathBuf,
    /// `None` if the file is to be created.
    pub old: Option<String>,
    /// `None` if the file is to be deleted.
    pub new: Option<String>,
}

/// Holding a journal excludes every other reader and writer that goes through a journal.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// MaiBot's file is locked too, for a second console that has a data folder of its own.
    config: Option<File>,
}

/// This callback is given a file that was torn by another program's write, before it is repaired.
pub type KeepTorn<'k> = &'k mut dyn FnMut(&Path, String);

impl Journal {
    /// Waits for the lock, then finishes any write that was cut off.
    pub fn lock(data: &DataFolder, config: &Path) -> Result<Self, Message> {
        let path = data.path("journal");
        let failed = |error| unwritable(&data.path("journal"), &error);
        let file = open_private(&path).map_err(failed)?;
        file.lock().map_err(failed)?;
        let mut journal = Self {
            file,
            path,
            config: lock_config(config),
        };
        journal.recover()?;
        Ok(journal)
    }

    /// Makes all the rewrites, or none.
    pub fn commit(&mut self, rewrites: &[Rewrite], keep: KeepTorn<'_>) -> Result<(), Error> {
        let outcome = match self.prepare(rewrites) {
            Ok(held) => {
                let written = write_all(rewrites, held, keep);
                if written.is_err() {
                    // If this fails too, the note stays, and the next lock finishes the save.
                    for rewrite in rewrites {
                        self.undo(rewrite).map_err(Error::Unwritable)?;
                    }
                }
                written
            }
            Err(error) => Err(error),
        };
        self.clear().map_err(Error::Unwritable)?;
        outcome
    }

    /// Notes the rewrites in the journal, and opens their files.
    fn prepare(&mut self, rewrites: &[Rewrite]) -> Result<Vec<Held>, Error> {
        self.note(rewrites)
            .map_err(|error| cannot_write(&self.path, &error))?;
        self.hold_all(rewrites)
    }

    /// Editors take no lock, so each file is compared once more, after it has been closed to them.
    fn hold_all(&self, rewrites: &[Rewrite]) -> Result<Vec<Held>, Error> {
        let mut all = Vec::new();
        for Rewrite { path, old, .. } in rewrites {
            if old.is_some() && !path.exists() {
                return Err(Error::Stale);
            }
            let held = self
                .hold(path)
                .map_err(|error| cannot_write(path, &error))?;
            all.push(held);
        }
        for (Rewrite { path, old, .. }, held) in rewrites.iter().zip(&mut all) {
            let found = held.read().map_err(|error| cannot_write(path, &error))?;
            if found != old.as_deref().unwrap_or_default().as_bytes() {
                return Err(Error::Stale);
            }
        }
        Ok(all)
    }

    /// A file that is open twice gets no lease, so the one that we have locked is written through that descriptor.
    fn hold(&self, path: &Path) -> io::Result<Held> {
        let file = match &self.config {
            Some(locked) if is_at(locked, path) => locked.try_clone()?,
            _ => open_private(path)?,
        };
        Ok(Held::new(file))
    }

    fn write(&self, path: &Path, text: Option<&str>) -> Result<(), Message> {
        let written = match text {
            Some(text) => self.hold(path).and_then(|mut held| held.write(text)),
            None => unless_missing(fs::remove_file(path)).map(drop),
        };
        written.map_err(|error| unwritable(path, &error))
    }

    fn undo(&self, rewrite: &Rewrite) -> Result<(), Message> {
        match rewrite.progress() {
            Progress::Untouched | Progress::EditedSince => Ok(()),
            Progress::Begun => self.write(&rewrite.path, rewrite.old.as_deref()),
        }
    }

    fn recover(&mut self) -> Result<(), Message> {
        let mut note = Vec::new();
        self.file
            .read_to_end(&mut note)
            .map_err(|error| unwritable(&self.path, &error))?;
        if note.is_empty() {
            return Ok(());
        }
        // A note that was itself cut off does not parse, and then no file was touched yet.
        let rewrites: Vec<Rewrite> = serde_json::from_slice(&note).unwrap_or_default();
        let found: Vec<_> = rewrites.iter().map(Rewrite::progress).collect();
        if found.contains(&Progress::Begun) {
            for (rewrite, progress) in rewrites.iter().zip(found) {
                if progress == Progress::EditedSince {
                    continue;
                }
                tracing::warn!(
                    "finishing an interrupted save of {}",
                    rewrite.path.display()
                );
                self.write(&rewrite.path, rewrite.new.as_deref())?;
            }
        }
        self.clear()
    }

    fn note(&mut self, rewrites: &[Rewrite]) -> io::Result<()> {
        let note = serde_json::to_vec(rewrites)?;
        self.file.rewind()?;
        self.file.write_all(&note)?;
        self.file.sync_data()
    }

    /// Clearing needs no sync: a note that comes back after a power cut finds its work done.
    fn clear(&mut self) -> Result<(), Message> {
        self.file
            .set_len(0)
            .map_err(|error| unwritable(&self.path, &error))
    }
}

impl Drop for Journal {
    /// Closing alone would leave the locks with a child process that is between fork and exec.
    fn drop(&mut self) {
        if let Some(config) = &self.config {
            let _ = config.unlock();
        }
        let _ = self.file.unlock();
    }
}

#[derive(PartialEq)]
enum Progress {
    Untouched,
    Begun,
    EditedSince,
}

impl Rewrite {
    fn progress(&self) -> Progress {
        let now = fs::read(&self.path).ok();
        if now.as_deref() == self.old.as_deref().map(str::as_bytes) {
            Progress::Untouched
        } else if now.map_or(self.new.is_none(), |now| self.may_have_left(&now)) {
            Progress::Begun
        } else {
            Progress::EditedSince
        }
    }

    /// However far a write got, each byte is the old text's or the new one's.
    fn may_have_left(&self, found: &[u8]) -> bool {
        let old = self.old.as_deref().unwrap_or_default().as_bytes();
        let new = self.new.as_deref().unwrap_or_default().as_bytes();
        let lengths = old.len().min(new.len())..=old.len().max(new.len());
        let padded = |text: &[u8], at| text.get(at).copied().unwrap_or(b'\n');
        let is_of_either =
            |(at, &byte): (usize, &u8)| byte == padded(old, at) || byte == padded(new, at);
        lengths.contains(&found.len()) && found.iter().enumerate().all(is_of_either)
    }
}

fn write_all(rewrites: &[Rewrite], mut all: Vec<Held>, keep: KeepTorn<'_>) -> Result<(), Error> {
    for (Rewrite { path, new, .. }, held) in rewrites.iter().zip(&mut all) {
        let written = match new {
            Some(new) => held.write(new),
            None => fs::remove_file(path),
        };
        written.map_err(|error| cannot_write(path, &error))?;
    }
    for (Rewrite { path, new, .. }, held) in rewrites.iter().zip(&mut all) {
        let Some(new) = new else { continue };
        let repaired = held.repair(new, &mut |torn| keep(path, torn));
        if !repaired.map_err(|error| cannot_write(path, &error))? {
            return Err(Error::RivalWriter(path.clone()));
        }
    }
    Ok(())
}

/// `None` if there is no such file, or no such lock. On Windows a lock is mandatory, and would shut MaiBot out.
fn lock_config(path: &Path) -> Option<File> {
    if !cfg!(unix) {
        return None;
    }
    loop {
        let file = File::options()
            .read(true)
            .write(true)
            .open(path)
            .or_else(|_| File::open(path))
            .ok()?;
        match file.try_lock() {
            Ok(()) => return Some(file),
            Err(TryLockError::Error(_)) => return None,
            Err(TryLockError::WouldBlock) => {}
        }
        // Waiting with the file open would keep the lock's holder from getting a lease.
        drop(file);
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// Whether the open file is still the one at this path. Another may have been renamed over it.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    match (file.metadata(), fs::metadata(path)) {
        (Ok(open), Ok(named)) => open.dev() == named.dev() && open.ino() == named.ino(),
        _ => false,
    }
}

#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> bool {
    false
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::Unwritable(unwritable(path, error))
}
