//! The folder that holds what the console remembers. Only its owner can read it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use model::{Code, Message};
use system::{create_private_folder, open_private, patiently};

/// Raise this, and migrate in `open`, whenever a stored file changes in a way that this release would misread.
const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    pub fn open(path: &Path) -> Result<Self, Message> {
        let folder = Self(path.to_owned());
        let failed = |error| unwritable(path, &error);
        create_private_folder(path).map_err(failed)?;
        open_private(&folder.path("journal")).map_err(failed)?;
        let stored = folder
            .read_or_create("format", || format!("{FORMAT}\n"))
            .map_err(failed)?;
        if stored.parse() != Ok(FORMAT) {
            return Err(Code::DataFolderNewer
                .with("path", path.display())
                .with("format", stored));
        }
        Ok(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        unless_missing(fs::read(self.path(name)))
    }

    /// Replaces a file whole or not at all.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut staged = Some(self.staged(name, bytes)?.into_temp_path());
        patiently(|| {
            let path = staged.take().expect("a failure gives it back");
            path.persist(self.path(name)).map_err(|failure| {
                staged = Some(failure.path);
                failure.error
            })
        })
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        unless_missing(fs::remove_file(self.path(name)))?;
        Ok(())
    }

    /// The trimmed text of a file. Of two processes that create it at once, both get the first one's.
    pub fn read_or_create(&self, name: &str, text: impl FnOnce() -> String) -> io::Result<String> {
        let path = self.path(name);
        if !path.exists() {
            let staged = self.staged(name, text().as_bytes())?;
            if let Err(failure) = staged.persist_noclobber(&path)
                && failure.error.kind() != io::ErrorKind::AlreadyExists
            {
                return Err(failure.error);
            }
        }
        Ok(fs::read_to_string(path)?.trim().to_owned())
    }

    fn staged(&self, name: &str, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
        let path = self.path(name);
        let folder = path.parent().unwrap_or(&self.0);
        create_private_folder(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        Ok(file)
    }
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Message {
    Code::FileUnwritable
        .with("path", path.display())
        .with_io_error("cause", error)
}
