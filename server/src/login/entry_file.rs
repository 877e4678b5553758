//! The entry's file, which is changed only if we wrote it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Every entry has this in a comment.
pub const MARK: &str = "Written by mcp-console service install, which replaces any edits.";

pub struct EntryFile<'p> {
    path: &'p Path,
    /// What the file held when it was opened.
    old: Option<String>,
}

impl<'p> EntryFile<'p> {
    pub fn open(path: &'p Path) -> Result<Self> {
        let old = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {}", path.display()))?),
        };
        ensure!(
            old.as_ref().is_none_or(|text| text.contains(MARK)),
            "{} was not written by this command, and is left alone; move it away first",
            path.display()
        );
        Ok(Self { path, old })
    }

    pub fn existed(&self) -> bool {
        self.old.is_some()
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let failed = || format!("cannot write {}", self.path.display());
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).with_context(failed)?;
        }
        fs::write(self.path, text).with_context(failed)
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_file(self.path).with_context(|| format!("cannot remove {}", self.path.display()))
    }

    /// Takes back a `write`.
    pub fn restore(&self) -> Result<()> {
        match &self.old {
            Some(text) => self.write(text),
            None => self.remove(),
        }
    }
}
