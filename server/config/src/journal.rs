//! Writes in place, because MaiBot watches the inode, and stays crash-safe by noting each write first.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use model::Message;
use serde::{Deserialize, Serialize};

use crate::data_folder::{DataFolder, open_private, unless_missing, unwritable};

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

impl Journal {
    /// Waits for the lock, then finishes any write that was cut off.
    pub fn lock(data: &DataFolder, config: &Path) -> Result<Self, Message> {
        let path = data.path("journal");
        let failed = |error| unwritable(&data.path("journal"), &error);
        let file = open_private(&path).map_err(failed)?;
        file.lock().map_err(failed)?;
        // On Windows a lock is mandatory, and would shut MaiBot out.
        let config = File::open(config).ok().filter(|config| cfg!(unix) && config.lock().is_ok());
        let mut journal = Self { file, path, config };
        journal.recover()?;
        Ok(journal)
    }

    /// Makes all the rewrites, or none.
    pub fn commit(&mut self, rewrites: &[Rewrite]) -> Result<(), Message> {
        let noted = serde_json::to_vec(rewrites).map_err(io::Error::from).and_then(|note| self.note(&note));
        if let Err(error) = noted {
            self.clear()?;
            return Err(unwritable(&self.path, &error));
        }
        let failure = rewrites.iter().find_map(|rewrite| rewrite.write(&rewrite.new).err());
        if failure.is_some() {
            rewrites.iter().try_for_each(Rewrite::undo)?;
        }
        self.clear()?;
        failure.map_or(Ok(()), Err)
    }

    fn recover(&mut self) -> Result<(), Message> {
        let mut note = Vec::new();
        self.file.read_to_end(&mut note).map_err(|error| unwritable(&self.path, &error))?;
        if note.is_empty() {
            return Ok(());
        }
        // A note that was itself cut off does not parse, and then no file was touched yet.
        let rewrites: Vec<Rewrite> = serde_json::from_slice(&note).unwrap_or_default();
        let found: Vec<_> = rewrites.iter().map(Rewrite::progress).collect();
        if found.contains(&Progress::Begun) {
            for (rewrite, _) in rewrites.iter().zip(found).filter(|(_, found)| *found != Progress::EditedSince) {
                tracing::warn!("finishing an interrupted save of {}", rewrite.path.display());
                rewrite.write(&rewrite.new)?;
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
        self.file.set_len(0).map_err(|error| unwritable(&self.path, &error))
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
        let (old, new) = (self.old.as_deref().unwrap_or_default().as_bytes(), self.new.as_bytes());
        let padded = |text: &[u8], at| text.get(at).copied().unwrap_or(b'\n');
        match now {
            _ if now.as_deref() == self.old.as_deref().map(str::as_bytes) => Progress::Untouched,
            // However far a write got, each byte is the old text's or the new one's.
            Some(now)
                if (old.len().min(new.len())..=old.len().max(new.len())).contains(&now.len())
                    && now.iter().enumerate().all(|(at, &byte)| byte == padded(old, at) || byte == padded(new, at)) =>
            {
                Progress::Begun
            }
            _ => Progress::EditedSince,
        }
    }

    fn undo(&self) -> Result<(), Message> {
        match (self.progress(), &self.old) {
            (Progress::Untouched | Progress::EditedSince, _) => Ok(()),
            (Progress::Begun, Some(old)) => self.write(old),
            (Progress::Begun, None) => {
                unless_missing(fs::remove_file(&self.path)).map(drop).map_err(|error| unwritable(&self.path, &error))
            }
        }
    }

    fn write(&self, text: &str) -> Result<(), Message> {
        write_in_place(&self.path, text).map_err(|error| unwritable(&self.path, &error))
    }
}

/// Grows the file first, so that a full disk fails before anything is overwritten, and pads with newlines, so that
/// a reader finds valid TOML between any two calls.
fn write_in_place(path: &Path, text: &str) -> io::Result<()> {
    let mut file = open_private(path)?;
    let length = usize::try_from(file.seek(SeekFrom::End(0))?).map_err(io::Error::other)?;
    file.write_all(&vec![b'\n'; text.len().saturating_sub(length)])?;
    let mut padded = text.as_bytes().to_vec();
    padded.resize(length.max(text.len()), b'\n');
    file.rewind()?;
    file.write_all(&padded)?;
    file.set_len(text.len() as u64)?;
    file.sync_data()
}
