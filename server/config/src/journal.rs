//! Writes in place, because MaiBot watches the inode, and stays crash-safe by noting each write first.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::api::Failure;
use model::{Code, Message};
use serde::{Deserialize, Serialize};

use crate::data_folder::{DataFolder, open_private, unless_missing, unwritable};
use crate::in_place::Held;

#[derive(Serialize, Deserialize)]
pub struct Rewrite {
    pub path: PathBuf,
    /// `None` if the file is to be created.
    pub old: Option<String>,
    pub new: String,
}

/// Holding one excludes every other reader and writer that goes through a journal.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// Locked too, for a second console that has a data folder of its own.
    config: Option<File>,
}

/// Is given a file that was torn by another program's write, before it is repaired.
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
    pub fn commit(&mut self, rewrites: &[Rewrite], keep: KeepTorn<'_>) -> Result<(), Failure> {
        let noted = serde_json::to_vec(rewrites)
            .map_err(io::Error::from)
            .and_then(|note| self.note(&note));
        let held = noted
            .map_err(|error| cannot_write(&self.path, &error))
            .and_then(|()| self.hold_all(rewrites));
        let conflict = |reason| Failure::new(409, reason);
        let outcome = match held {
            Ok(held) => {
                let written = write_all(rewrites, held, keep);
                if written.is_err() {
                    // If this fails too, the note stays, and the next lock finishes the save.
                    rewrites
                        .iter()
                        .try_for_each(|rewrite| self.undo(rewrite))
                        .map_err(conflict)?;
                }
                written
            }
            Err(failure) => Err(failure),
        };
        self.clear().map_err(conflict)?;
        outcome
    }

    /// Editors take no lock, so each file is compared once more, after it has been closed to them.
    fn hold_all(&self, rewrites: &[Rewrite]) -> Result<Vec<Held>, Failure> {
        let stale = || Failure::new(412, Code::Stale);
        let mut all = Vec::new();
        for Rewrite { path, old, .. } in rewrites {
            if old.is_some() && !path.exists() {
                return Err(stale());
            }
            all.push(
                self.hold(path)
                    .map_err(|error| cannot_write(path, &error))?,
            );
        }
        for (Rewrite { path, old, .. }, held) in rewrites.iter().zip(&mut all) {
            let found = held.read().map_err(|error| cannot_write(path, &error))?;
            if found != old.as_deref().unwrap_or_default().as_bytes() {
                return Err(stale());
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

    fn write(&self, path: &Path, text: &str) -> Result<(), Message> {
        self.hold(path)
            .and_then(|mut held| held.write(text))
            .map_err(|error| unwritable(path, &error))
    }

    fn undo(&self, rewrite: &Rewrite) -> Result<(), Message> {
        let path = &rewrite.path;
        match (rewrite.progress(), &rewrite.old) {
            (Progress::Untouched | Progress::EditedSince, _) => Ok(()),
            (Progress::Begun, Some(old)) => self.write(path, old),
            (Progress::Begun, None) => unless_missing(fs::remove_file(path))
                .map(drop)
                .map_err(|error| unwritable(path, &error)),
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
            for (rewrite, _) in rewrites
                .iter()
                .zip(found)
                .filter(|(_, found)| *found != Progress::EditedSince)
            {
                tracing::warn!(
                    "finishing an interrupted save of {}",
                    rewrite.path.display()
                );
                self.write(&rewrite.path, &rewrite.new)?;
            }
        }
        self.clear()
    }

    fn note(&mut self, note: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(note)?;
        self.file.sync_data()
    }

    /// Needs no sync: a note that comes back after a power cut finds its work done.
    fn clear(&mut self) -> Result<(), Message> {
        self.file
            .set_len(0)
            .map_err(|error| unwritable(&self.path, &error))
    }
}

impl Drop for Journal {
    /// Closing alone would leave the locks with a child process that is between fork and exec.
    fn drop(&mut self) {
        for file in self.config.iter().chain([&self.file]) {
            let _ = file.unlock();
        }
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
        let old = self.old.as_deref().unwrap_or_default().as_bytes();
        let new = self.new.as_bytes();
        let padded = |text: &[u8], at| text.get(at).copied().unwrap_or(b'\n');
        match now {
            _ if now.as_deref() == self.old.as_deref().map(str::as_bytes) => Progress::Untouched,
            // However far a write got, each byte is the old text's or the new one's.
            Some(now)
                if (old.len().min(new.len())..=old.len().max(new.len())).contains(&now.len())
                    && now
                        .iter()
                        .enumerate()
                        .all(|(at, &byte)| byte == padded(old, at) || byte == padded(new, at)) =>
            {
                Progress::Begun
            }
            _ => Progress::EditedSince,
        }
    }
}

fn write_all(rewrites: &[Rewrite], mut all: Vec<Held>, keep: KeepTorn<'_>) -> Result<(), Failure> {
    for (Rewrite { path, new, .. }, held) in rewrites.iter().zip(&mut all) {
        held.write(new)
            .map_err(|error| cannot_write(path, &error))?;
    }
    for (Rewrite { path, new, .. }, held) in rewrites.iter().zip(&mut all) {
        let repaired = held.repair(new, &mut |torn| keep(path, torn));
        if !repaired.map_err(|error| cannot_write(path, &error))? {
            return Err(Failure::new(
                409,
                Code::RivalWriter.with("path", path.display()),
            ));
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
            // Waiting with the file open would keep the lock's holder from getting a lease.
            Err(TryLockError::WouldBlock) => drop(file),
        }
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// False once another file has been renamed over it.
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

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::new(409, unwritable(path, error))
}
